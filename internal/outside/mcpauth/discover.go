package mcpauth

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/oauthex"

	"github.com/sluice-mcp/sluice/internal/base/address"
	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/base/problem"
	"github.com/sluice-mcp/sluice/internal/outside/mcpclient"
)

const (
	requestTimeout   = 30 * time.Second
	maxMetadataBytes = 1 << 20
	wellKnownPath    = "/.well-known/oauth-protected-resource"
)

// direct follows no redirect, which would take a secret elsewhere. As it has a dialer of its own, the SDK lets it
// reach private networks.
var direct = &http.Client{
	Timeout:       requestTimeout,
	Transport:     &http.Transport{Proxy: http.ProxyFromEnvironment, DialContext: new(net.Dialer).DialContext, DisableKeepAlives: true},
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

// withoutAddress drops the address from a request's error, as an MCP server's may hold a secret.
func withoutAddress(err error) error {
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return failure.Err
	}
	return err
}

// isLoopback is wide on purpose: it takes every spelling by which another server could lead Sluice into its own machine.
func isLoopback(u *url.URL) bool {
	ip, err := netip.ParseAddr(u.Hostname())
	return strings.EqualFold(u.Hostname(), "localhost") || err == nil && (ip.Unmap().IsLoopback() || ip.IsUnspecified())
}

// checkNamed refuses an address that a server at from has named, if it is not confidential, or leads a server
// elsewhere into this machine.
func checkNamed(what, named, from string) error {
	if !address.Confidential(named) {
		return fmt.Errorf("its %s, %.200q, is not an https address", what, named)
	}
	to, _ := url.Parse(named) // Confidential has read it
	if origin, err := url.Parse(from); isLoopback(to) && (err != nil || !isLoopback(origin)) {
		return fmt.Errorf("its %s, %.200q, is on Sluice's own machine", what, named)
	}
	return nil
}

// discover returns a grant without tokens, and the issuer's metadata, as MCP's authorization chapter finds them.
func (a *Account) discover(ctx context.Context) (*grant, *oauthex.AuthServerMeta, error) {
	s := a.settings
	resource, err := a.describeResource(ctx)
	var issuer *oauthex.AuthServerMeta
	if err == nil {
		issuer, err = a.describeIssuer(ctx, resource.AuthorizationServers)
	}
	if err != nil {
		return nil, nil, problem.New(problem.InstanceUnreachable, "nothing was sent: Sluice cannot find how to sign in to %s: %w", a.server, err)
	}
	g := &grant{
		Digest: s.digest(), Resource: resource.Resource, Scopes: resource.ScopesSupported, ClientID: s.ClientID,
		Issuer: issuer.Issuer, TokenURL: issuer.TokenEndpoint, RevocationURL: issuer.RevocationEndpoint,
		// Every issuer takes the header, by RFC 6749, but many misread an escaped secret in it.
		BasicAuth: s.ClientSecret != "" && !slices.Contains(issuer.TokenEndpointAuthMethodsSupported, "client_secret_post"),
	}
	if s.Scopes != nil {
		g.Scopes = slices.Clone(s.Scopes)
	}
	return g, issuer, nil
}

// describeResource returns the server's metadata of RFC 9728, with the scopes that its challenge asks for.
// A server without any is its own issuer, as in MCP 2025-03-26.
func (a *Account) describeResource(ctx context.Context) (*oauthex.ProtectedResourceMetadata, error) {
	server, err := mcpclient.ParseURL(a.settings.URL)
	if err != nil {
		return nil, err
	}
	origin := server.Scheme + "://" + server.Host
	path := strings.TrimSuffix(server.EscapedPath(), "/")
	challenged, err := a.ask(ctx, http.MethodPost, a.settings.URL, `{"jsonrpc":"2.0","id":1,"method":"ping"}`)
	if err != nil {
		return nil, err
	}
	challenge := mcpclient.BearerChallenge(challenged.header)
	places := []string{origin + wellKnownPath + path, origin + wellKnownPath}
	if named := challenge["resource_metadata"]; covers(origin, named) {
		places = slices.Insert(places, 0, named)
	}
	metadata := &oauthex.ProtectedResourceMetadata{Resource: origin + path}
	for _, place := range places {
		response, err := a.ask(ctx, http.MethodGet, place, "")
		if err != nil {
			return nil, err
		}
		var found oauthex.ProtectedResourceMetadata
		if response.status == http.StatusOK && jsontree.Unmarshal(response.body, &found) == nil && found.Resource != "" {
			metadata = &found
			break
		}
	}
	// Otherwise a server could have Sluice fetch, and hand it, a token for another.
	if !covers(metadata.Resource, a.settings.URL) {
		return nil, fmt.Errorf("its metadata is for another server, %.200q", metadata.Resource)
	}
	if scopes := strings.Fields(challenge["scope"]); len(scopes) > 0 {
		metadata.ScopesSupported = scopes
	}
	if len(metadata.AuthorizationServers) == 0 && a.settings.Issuer == "" {
		metadata.AuthorizationServers = []string{origin}
	}
	return metadata, nil
}

