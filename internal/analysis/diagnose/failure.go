package diagnose

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/base/lazy"
	"github.com/sluice-mcp/sluice/internal/base/suggest"
	"github.com/sluice-mcp/sluice/internal/model/catalog"
	"github.com/sluice-mcp/sluice/internal/model/nodefacts"
	"github.com/sluice-mcp/sluice/internal/model/workflow"
	"github.com/sluice-mcp/sluice/internal/transform/edit"
)

// Failure says where and why an execution failed.
type Failure struct {
	Cause Cause `json:"primaryError"`
	// Input is what reached the node, starting at the item that failed.
	Input *Items `json:"upstreamContext,omitzero"`
	// Path leads to the node. PathOmitted counts the steps left out at its start.
	Path        []Step `json:"executionPath,omitzero"`
	PathOmitted int    `json:"pathOmitted,omitzero"`
	// Suggestions are likely causes. Fix holds the operations of those that have one.
	Suggestions []Suggestion     `json:"suggestions,omitzero"`
	Fix         []edit.Operation `json:"fix,omitzero"`
	// Sub is the report on the sub-workflow in which it began. Its fix is for its own workflow.
	Sub *Report `json:"subExecution,omitzero"`
	// SubExecutionID is the execution to make Sub from.
	SubExecutionID string `json:"subExecutionId,omitzero"`
}

// Cause is one node's error.
type Cause struct {
	Node     string `json:"nodeName,omitzero"`
	NodeType string `json:"nodeType,omitzero"`
	// Serves is the agent or chain that failed because this node, such as its model, did.
	Serves      string `json:"serves,omitzero"`
	Type        string `json:"errorType,omitzero"`
	Message     string `json:"message"`
	Description string `json:"description,omitzero"`
	HTTPCode    string `json:"httpCode,omitzero"`
	Run         int    `json:"runIndex,omitzero"`
	Item        int    `json:"itemIndex,omitzero"`
	// Parameter is the path of the Expression, of the code whose Line is Code, or of the name of a missing file.
	Parameter  string `json:"parameter,omitzero"`
	Expression string `json:"expression,omitzero"`
	Line       int    `json:"line,omitzero"`
	Code       string `json:"code,omitzero"`
	Stack      string `json:"stackTrace,omitzero"`
}

// Suggestion is a likely cause.
type Suggestion struct {
	Node        string `json:"nodeName"`
	Description string `json:"description"`
	Confidence  string `json:"confidence,omitzero"`
}

const (
	textBytes      = 300
	sampleBytes    = 300
	stackBytes     = 2000
	defaultSamples = 2
	maxSamples     = 100
	maxPath        = 12
)

func failureOf(e Execution, o Options) (*Failure, error) {
	failure := e.Data.Get("resultData", "error")
	run := LastRun(e.Data, cmp.Or(LastNode(e.Data), failure.Get("node", "name").Str()))
	f := &Failure{Cause: causeOf(e, o.Catalog, run, failure)}
	if served := failedSubNode(e, run, failure); served.JSON != nil {
		f.Cause = causeOf(e, o.Catalog, served, served.JSON.Get("error"))
		f.Cause.Serves = run.Node
	}
	f.SubExecutionID = cmp.Or(run.JSON.Get("metadata", "subExecution", "executionId").Text(), failure.Get("errorResponse", "executionId").Text(), failure.Get("executionId").Text())
	if f.SubExecutionID == e.ID {
		f.SubExecutionID = ""
	}
	samples := defaultSamples
	if o.Samples != nil {
		samples = min(max(*o.Samples, 0), maxSamples)
	}
	if inputs := run.Inputs(e.Data); len(inputs) > 0 {
		in := inputs[0]
		f.Input = &Items{Node: in.From.Node, Output: in.Output, Count: len(in.Items), Shape: ShapeOf(e.firstItems(in.Items, shapeItems), textBytes)}
		fromFailed := in.Items[min(max(f.Cause.Item, 0), len(in.Items)):]
		f.Input.Sample, f.Input.Files = sample(e.firstItems(fromFailed, samples), max(samples, defaultSamples)*sampleBytes)
	}
	path := Steps(lineage(e.Data, run))
	if !o.NoPath {
		f.PathOmitted = max(len(path)-maxPath, 0)
		f.Path = path[f.PathOmitted:]
	}
	err := f.suggest(e, o.Catalog, path)
	if samples <= defaultSamples {
		f.Fit(FailureBytes)
	}
	if o.Stack {
		f.Cause.Stack = suggest.Cut(failure.Get("stack").Str(), stackBytes)
	}
	return f, err
}

// lineage lists the runs whose items led to a run, oldest first, along each one's first input.
func lineage(data *jsontree.Value, run Run) (runs []Run) {
	for seen := map[*jsontree.Value]bool{}; run.JSON != nil && !seen[run.JSON]; {
		seen[run.JSON], runs = true, append(runs, run)
		if inputs := run.Inputs(data); len(inputs) > 0 {
			run = inputs[0].From
		}
	}
	slices.Reverse(runs)
	return runs
}

