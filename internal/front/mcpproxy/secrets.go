package mcpproxy

import (
	"cmp"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/sluice-mcp/sluice/internal/app/config"
	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/base/problem"
	"github.com/sluice-mcp/sluice/internal/model/redact"
	"github.com/sluice-mcp/sluice/internal/outside/mcpclient"
)

// minSecret spares values such as "true" and "8080", which would be found in every message.
const minSecret = 6

// secrets hides what a server was given.
type secrets struct{ *strings.Replacer }

// given returns the secrets of a declaration: what references name, headers, and what looks like one.
func given(server mcpclient.Server) []string {
	values := slices.Clone(server.Secrets)
	for name, value := range server.Env {
		values = append(values, redact.Values(name, value)...)
	}
	for _, lines := range server.Headers {
		for _, line := range lines {
			_, token, _ := strings.Cut(line, " ")
			values = append(values, line, token)
		}
	}
	for _, text := range slices.Concat(values, server.Args, []string{server.URL}) {
		if address, err := url.Parse(text); err == nil && address.Host != "" {
			password, _ := address.User.Password()
			values = append(values, text, password)
			values = append(values, slices.Concat(slices.Collect(maps.Values(address.Query()))...)...)
		}
	}
	return values
}

// keysOf returns those of a declaration's values that are keys by their name or look. The others, such as a folder
// or a content type, may rightly be in a result.
func keysOf(server mcpclient.Server) secrets {
	values := redact.Values("", strings.Join(append(slices.Clone(server.Args), server.URL), " "))
	for _, value := range server.Secrets {
		values = append(values, redact.Values("key", value)...)
	}
	for name, value := range server.Env {
		values = append(values, redact.Values(name, value)...)
	}
	for name, lines := range server.Headers {
		values = append(values, redact.Values(name, strings.Join(lines, ", "))...)
	}
	return hiding(slices.DeleteFunc(values, func(value string) bool { return !redact.Distinctive(value) }))
}

func secretsOf(server mcpclient.Server) secrets { return hiding(given(server)) }

func hiding(values []string) secrets {
	var spellings, pairs []string
	for _, value := range values {
		if len(value) >= minSecret {
			quoted := jsontree.NewString(value).String()
			spellings = append(spellings, value, quoted[1:len(quoted)-1], url.QueryEscape(value))
		}
	}
	// One that begins with another must be tried first.
	slices.SortFunc(spellings, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	for _, spelling := range spellings {
		pairs = append(pairs, spelling, redact.Hidden)
	}
	return secrets{strings.NewReplacer(pairs...)}
}

// hideIn changes the strings of a tree in place.
func (s secrets) hideIn(tree *jsontree.Value) {
	if tree == nil {
		return
	}
	tree.Walk(nil, func(_ jsontree.Path, v *jsontree.Value) bool {
		if hidden := s.Replace(v.Str()); hidden != v.Str() {
			v.Replace(jsontree.NewString(hidden))
		}
		return true
	})
}

// checkNotOwn refuses one of Sluice's own secrets under whatever name.
func checkNotOwn(server mcpclient.Server, c *config.Config) error {
	values := slices.Concat(given(server), server.Args, slices.Collect(maps.Values(server.Env)))
	for _, own := range c.OwnSecrets() {
		if len(own) >= minSecret && slices.ContainsFunc(values, func(value string) bool { return strings.Contains(value, own) }) {
			return problem.New(problem.NotConfigured, "the server's declaration would give it one of Sluice's own secrets")
		}
	}
	return nil
}
