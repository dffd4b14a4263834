// Package n8n talks to one n8n instance through its public API.
//
// Reading and writing are separate types, so that holding a Reader gives no way to change anything.
// Every failure is a problem.Error.
package n8n

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"net/http"
	"net/url"
	"os"
	"strings"
	"sync"
	"time"
	"unicode"

	"github.com/sluice-mcp/sluice/internal/base/httpheader"
	"github.com/sluice-mcp/sluice/internal/base/problem"
)

const (
	keyHeader      = "X-N8N-API-KEY"
	defaultTimeout = 30 * time.Second
)

// Config says how to reach an instance.
type Config struct {
	// BaseURL is where the editor is served, with or without /api/v1. A user and password in it are sent as basic auth.
	BaseURL string
	APIKey  string
	// Endpoints are for an instance that does not keep to the default addresses.
	Endpoints Endpoints
	// MCPToken is for n8n's own MCP server. It may be empty.
	MCPToken string
	// Timeout bounds each attempt, the answer's body included. Zero means 30 seconds.
	Timeout time.Duration
	// MaxRetries is how often a failed read is repeated. Zero means never.
	MaxRetries int
	// Headers go on every request, for a proxy in front of n8n.
	Headers http.Header
	// CAFile holds PEM certificates to trust beside the system's.
	CAFile string
}

func newClient(cfg Config) (*client, error) {
	root, user, err := parseBaseURL(cfg.BaseURL)
	if err != nil {
		return nil, err
	}
	endpoints, err := cfg.Endpoints.resolve(root)
	if err != nil {
		return nil, err
	}
	c := &client{
		root:       root,
		endpoints:  endpoints,
		apiKey:     strings.TrimSpace(cfg.APIKey),
		mcpToken:   strings.TrimSpace(cfg.MCPToken),
		headers:    http.Header{},
		timeout:    cmp.Or(max(cfg.Timeout, 0), defaultTimeout),
		maxRetries: cfg.MaxRetries,
		learned:    new(abilityCache),
		maxBytes:   maxResponseBytes,
	}
	if strings.ContainsFunc(c.apiKey, unicode.IsControl) {
		return nil, problem.New(problem.NotConfigured, "the n8n API key contains a line break or another control character")
	}
	if strings.ContainsFunc(c.mcpToken, unicode.IsControl) {
		return nil, problem.New(problem.NotConfigured, "the MCP access token contains a line break or another control character")
	}
	c.secrets = append(c.secrets, c.apiKey, c.mcpToken)
	if user != nil {
		password, _ := user.Password()
		token := base64.StdEncoding.EncodeToString([]byte(user.Username() + ":" + password))
		c.headers.Set("Authorization", "Basic "+token)
		c.secrets = append(c.secrets, token, password)
	}
	if err := c.addHeaders(cfg.Headers); err != nil {
		return nil, err
	}
	authorities, err := readAuthorities(cfg.CAFile)
	if err != nil {
		return nil, err
	}
	c.transport = sync.OnceValue(func() *http.Transport { return newTransport(authorities) })
	return c, nil
}

// parseBaseURL never quotes its input, which may hold a password.
func parseBaseURL(raw string) (root string, user *url.Userinfo, err error) {
	const hint = "Use the address of n8n's editor, such as https://n8n.example.com or http://localhost:5678."
	u, err := url.Parse(strings.TrimSpace(raw))
	if err != nil || (u.Scheme != "http" && u.Scheme != "https") || u.Hostname() == "" {
		return "", nil, problem.New(problem.NotConfigured, "the n8n address is not an http:// or https:// URL").WithHint(hint)
	}
	if u.RawQuery != "" || u.Fragment != "" {
		return "", nil, problem.New(problem.NotConfigured, "the n8n address must have no ? or # part").WithHint(hint)
	}
	prefix := strings.TrimSuffix(strings.TrimRight(u.EscapedPath(), "/"), apiPath)
	origin := url.URL{Scheme: u.Scheme, Host: strings.ToLower(u.Host)}
	return origin.String() + strings.TrimRight(prefix, "/"), u.User, nil
}

func (c *client) addHeaders(headers http.Header) error {
	for name, values := range headers {
		// A malformed name is not quoted: it may be a whole "Name: value" line.
		if !httpheader.IsName(name) {
			return problem.New(problem.NotConfigured, "an extra header for n8n has a name that HTTP does not allow")
		}
		c.headers.Del(name)
		for _, value := range values {
			value = strings.TrimSpace(value)
			if strings.ContainsFunc(value, unicode.IsControl) {
				return problem.New(problem.NotConfigured, "the extra header %s contains a line break or another control character", name)
			}
			c.headers.Add(name, value)
			_, afterScheme, _ := strings.Cut(value, " ")
			c.secrets = append(c.secrets, value, afterScheme)
		}
	}
	return nil
}

func readAuthorities(file string) ([]byte, error) {
	if file == "" {
		return nil, nil
	}
	pem, err := os.ReadFile(file)
	if err != nil {
		return nil, problem.New(problem.NotConfigured, "cannot read the CA file: %w", err)
	}
	if !x509.NewCertPool().AppendCertsFromPEM(pem) {
		return nil, problem.New(problem.NotConfigured, "the CA file %s holds no PEM certificate", file)
	}
	return pem, nil
}

// newTransport speaks HTTP/1.1 only, where net/http repeats a request on a reused connection and nowhere else.
func newTransport(authorities []byte) *http.Transport {
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if authorities != nil {
		pool, err := x509.SystemCertPool()
		if err != nil {
			pool = x509.NewCertPool()
		}
		pool.AppendCertsFromPEM(authorities)
		config.RootCAs = pool
	}
	return &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		TLSClientConfig:     config,
		TLSHandshakeTimeout: defaultTimeout,
		MaxIdleConnsPerHost: 64,
		IdleConnTimeout:     time.Minute,
	}
}
