package gitsync

import (
	"slices"
	"strings"

	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/base/lazy"
	"github.com/sluice-mcp/sluice/internal/base/problem"
	"github.com/sluice-mcp/sluice/internal/model/redact"
	"github.com/sluice-mcp/sluice/internal/model/workflow"
)

// marker stands for any secret in a file. It says nothing of the secret or of a key, and has a placeholder's
// form, so that nothing saves it by mistake.
const marker = "SLUICE_SECRET_000000000000"

var placeholder = lazy.Regexp(`SLUICE_SECRET_[0-9a-f]{12}`)

func mark(text string) string { return placeholder().ReplaceAllLiteralString(text, marker) }

// marked returns a copy with the marker for every placeholder.
func marked(hidden *workflow.Workflow) *workflow.Workflow {
	wf := hidden.Clone()
	wf.JSON().Walk(nil, func(_ jsontree.Path, value *jsontree.Value) bool {
		if value.Is(jsontree.String) && redact.HasPlaceholder(value) {
			value.Replace(jsontree.NewString(mark(value.Str())))
		}
		return true
	})
	return wf
}

// unmark turns each marker in wf into the placeholder that the instance has at its place.
func unmark(wf *workflow.Workflow, hidden *jsontree.Value, nodes map[string]workflow.Node) error {
	for key, value := range wf.JSON().Members() {
		if key == "nodes" {
			continue
		}
		if at, ok := fill(value, hidden.Get(key), jsontree.Keys(key)); !ok {
			return noSecret("the workflow", at)
		}
	}
	for _, n := range wf.Nodes() {
		if at, ok := fill(n.JSON(), nodes[n.ID()].JSON(), nil); !ok {
			return noSecret(`the node "`+n.Name()+`"`, at)
		}
	}
	return nil
}

func noSecret(owner string, at jsontree.Path) error {
	return problem.New(problem.SecretMisplaced, "%s keeps a secret at %s, but the instance has no secret there that is plainly the one meant", owner, at).
		WithHint("Use a credential in its place, or enter the value in this instance's editor first.")
}

func fill(value, stored *jsontree.Value, path jsontree.Path) (jsontree.Path, bool) {
	if !redact.HasPlaceholder(value) {
		return nil, true
	}
	if value.Is(jsontree.String) {
		text, ok := fillText(value.Str(), stored.Str())
		value.Replace(jsontree.NewString(text))
		return path, ok
	}
	if value.Is(jsontree.Array) && value.String() == mark(stored.String()) {
		value.Replace(stored.Clone())
		return nil, true
	}
	for key, member := range value.Members() {
		if at, ok := fill(member, stored.Get(key), path.Key(key)); !ok {
			return at, false
		}
	}
	for i, item := range value.Items() {
		if at, ok := fill(item, counterpart(item, stored), path.Index(i)); !ok {
			return at, false
		}
	}
	return nil, true
}

// counterpart finds a list's element by what it says and never by its index, which would hand one header another's secret.
func counterpart(item, list *jsontree.Value) *jsontree.Value {
	if !redact.HasPlaceholder(item) {
		return nil
	}
	for _, identity := range []func(*jsontree.Value) string{
		func(v *jsontree.Value) string { return mark(string(v.Canonical())) },
		func(v *jsontree.Value) string { return v.Get("id").Text() },
		func(v *jsontree.Value) string { return v.Get("name").Text() },
	} {
		wanted := identity(item)
		if same := slices.DeleteFunc(slices.Clone(list.Items()), func(v *jsontree.Value) bool { return identity(v) != wanted }); wanted != "" && len(same) == 1 {
			return same[0]
		}
	}
	return nil
}

// fillText tells several secrets in one text apart by their lines.
func fillText(text, stored string) (string, bool) {
	if text == mark(stored) {
		return stored, true
	}
	if found := slices.Compact(placeholder().FindAllString(stored, -1)); len(found) == 1 {
		return strings.ReplaceAll(text, marker, found[0]), true
	}
	known := map[string][]string{}
	for line := range strings.SplitSeq(stored, "\n") {
		known[mark(line)] = append(known[mark(line)], line)
	}
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		if strings.Contains(line, marker) {
			same := slices.Compact(slices.Clone(known[line]))
			if len(same) != 1 {
				return text, false
			}
			lines[i] = same[0]
		}
	}
	return strings.Join(lines, "\n"), true
}
