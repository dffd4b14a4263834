package config

import (
	"errors"
	"fmt"
	"net/url"
	"strings"
	"unicode"

	"github.com/sluice-mcp/sluice/internal/base/address"
	"github.com/sluice-mcp/sluice/internal/base/problem"
	"github.com/sluice-mcp/sluice/internal/base/textfile"
)

const shortestToken = 32

// Server says how the callers of the team server prove who they are.
type Server struct {
	// PublicURL is the origin at which callers reach the server, with no slash at its end.
	PublicURL string
	AuthToken string
	OIDC      OIDC
	// Fault is what is wrong with these settings, which are then all empty. It stops only the commands that
	// need them: AUTH_TOKEN is a common name, and may be set for another program.
	Fault error
}

// ConsolePath is where a team's server has its console.
const ConsolePath = "/console/"

// ConsoleURL is the console's address, with a slash at its end. It is "" without a PublicURL.
func (s Server) ConsoleURL() string {
	if s.PublicURL == "" {
		return ""
	}
	return s.PublicURL + ConsolePath
}

// OIDC is the company's provider. There is none if Issuer is empty.
type OIDC struct {
	// An empty Audience stands for the address of the MCP endpoint.
	Issuer, Audience string
	// Scopes are those that MCP clients are told to ask for.
	Scopes []string
	// ClientID and ClientSecret are the console's.
	ClientID, ClientSecret string
	// SubjectClaim names the claim that identifies a person. If it is empty, it is chosen by the look of the token.
	SubjectClaim string
}

func server(env func(string) string) Server {
	s := Server{OIDC: OIDC{
		Issuer: env("SLUICE_OIDC_ISSUER"), Audience: env("SLUICE_OIDC_AUDIENCE"), Scopes: strings.Fields(env("SLUICE_OIDC_SCOPES")),
		ClientID: env("SLUICE_OIDC_CLIENT_ID"), ClientSecret: env("SLUICE_OIDC_CLIENT_SECRET"), SubjectClaim: env("SLUICE_OIDC_SUBJECT_CLAIM"),
	}}
	var tokenErr, urlErr error
	s.AuthToken, tokenErr = authToken(env("AUTH_TOKEN"), env("AUTH_TOKEN_FILE"))
	s.PublicURL, urlErr = publicURL(env("SLUICE_PUBLIC_URL"))
	if err := errors.Join(tokenErr, urlErr, s.OIDC.check()); err != nil {
		return Server{Fault: problem.New(problem.NotConfigured, "%w", err)}
	}
	return s
}

func authToken(token, path string) (string, error) {
	name := "AUTH_TOKEN"
	switch {
	case token == "" && path == "":
		return "", nil
	case token != "" && path != "":
		return "", errors.New("AUTH_TOKEN and AUTH_TOKEN_FILE are both set; keep one")
	case path != "":
		file, err := textfile.Read(path)
		if err != nil {
			return "", fmt.Errorf("AUTH_TOKEN_FILE cannot be read: %w", err)
		}
		name = "the token in AUTH_TOKEN_FILE"
		token = strings.TrimSpace(string(file.Text))
	}
	if len(token) < shortestToken || strings.ContainsFunc(token, unicode.IsSpace) {
		return "", fmt.Errorf("%s must have at least %d characters and no spaces, as from `openssl rand -base64 32`", name, shortestToken)
	}
	return token, nil
}

func publicURL(text string) (string, error) {
	if text == "" {
		return "", nil
	}
	u, err := url.Parse(strings.TrimSuffix(text, "/"))
	if err != nil || (u.Scheme != "http" && u.Scheme != "https") || u.Host == "" || u.User != nil || u.Path+u.RawQuery+u.Fragment != "" {
		return "", errors.New("SLUICE_PUBLIC_URL must be a scheme and a host with no path, such as https://sluice.example.com")
	}
	return Origin(u), nil
}

// Origin spells a URL's origin as a browser does: in lower case, and without the scheme's usual port.
func Origin(u *url.URL) string {
	host := strings.ToLower(u.Host)
	if u.Scheme == "https" && u.Port() == "443" || u.Scheme == "http" && u.Port() == "80" {
		host = strings.TrimSuffix(host, ":"+u.Port())
	}
	return u.Scheme + "://" + host
}

func (o OIDC) check() error {
	if o.Issuer == "" {
		if o.Audience+o.ClientID+o.ClientSecret+o.SubjectClaim != "" || len(o.Scopes) > 0 {
			return errors.New("the SLUICE_OIDC_ settings need SLUICE_OIDC_ISSUER")
		}
		return nil
	}
	if address.Confidential(o.Issuer) {
		return nil
	}
	return errors.New("SLUICE_OIDC_ISSUER must be an https address, since the keys that it serves decide who gets in")
}