var (
	linePattern      = lazy.Regexp(`\[line (\d+)`)
	itemPattern      = lazy.Regexp(`\bitem (\d+)\]`)
	conditionPattern = lazy.Regexp(`\[condition (\d+)`)
	tagPattern       = lazy.Regexp(`</?(p|b|i|a|br|ol|ul|li|code|strong)\b[^<>]*>`)
)

func numberIn(pattern *regexp.Regexp, text string) (n int, found bool) {
	match := pattern.FindStringSubmatch(text)
	if match == nil {
		return 0, false
	}
	n, err := strconv.Atoi(match[1])
	return n, err == nil
}

func causeOf(e Execution, cat *catalog.Catalog, run Run, failure *jsontree.Value) Cause {
	message := failure.Get("message").Str()
	description := strings.Join(strings.Fields(tagPattern().ReplaceAllString(failure.Get("description").Str(), " ")), " ")
	item, _ := numberIn(itemPattern(), message)
	c := Cause{
		Node: run.Node, Type: suggest.Cut(failure.Get("name").Str(), textBytes), Message: suggest.Cut(message, textBytes), HTTPCode: suggest.Cut(failure.Get("httpCode").Text(), textBytes),
		Run: run.Index, Item: cmp.Or(number(failure.Get("context", "itemIndex")), number(failure.Get("itemIndex")), item),
	}
	if description != message {
		c.Description = suggest.Cut(description, textBytes)
	}
	n, known := e.node(run.Node)
	if !known {
		return c
	}
	c.NodeType = n.Type()
	line, _ := numberIn(linePattern(), message)
	line = cmp.Or(number(failure.Get("lineNumber")), line)
	for _, program := range nodefacts.Of(n, nil).Programs() {
		lines := strings.Split(program.Source.Str(), "\n")
		if !program.Guessed && line > 0 && line <= len(lines) {
			c.Parameter = program.Path.String()
			c.Line = line
			c.Code = suggest.Cut(strings.TrimSpace(lines[line-1]), textBytes)
			return c
		}
	}
	if name, lacksFile := missingFile(message); lacksFile {
		c.Parameter = parameterNaming(cat, n, name).String()
		return c
	}
	if path := expressionAtFault(n, failure); path != nil {
		c.Parameter, c.Expression = path.String(), suggest.Cut(n.JSON().Find(path).Str(), textBytes)
	}
	return c
}

// expressionAtFault finds the one expression that the error can be about, or gives nil.
func expressionAtFault(n workflow.Node, failure *jsontree.Value) jsontree.Path {
	message, context := failure.Get("message").Str(), failure.Get("context")
	marks := []string{context.Get("parameter").Str()}
	if i, found := numberIn(conditionPattern(), message); found {
		marks = append(marks, "conditions["+strconv.Itoa(i)+"].leftValue")
	} else if strings.Contains(message, "URL") {
		marks = append(marks, "parameters.url")
	}
	var all, marked []jsontree.Path
	n.Parameters().Walk(jsontree.Keys("parameters"), func(path jsontree.Path, v *jsontree.Value) bool {
		if text := v.Str(); strings.HasPrefix(text, "=") && strings.Contains(text, "{{") {
			all = append(all, slices.Clone(path))
			node := context.Get("nodeCause").Str()
			if node != "" && strings.Contains(text, node) || slices.ContainsFunc(marks, func(m string) bool { return m != "" && strings.HasSuffix(path.String(), m) }) {
				marked = append(marked, all[len(all)-1])
			}
		}
		return true
	})
	switch {
	case len(marked) == 1:
		return marked[0]
	case len(all) == 1 && failure.Get("httpCode").Absent() && failure.Get("name").Str() != "NodeApiError":
		return all[0]
	}
	return nil
}

// Fit drops the least useful parts until the failure's JSON is within limit bytes, or only the error is left.
func (f *Failure) Fit(limit int) {
	const lastSteps = 3
	for _, drop := range []func(){
		func() {
			cut := max(len(f.Path)-lastSteps, 0)
			f.Path, f.PathOmitted = f.Path[cut:], f.PathOmitted+cut
		},
		func() {
			if f.Input != nil && f.Input.Sample != nil {
				first, _ := Shrink(f.Input.Sample[0], sampleBytes/2)
				f.Input.Sample, f.Input.Files = []*jsontree.Value{first}, nil
			}
		},
		func() { f.Cause.Description = "" },
		func() { f.Input = nil },
		func() { f.Fix = nil },
		func() { f.Suggestions = nil },
	} {
		if encoded, err := jsontree.Marshal(f); err != nil || len(encoded) <= limit {
			return
		}
		drop()
	}
}

// Descend puts the report on the failed sub-workflow in its place. The caller's own details then matter little.
func (f *Failure) Descend(sub *Report) {
	*f = Failure{Cause: Cause{Node: f.Cause.Node, Run: f.Cause.Run, Message: "Its sub-workflow failed."}, Sub: sub}
}
