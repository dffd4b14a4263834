package nodefacts

import (
	"cmp"
	"slices"
	"strings"

	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/base/lazy"
	"github.com/sluice-mcp/sluice/internal/model/catalog"
)

// addingVerbs begin the names of operations that make one more of something each time they are sent.
var addingVerbs = []string{"add", "append", "copy", "create", "insert", "invite", "post", "publish", "push", "refund", "reply", "send", "upload"}

// settingVerbs stand in the names of operations that bring one thing into a given state.
var settingVerbs = []string{"delete", "remove", "update", "upsert"}

// Idempotent reports whether there is good ground that the node's work, sent twice, leaves the same as sent once.
// What lets a write be repeated goes by this.
func (f Facts) Idempotent() bool {
	if _, writes := f.Writes(); !writes {
		return true
	}
	if method := cmp.Or(f.Value("method"), f.Value("requestMethod")); f.Rehearsal() == Requests && method != nil {
		return f.hasSteadyKey() || slices.Contains([]string{"PUT", "DELETE"}, strings.ToUpper(catalog.Literal(method)))
	}
	operation := words(catalog.Spaced(catalog.Literal(f.Value("operation"))))
	return f.SQL() == nil && slices.ContainsFunc(operation, func(word string) bool { return slices.Contains(settingVerbs, word) })
}

// RepeatsSafely reports whether sending the node's work twice probably leaves the same as sending it once.
// It spares a node a warning, and is no ground for allowing anything.
func (f Facts) RepeatsSafely() bool {
	if _, writes := f.Writes(); !writes || f.SeemsToAsk() {
		return true
	}
	if method := cmp.Or(f.Value("method"), f.Value("requestMethod")); f.Rehearsal() == Requests && method != nil {
		return f.hasSteadyKey() || slices.Contains([]string{"PUT", "PATCH", "DELETE"}, strings.ToUpper(catalog.Literal(method)))
	}
	if sql := f.SQL(); sql != nil {
		said := words(sql.Str())
		return !slices.Contains(said, "insert") || slices.Contains(said, "conflict") || slices.Contains(said, "duplicate")
	}
	operation := words(catalog.Spaced(catalog.Literal(f.Value("operation"))))
	if len(operation) == 0 {
		return false
	}
	return !slices.Contains(addingVerbs, operation[0]) || slices.Contains(operation, "update")
}

// hasSteadyKey reports whether a request has an idempotency key that a retry of its run would send again.
func (f Facts) hasSteadyKey() (has bool) {
	namesKey := func(v *jsontree.Value) bool { return strings.Contains(strings.ToLower(v.Str()), "idempotency") }
	f.Parameters().Walk(nil, func(_ jsontree.Path, v *jsontree.Value) bool {
		// The key is a pair of a name and a value, or stands in a text such as a JSON body.
		isKey := namesKey(v.Get("name")) || namesKey(v)
		has = has || isKey && !Unsteady(v)
		return !isKey
	})
	return has
}

var unsteadyText = lazy.Regexp(`\$(now|today|execution)\b|\bDate\.now\b|new Date\b\s*(\(\s*\)|[^(\s])|DateTime\.(now|local|utc)\(\s*\)|` +
	`\b[rR]andom\w*\(|"(getCurrentDate|random|generate)"`)

// Unsteady reports whether parameters seem to use the clock, chance or the id of their run. It may miss one.
func Unsteady(parameters *jsontree.Value) bool { return unsteadyText().Match(parameters.Bytes()) }

// listingVerbs begin the names of operations that give any number of items.
var listingVerbs = []string{"list", "search", "select", "find", "query", "read"}

// GivesList reports whether the node reads from outside, and may give no item or many for one that comes in.
func (f Facts) GivesList() bool {
	if _, writes := f.Writes(); writes || f.Config == nil || f.Rehearsal() != StandsIn || f.IsTrigger() {
		return false
	}
	operation := words(catalog.Spaced(catalog.Literal(f.Value("operation"))))
	named := len(operation) > 0 && (slices.Contains(listingVerbs, operation[0]) || slices.Contains(operation, "all") || slices.Contains(operation, "many"))
	return named || f.SQL() != nil || f.Value("returnAll") != nil
}

// OnlyFails reports whether the node's whole job is to end the run with an error.
func (f Facts) OnlyFails() bool { return f.Type() == base+"stopAndError" }

// AsksModel reports whether the node's output is a model's answer to what its parameters read.
func (f Facts) AsksModel() bool {
	return strings.HasPrefix(f.Type(), ai) && f.Rehearsal() != Computes || f.Type() == base+"openAi"
}

// KeepsRows reports whether the node works on n8n's data tables.
func (f Facts) KeepsRows() bool { return f.entry.keepsRows }
