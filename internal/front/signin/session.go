package signin

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"net/http"
	"net/url"
	"path"
	"strings"
	"time"

	"github.com/sluice-mcp/sluice/internal/control/identity"
)

// SignInPath takes the secret of a one-time link as "token", and the page to go on to as "next".
const SignInPath = "/auth/sign-in"

// SignOutPath takes a form with the session's secret as "csrf".
const SignOutPath = "/auth/sign-out"

const (
	callbackPath  = "/auth/callback"
	sessionCookie = "sluice_session"
	attemptCookie = "sluice_sign_in"
	attemptTime   = 10 * time.Minute
	// longestNext keeps the attempt's cookie within what browsers take.
	longestNext = 1000
)

// HasProvider reports whether people sign in to the console at a provider. If not, they use passkeys or one-time links.
func (a *Auth) HasProvider() bool { return a.OIDC.ClientID != "" }

// cookie is Lax, since people arrive from the provider and from notifications. Forms carry a secret of their own.
func (a *Auth) cookie(name, value string, lifetime time.Duration) *http.Cookie {
	c := &http.Cookie{
		Name: name, Value: value, Path: "/", MaxAge: int(lifetime.Seconds()), HttpOnly: true, SameSite: http.SameSiteLaxMode,
	}
	if strings.HasPrefix(a.PublicURL, "https:") {
		c.Name = "__Host-" + name // a sibling domain cannot plant such a cookie
		c.Secure = true
	}
	return c
}

func (a *Auth) cookieValue(r *http.Request, name string) string {
	c, err := r.Cookie(a.cookie(name, "", 0).Name)
	if err != nil {
		return ""
	}
	return c.Value
}

// Person returns who is signed in to the console, or nil, and the secret that their forms must send back.
func (a *Auth) Person(r *http.Request) (person *identity.Caller, csrf string) {
	secret := a.cookieValue(r, sessionCookie)
	if secret == "" {
		return nil, ""
	}
	person, err := a.directory.BySession(r.Context(), secret)
	if err != nil {
		if !errors.Is(err, identity.ErrUnknown) {
			a.log.Error("a console session could not be checked", "error", err)
		}
		return nil, ""
	}
	sum := sha256.Sum256([]byte("csrf " + secret))
	return person, hex.EncodeToString(sum[:])
}

func private(w http.ResponseWriter) {
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set("Referrer-Policy", "no-referrer")
}

func (a *Auth) signIn(w http.ResponseWriter, r *http.Request) {
	private(w)
	if r.Method != http.MethodGet { // a link checker's HEAD must not use a link up
		return
	}
	query := r.URL.Query()
	if !a.HasProvider() {
		if !query.Has("token") {
			http.Error(w, "Ask an admin for a link from sluice identity console-link.", http.StatusUnauthorized)
			return
		}
		person, err := a.directory.RedeemLink(r.Context(), query.Get("token"))
		a.admit(w, r, "link", "", person, err)
		return
	}
	a.sendToProvider(w, r)
}

// admit ends an attempt to sign in, with a session or a refusal.
func (a *Auth) admit(w http.ResponseWriter, r *http.Request, via, next string, person *identity.Caller, err error) {
	if err == nil {
		err = a.startSession(w, r, person.ID)
	}
	switch {
	case err == nil:
		http.Redirect(w, r, ConsolePage(next), http.StatusSeeOther) //nolint:gosec // Only a page of the console passes.
	case !errors.Is(err, identity.ErrUnknown):
		a.Unavailable(w, err)
	case a.Failed(r, via, err):
		w.Header().Set("Retry-After", "60")
		http.Error(w, "Too many failed sign-ins.", http.StatusTooManyRequests)
	default:
		http.Error(w, "You are not signed in: the link or the attempt has expired, was used, or was refused. Start again.", http.StatusUnauthorized)
	}
}

func (a *Auth) startSession(w http.ResponseWriter, r *http.Request, principal string) error {
	secret, err := a.directory.StartSession(r.Context(), principal)
	if err == nil {
		http.SetCookie(w, a.cookie(sessionCookie, secret, identity.SessionLifetime))
	}
	return err
}

// ConsolePage returns the address if it is a page of the console, and else the console's first page.
func ConsolePage(address string) string {
	u, err := url.Parse(address)
	if err != nil || strings.Contains(u.Path, `\`) || !strings.HasPrefix(path.Clean(u.Path)+"/", ConsolePath) {
		return ConsolePath
	}
	page := path.Clean(u.Path)
	if strings.HasSuffix(u.Path, "/") {
		page += "/"
	}
	return (&url.URL{Path: page, RawQuery: u.Query().Encode()}).String()
}

func (a *Auth) signOut(w http.ResponseWriter, r *http.Request) {
	private(w)
	r.Body = http.MaxBytesReader(w, r.Body, 1<<10)
	if person, csrf := a.Person(r); person != nil {
		if !IsSecret(r.PostFormValue("csrf"), csrf) {
			http.Error(w, "The form did not come from this console.", http.StatusForbidden)
			return
		}
		if err := a.directory.EndSession(r.Context(), person.ID, a.cookieValue(r, sessionCookie)); err != nil {
			a.Unavailable(w, err)
			return
		}
		http.SetCookie(w, a.cookie(sessionCookie, "", -time.Second))
	}
	http.Redirect(w, r, ConsolePath, http.StatusSeeOther)
}