// covers reports whether the server's address is at or below the resource's.
func covers(resource, server string) bool {
	outer, err := mcpclient.ParseURL(resource)
	if err != nil {
		return false
	}
	inner, err := mcpclient.ParseURL(server)
	if err != nil || inner.Scheme != outer.Scheme || !strings.EqualFold(inner.Host, outer.Host) {
		return false
	}
	return strings.HasPrefix(inner.Path+"/", strings.TrimSuffix(outer.Path, "/")+"/")
}

// reply is an answer that has been read.
type reply struct {
	status int
	header http.Header
	body   []byte
}

// ask sends a request without a token to the server's own origin.
func (a *Account) ask(ctx context.Context, method, target, body string) (*reply, error) {
	request, err := http.NewRequestWithContext(ctx, method, target, strings.NewReader(body))
	if err != nil {
		return nil, withoutAddress(err)
	}
	maps.Copy(request.Header, a.settings.Headers)
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Accept", "application/json, text/event-stream")
	response, err := direct.Do(request)
	if err != nil {
		return nil, withoutAddress(err)
	}
	defer response.Body.Close()
	answer := &reply{status: response.StatusCode, header: response.Header}
	// Of the answer to a message only the challenge is of use, and it may be a stream.
	if method == http.MethodGet {
		answer.body, err = io.ReadAll(io.LimitReader(response.Body, maxMetadataBytes))
	}
	return answer, err
}

// describeIssuer returns the metadata of the configured issuer, or else of the first that the server names.
func (a *Account) describeIssuer(ctx context.Context, named []string) (*oauthex.AuthServerMeta, error) {
	s := a.settings
	if s.TokenURL != "" {
		return &oauthex.AuthServerMeta{TokenEndpoint: s.TokenURL}, nil
	}
	issuer := s.Issuer
	client := direct
	isConfigured := func(other string) bool { return strings.TrimSuffix(other, "/") == strings.TrimSuffix(s.Issuer, "/") }
	if issuer == "" {
		issuer = named[0]
		if err := checkNamed("issuer", issuer, s.URL); err != nil {
			return nil, err
		}
		if !sameHost(issuer, s.URL) {
			// With a plain client, the SDK keeps out of private networks, which only the operator may name.
			client = &http.Client{Timeout: requestTimeout}
		}
	} else if len(named) > 0 && !slices.ContainsFunc(named, isConfigured) {
		return nil, fmt.Errorf("it names the issuer %.200q, and oauth.issuer another", named[0])
	}
	metadata, err := auth.GetAuthServerMetadata(ctx, strings.TrimSuffix(issuer, "/"), client)
	if err != nil {
		return nil, fmt.Errorf("the metadata of its issuer %.200q cannot be used: %w", issuer, err)
	}
	if metadata == nil {
		return nil, fmt.Errorf("there is no OAuth metadata at %.200q", issuer)
	}
	errs := []error{checkNamed("token endpoint", metadata.TokenEndpoint, issuer)}
	for _, optional := range []string{metadata.AuthorizationEndpoint, metadata.RegistrationEndpoint, metadata.RevocationEndpoint} {
		if optional != "" {
			errs = append(errs, checkNamed("endpoint", optional, issuer))
		}
	}
	return metadata, cmp.Or(errs...)
}

func sameHost(a, b string) bool {
	first, err := url.Parse(a)
	if err != nil {
		return false
	}
	second, err := url.Parse(b)
	return err == nil && strings.EqualFold(first.Hostname(), second.Hostname())
}
