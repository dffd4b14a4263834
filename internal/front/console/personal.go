package console

import (
	"errors"
	"net/http"

	"github.com/sluice-mcp/sluice/internal/base/problem"
	"github.com/sluice-mcp/sluice/internal/front/oauth"
	"github.com/sluice-mcp/sluice/internal/front/signin"
)

const (
	accountPath       = signin.PersonalPath + "account"
	passkeySignInPath = signin.PersonalPath + "sign-in"
)

// personalRoutes has the pages that concern a person and no organisation.
func (t *Team) personalRoutes() *http.ServeMux {
	routes := http.NewServeMux()
	routes.Handle("POST "+passkeySignInPath, t.forAnyone(t.signInByPasskey))
	routes.Handle("GET "+signin.EnrolPath, t.forAnyone(t.enrolForm))
	routes.Handle("POST "+signin.EnrolPath, t.forAnyone(t.enrol))
	routes.Handle("GET "+oauth.ConsentPath, t.forPerson(t.consentForm))
	routes.Handle("POST "+oauth.ConsentPath, t.forPerson(t.consent))
	routes.Handle("GET "+accountPath, t.forPerson(t.account))
	routes.Handle("POST "+signin.PersonalPath+"connections/{id}/end", t.forPerson(t.endConnection))
	routes.Handle("POST "+signin.PersonalPath+"passkeys/{id}/remove", t.forPerson(t.removePasskey))
	routes.Handle("/", t.forPerson(noPage))
	return routes
}

func (t *Team) forPerson(serve pageFunc) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s := t.session(r)
		if s == nil {
			t.stranger(w, r)
			return
		}
		t.lobby.serveAs(w, r, s, serve)
	})
}

// forAnyone is for the pages by which a person gets a session, so their forms can be checked only by their origin.
func (t *Team) forAnyone(serve func(http.ResponseWriter, *http.Request) error) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		r.Body = http.MaxBytesReader(w, r.Body, maxFormBytes)
		if r.ParseForm() != nil || t.lobby.origins.Check(r) != nil {
			t.lobby.fail(w, nil, &Refusal{http.StatusForbidden, "You are not signed in", "The form did not come from this console."})
			return
		}
		err := serve(w, r)
		_, refused := errors.AsType[*Refusal](err)
		switch {
		case refused, problem.Is(err, problem.InvalidArguments):
			t.lobby.fail(w, nil, err)
		case err != nil:
			t.auth.Unavailable(w, err) // The cause may name the database, which is not for a stranger to see.
		}
	})
}
