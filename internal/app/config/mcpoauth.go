package config

import (
	"cmp"
	"errors"

	"github.com/sluice-mcp/sluice/internal/base/address"
	"github.com/sluice-mcp/sluice/internal/base/problem"
	"github.com/sluice-mcp/sluice/internal/outside/mcpauth"
	"github.com/sluice-mcp/sluice/internal/outside/mcpclient"
	"github.com/sluice-mcp/sluice/internal/outside/secretref"
)

// MCPOAuth says how Sluice signs in to a remote server. With no keys, all is found from the server's address.
type MCPOAuth struct {
	// Grant is authorization_code, which "" stands for, or client_credentials.
	Grant string `yaml:"grant"`
	// ClientID and ClientSecret may be references.
	ClientID     Literal  `yaml:"clientId"`
	ClientSecret Literal  `yaml:"clientSecret"`
	Issuer       string   `yaml:"issuer"`
	TokenURL     string   `yaml:"tokenUrl"`
	Scopes       []string `yaml:"scopes"`
	RedirectPort int      `yaml:"redirectPort"`
}

func (o *MCPOAuth) automatic() bool { return o.Grant == "client_credentials" }

func (o *MCPOAuth) check(server mcpclient.Server) error {
	switch {
	case !address.Confidential(server.URL):
		return errors.New("oauth is for a server whose url is https, or on this machine")
	case server.Headers.Get("Authorization") != "":
		return errors.New("give either oauth or an Authorization header")
	case o.Grant != "" && o.Grant != "authorization_code" && !o.automatic():
		return errors.New("oauth.grant is authorization_code or client_credentials")
	case o.automatic() && o.ClientSecret == "", o.ClientSecret != "" && o.ClientID == "":
		return errors.New("client credentials are an oauth.clientId and an oauth.clientSecret")
	case o.TokenURL != "" && (!o.automatic() || o.Issuer != ""):
		return errors.New("oauth.tokenUrl is for the grant client_credentials, in place of oauth.issuer")
	case o.ClientSecret != "" && o.Issuer+o.TokenURL == "":
		return errors.New("oauth.clientSecret needs oauth.issuer, or the server could choose who is sent the secret")
	case o.Issuer+o.TokenURL != "" && !address.Confidential(o.Issuer+o.TokenURL):
		return errors.New("oauth.issuer and oauth.tokenUrl are https addresses, or on this machine")
	case o.RedirectPort < 0 || o.RedirectPort > 65535:
		return errors.New("oauth.redirectPort is from 1 to 65535")
	}
	return cmp.Or(checkIfReference(o.ClientID, "oauth.clientId"), checkIfReference(o.ClientSecret, "oauth.clientSecret"))
}

func checkIfReference(value Literal, where string) error {
	if !secretref.Meant(string(value)) {
		return nil
	}
	return CheckReferences([]string{string(value)}, where)
}

// Resolve reads the client's id and secret, and returns the settings for the server, which is resolved already.
func (o *MCPOAuth) Resolve(server mcpclient.Server, getenv func(string) string) (mcpauth.Settings, error) {
	settings := mcpauth.Settings{
		URL: server.URL, Headers: server.Headers, ClientCredentials: o.automatic(), ClientID: string(o.ClientID),
		ClientSecret: string(o.ClientSecret), Issuer: o.Issuer, TokenURL: o.TokenURL, Scopes: o.Scopes, RedirectPort: o.RedirectPort,
	}
	// An address that is a reference is known only now.
	err := o.check(server)
	for _, value := range []*string{&settings.ClientID, &settings.ClientSecret} {
		if err == nil && secretref.Meant(*value) {
			*value, err = secretref.Resolve(*value, getenv)
		}
	}
	if err != nil {
		return settings, problem.New(problem.NotConfigured, "the MCP server's oauth settings cannot be used: %w", err)
	}
	return settings, nil
}
