package mcpproxy

import (
	"context"
	"errors"
	"io"
	"net/http"
	"slices"

	"github.com/sluice-mcp/sluice/internal/base/accept"
	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/base/problem"
	"github.com/sluice-mcp/sluice/internal/control/identity"
	"github.com/sluice-mcp/sluice/internal/outside/store"
)

// Serve is the MCP endpoint of the server that the path value "name" names.
func (g *Gateway) Serve(w http.ResponseWriter, r *http.Request) {
	name, caller := r.PathValue("name"), identity.CallerFrom(r.Context())
	v := &visit{hub: g.hub, actor: caller.ID, server: name, access: g.membership(r, name), header: r.Header}
	// A refusal is recorded too, in an organisation of the caller's if there is one.
	org := store.NoOrg
	if v.access != nil {
		org = v.access.Org
	} else if len(caller.Memberships) > 0 {
		org = caller.Memberships[0].Org
	}
	var err error
	v.app, err = g.hub.App(r.Context(), org, "")
	if err != nil {
		send(w, http.StatusServiceUnavailable, faultOf(v.internal(err)).answer(nil))
		return
	}
	if v.access == nil {
		v.turnAway(w, http.StatusNotFound, problem.New(problem.NotFound, "there is no such MCP server").WithHint("GET /mcp/servers lists yours."))
		return
	}
	v.upstream = g.upstreams[name][org]
	if only(http.MethodPost, w, r) {
		v.post(w, r)
	}
}

func (v *visit) post(w http.ResponseWriter, r *http.Request) {
	data, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxRequestBytes))
	if _, ok := errors.AsType[*http.MaxBytesError](err); ok {
		v.turnAway(w, http.StatusRequestEntityTooLarge, problem.New(problem.TooLarge, "a request may have %d bytes", maxRequestBytes))
		return
	}
	var body *jsontree.Value
	if err == nil {
		body, err = jsontree.Parse(data)
	}
	switch {
	case err != nil:
		send(w, http.StatusBadRequest, (&fault{code: codeParse, message: "the request is not JSON: " + err.Error()}).answer(nil))
	case !body.Is(jsontree.Array):
		if status, answer := v.message(r.Context(), body); answer != nil {
			v.reply(w, status, answer)
		} else {
			w.WriteHeader(status)
		}
	case body.Len() == 0 || body.Len() > maxBatch:
		v.turnAway(w, http.StatusBadRequest, problem.New(problem.InvalidArguments, "a batch has from 1 to %d messages", maxBatch))
	default:
		v.batch(r.Context(), w, body.Items())
	}
}

// batch is for revision 2025-03-26, the only one that has them.
func (v *visit) batch(ctx context.Context, w http.ResponseWriter, messages []*jsontree.Value) {
	answers := jsontree.NewArray()
	for _, message := range messages {
		if _, answer := v.message(ctx, message); answer != nil {
			answers.Append(answer)
		}
	}
	if answers.Len() == 0 {
		w.WriteHeader(http.StatusAccepted)
		return
	}
	v.reply(w, http.StatusOK, answers)
}

// reply answers with JSON, or with a stream of one event for a client that takes nothing else.
func (v *visit) reply(w http.ResponseWriter, status int, body *jsontree.Value) {
	accepted := v.header.Values("Accept")
	if status != http.StatusOK || accept.Admits(accepted, accept.JSON) || !accept.Admits(accepted, accept.Events) {
		send(w, status, body)
		return
	}
	w.Header().Set("Content-Type", accept.Events)
	_, _ = w.Write(slices.Concat([]byte("event: message\ndata: "), body.Bytes(), []byte("\n\n"))) // the client has left
}

func send(w http.ResponseWriter, status int, body *jsontree.Value) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write(body.Bytes()) // the client has left
}

func only(method string, w http.ResponseWriter, r *http.Request) bool {
	if r.Method != method {
		w.Header().Set("Allow", method)
		http.Error(w, "This address takes only "+method+".", http.StatusMethodNotAllowed)
	}
	return r.Method == method
}
