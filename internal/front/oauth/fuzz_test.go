package oauth

import (
	"encoding/json"
	"net/url"
	"strings"
	"testing"

	"github.com/sluice-mcp/sluice/internal/base/address"
	"github.com/sluice-mcp/sluice/internal/control/identity"
)

func FuzzACodeGoesOnlyWhereTheClientsMetadataSays(f *testing.F) {
	f.Add(`{"client_name":"A\u202e","redirect_uris":["http://127.0.0.1/cb","https://app.test/cb?a=b","app:/cb"],"token_endpoint_auth_method":"none"}`, "http://127.0.0.1:8080/cb")
	f.Add(`{"redirect_uris":["http://[::1]:1/?x=[::1]:1"],"token_endpoint_auth_method":"none"}`, "")
	f.Fuzz(func(t *testing.T, document, asked string) {
		var metadata clientMetadata
		if json.Unmarshal([]byte(document), &metadata) != nil || metadata.checkRegistration() != nil {
			return
		}
		chosen, refusal := chooseRedirect(&identity.Client{RedirectURIs: metadata.RedirectURIs}, asked)
		if refusal != nil {
			return
		}
		answer, err := url.Parse((&Request{RedirectURI: chosen, state: asked}).Deny())
		if err != nil || answer.Scheme == "http" && !address.IsLoopback(answer.Hostname()) {
			t.Fatalf("%q is answered at %v (%v)", chosen, answer, err)
		}
		for _, registered := range metadata.RedirectURIs {
			if u, _ := url.Parse(registered); u.Scheme == answer.Scheme && strings.EqualFold(u.Hostname(), answer.Hostname()) {
				return
			}
		}
		t.Errorf("%q is answered at %v", metadata.RedirectURIs, answer)
	})
}
