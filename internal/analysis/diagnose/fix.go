package diagnose

import (
	"slices"
	"strconv"
	"strings"

	"github.com/sluice-mcp/sluice/internal/analysis/check"
	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/base/lazy"
	"github.com/sluice-mcp/sluice/internal/base/suggest"
	"github.com/sluice-mcp/sluice/internal/model/catalog"
	"github.com/sluice-mcp/sluice/internal/model/nodefacts"
	"github.com/sluice-mcp/sluice/internal/transform/edit"
)

const maxSuggestions = 3

// suggest asks the validator, which now knows the real items, about the node that failed, and then about those before it.
func (f *Failure) suggest(e Execution, cat *catalog.Catalog, path []Step) error {
	if f.loosen(e) || cat == nil || e.Workflow == nil {
		return nil
	}
	report, err := check.Workflow(cat, e.Workflow, check.Options{Instance: &check.Instance{LastRun: RunData(e.Data), LastRunWorkflow: e.Workflow.JSON()}})
	if err != nil {
		return err
	}
	byNode := map[string][]check.Finding{}
	for _, finding := range report.Findings {
		if explains(finding, finding.Node == f.Cause.Node || f.Cause.Serves != "" && finding.Node == f.Cause.Serves) {
			byNode[finding.Node] = append(byNode[finding.Node], finding)
		}
	}
	if f.Cause.Serves != "" {
		path = append(slices.Clone(path), Step{Node: f.Cause.Node})
	}
	for _, step := range slices.Backward(path) {
		for _, finding := range byNode[step.Node] {
			f.add(finding)
		}
		if f.Suggestions != nil || blamesService(f.Cause.HTTPCode) {
			break
		}
	}
	return nil
}

// explains reports whether a finding may be why a run failed. An earlier node can only have passed on a wrong value.
func explains(finding check.Finding, failed bool) bool {
	wrongValue := slices.Contains([]string{"missing-field", "missing-input-field", "expression-prefix"}, finding.Code)
	return wrongValue || failed && (finding.Severity == check.Error || finding.Code == "node-not-run" || finding.Code == "parallel-reference")
}

// blamesService reports whether an HTTP status or network error has nothing to do with the values that were sent.
func blamesService(code string) bool {
	return code != "" && (code[0] != '4' || code == "401" || code == "403" || code == "429")
}

func (f *Failure) add(finding check.Finding) {
	if len(f.Suggestions) == maxSuggestions {
		return
	}
	s := Suggestion{Node: finding.Node, Description: suggest.Cut(finding.Message, textBytes)}
	if finding.Fix != nil {
		f.Fix, s.Confidence = append(f.Fix, finding.Fix...), string(finding.Confidence)
	}
	f.Suggestions = append(f.Suggestions, s)
}

var wrongType = lazy.Regexp(`^Wrong type: '(.*)' is a (string|number|boolean) but was expecting a (string|number|boolean) \[condition`)

// loosen lets a condition convert a value that plainly is of the type that it wants, such as "10" for a number.
func (f *Failure) loosen(e Execution) bool {
	match := wrongType().FindStringSubmatch(f.Cause.Message)
	n, known := e.node(f.Cause.Node)
	if match == nil || !known || !converts(match[1], match[3]) {
		return false
	}
	n.Parameters().Walk(jsontree.Keys("parameters"), func(path jsontree.Path, v *jsontree.Value) bool {
		if v.Str() == "strict" && path[len(path)-1].Key == "typeValidation" {
			f.Fix = append(f.Fix, edit.Set(n.Name(), slices.Clone(path), jsontree.NewString("loose")))
		}
		return true
	})
	if f.Fix == nil {
		return false
	}
	// n8n's editor rewrites typeValidation from this switch, which moved out of the options in If 2.1 and Switch 3.1.
	toggle := jsontree.Keys("parameters", "looseTypeValidation")
	if version, _ := n.Version(); version == float64(int(version)) {
		toggle = jsontree.Keys("parameters", "options", "looseTypeValidation")
	}
	f.Fix = append(f.Fix, edit.Set(n.Name(), toggle, jsontree.NewBool(true)))
	f.Suggestions = []Suggestion{{n.Name(), "The value is a " + match[2] + " and the condition compares " + match[3] + "s. Let the node convert types.", string(check.Medium)}}
	return true
}

// Converts reports whether a value reads as one of another kind with nothing lost, as "12" does as a number.
func Converts(v *jsontree.Value, to jsontree.Kind) bool {
	switch to {
	case jsontree.Number:
		return v.Is(jsontree.String) && converts(v.Str(), "number")
	case jsontree.Bool:
		return v.Str() == "true" || v.Str() == "false"
	default:
		return to == jsontree.String && (v.Is(jsontree.Number) || v.Is(jsontree.Bool))
	}
}

// BlamesService reports whether the error has nothing to do with the values that were sent.
func (c Cause) BlamesService() bool { return blamesService(c.HTTPCode) }

// longestWait is the most milliseconds that n8n waits between two tries of a node.
const longestWait = 5000

// TryAgain is the advice for an error that passes, with the fix if the node can safely try again by itself.
// n8n then sends all of the node's items again.
func TryAgain(n nodefacts.Facts, c Cause) (advice string, fix []edit.Operation) {
	const passes = "The service was down, slow or busy."
	switch {
	case n.JSON().Get("retryOnFail").True():
		return passes + " The draft's node tries again by itself.", nil
	case !n.Idempotent() || n.CodeCallsOut() || n.RunsCommands() || n.Call().Source != nodefacts.NoCall || n.Rehearsal() != nodefacts.Requests && !n.CallsService():
		return passes + " The node must not try again by itself, as that could make a write twice.", nil
	}
	set := edit.Set(n.Name(), jsontree.Keys("retryOnFail"), jsontree.NewBool(true))
	if c.HTTPCode == "429" && !n.JSON().Has("waitBetweenTries") {
		set.Updates.Set("waitBetweenTries", jsontree.NewNumber(longestWait))
	}
	return passes + " The node can safely try again by itself.", []edit.Operation{set}
}

func converts(value, to string) bool {
	switch to {
	case "number":
		_, err := strconv.ParseFloat(value, 64)
		return err == nil && !strings.ContainsAny(value, "nN_")
	case "boolean":
		return slices.Contains([]string{"true", "false", "0", "1"}, strings.ToLower(value))
	default:
		return true
	}
}
