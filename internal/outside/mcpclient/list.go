package mcpclient

import (
	"context"

	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/base/problem"
)

const maxPages = 1000

// ListKey names the member of a list method's result that holds the entries. It is "" for any other method.
func ListKey(method string) string {
	switch method {
	case "tools/list":
		return "tools"
	case "prompts/list":
		return "prompts"
	case "resources/list":
		return "resources"
	case "resources/templates/list":
		return "resourceTemplates"
	default:
		return ""
	}
}

// Named returns the entry of a list that has the name, or nil.
func Named(entries *jsontree.Value, name string) *jsontree.Value {
	for _, entry := range entries.Items() {
		if entry.Get("name").Str() == name {
			return entry
		}
	}
	return nil
}

// List fetches every page. It returns the first page's result, such as {"tools":[…]}, with the entries of all and no cursor.
func (s *Session) List(ctx context.Context, method string) (*jsontree.Value, error) {
	var whole, params *jsontree.Value
	key := ListKey(method)
	seen := map[string]bool{}
	total := 0
	for range maxPages {
		page, size, err := s.request(ctx, method, params)
		if err != nil {
			return nil, err
		}
		total += size
		if total > s.options.MaxBytes {
			return nil, s.tooLarge()
		}
		entries := page.Get(key)
		if !entries.Is(jsontree.Array) && !entries.Is(jsontree.Null) {
			return nil, problem.New(problem.BadResponse, "the MCP server's answer to %s has no list %q", method, key)
		}
		if whole == nil {
			whole = page
			whole.Ensure(key, jsontree.Array)
		} else {
			whole.Get(key).Append(entries.Items()...)
		}
		cursor := page.Get("nextCursor")
		if cursor.Text() == "" {
			whole.Delete("nextCursor")
			return whole, nil
		}
		if seen[cursor.Text()] {
			return nil, problem.New(problem.BadResponse, "the MCP server's pages of %s go round in a loop", method)
		}
		seen[cursor.Text()] = true
		params = jsontree.NewObject().Set("cursor", cursor)
	}
	return nil, problem.New(problem.TooLarge, "the MCP server's answer to %s has more than %d pages", method, maxPages)
}
