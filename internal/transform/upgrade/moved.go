package upgrade

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/sluice-mcp/sluice/internal/base/js"
	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/base/lazy"
	"github.com/sluice-mcp/sluice/internal/model/catalog"
	"github.com/sluice-mcp/sluice/internal/model/nodefacts"
	"github.com/sluice-mcp/sluice/internal/model/workflow"
)

// Move says that what a node's items held at the path From is now at To. An empty From stands for all their fields
// except those that Stay.
type Move struct{ From, To, Stay []string }

// Rewrite is the new text of a parameter of another node, which read a field that has moved.
type Rewrite struct {
	Node string
	// Path starts at the node.
	Path jsontree.Path
	Text string
}

// RewriteReaders changes the nodes of the plan's workflow that read a field which has moved.
func (p *Plan) RewriteReaders(wf *workflow.Workflow) {
	for _, rewrite := range p.Rewrites {
		reader, _ := wf.Node(rewrite.Node)
		reader.JSON().Find(rewrite.Path).Replace(jsontree.NewString(rewrite.Text))
	}
}

// follower finds what reads a node's items. Whatever it cannot be sure of is an error, which can follow "as".
type follower struct {
	Old
	move  *Move
	nodes map[string]workflow.Node
	// carriers give the node's items as they are, and takers get them as their input.
	carriers, takers map[string]bool
	// mixed are the takers that also get other items.
	mixed map[string]bool
}

// follow gives the rewrites that keep later nodes reading the same values.
func (m *Move) follow(o Old) ([]Rewrite, error) {
	f := follower{Old: o, move: m, nodes: o.Workflow.NodesByName(), carriers: map[string]bool{o.Name(): true}, takers: map[string]bool{}, mixed: map[string]bool{}}
	if err := f.trace(); err != nil {
		return nil, fmt.Errorf("its output fields would move, and %w", err)
	}
	var all []Rewrite
	for _, node := range o.Workflow.Nodes() {
		rewrites, err := f.rewrites(node)
		// The node's own parameters are being written anew.
		if len(rewrites) > 0 && node.Name() == o.Name() {
			err = errUnclear
		}
		if err != nil {
			return nil, fmt.Errorf("its output fields would move, and %q %w", node.Name(), err)
		}
		all = append(all, rewrites...)
	}
	return all, nil
}

// trace finds the carriers and the takers.
func (f *follower) trace() error {
	if f.Workflow.JSON().Get("pinData").Has(f.Name()) {
		return errors.New("its pinned data has the old ones")
	}
	leaving, arriving := map[string][]workflow.Edge{}, map[string][]workflow.Edge{}
	for edge := range f.Workflow.Links() {
		leaving[edge.From] = append(leaving[edge.From], edge)
		arriving[edge.To] = append(arriving[edge.To], edge)
	}
	for queue := []string{f.Name()}; len(queue) > 0; queue = queue[1:] {
		if len(leaving[queue[0]]) == 0 && f.answersWithLastItems() {
			return errors.New("the workflow's caller gets them")
		}
		for _, edge := range leaving[queue[0]] {
			passesOn, err := f.take(edge)
			if err != nil {
				return err
			}
			if passesOn && !f.carriers[edge.To] {
				f.carriers[edge.To] = true
				queue = append(queue, edge.To)
			}
		}
	}
	for name := range f.nodes {
		if f.takers[name] {
			f.mixed[name] = slices.ContainsFunc(arriving[name], func(e workflow.Edge) bool { return e.Type == workflow.Main && !f.carriers[e.From] })
			f.shareWithSubNodes(name, arriving)
		}
	}
	for name := range f.carriers {
		if f.mixed[name] {
			return errors.New("they are mixed with other items on their way")
		}
	}
	return nil
}

// take notes the node at the end of a link, and reports whether it passes the items on.
func (f *follower) take(edge workflow.Edge) (passesOn bool, err error) {
	node, exists := f.nodes[edge.To]
	if !exists {
		return false, nil
	}
	f.takers[edge.To] = true
	if node.Disabled() {
		return true, nil
	}
	if facts := f.factsOf(node); edge.Type == workflow.Main && readsOnlyByExpression(facts) {
		return facts.Items() == nodefacts.SameItems, nil
	}
	return false, fmt.Errorf("%q takes its items whole, or fields of them by name", edge.To)
}

// shareWithSubNodes lets the sub-nodes of a taker see its input, as n8n does.
func (f *follower) shareWithSubNodes(name string, arriving map[string][]workflow.Edge) {
	for _, edge := range arriving[name] {
		if edge.Type != workflow.Main && !f.takers[edge.From] {
			f.takers[edge.From] = true
			f.mixed[edge.From] = f.mixed[name]
			f.shareWithSubNodes(edge.From, arriving)
		}
	}
}

func (f *follower) answersWithLastItems() bool {
	return nodefacts.Callable(f.Workflow) || slices.ContainsFunc(f.Workflow.Nodes(), func(node workflow.Node) bool {
		facts := nodefacts.Of(node, nil)
		mode, _ := facts.ResponseMode()
		return mode == "lastNode" || facts.Entrance() == nodefacts.Chat
	})
}

var (
	errUnclear = errors.New("reads them in a way that cannot be followed")
	// readsInput matches text that may read its node's input.
	readsInput = lazy.Regexp(`\$json|\$input|\$data|\bitems?\b`)
)

func (f *follower) rewrites(node workflow.Node) (all []Rewrite, err error) {
	programs := map[*jsontree.Value]nodefacts.Language{}
	for _, program := range f.factsOf(node).Programs() {
		programs[program.Source] = program.Language
	}
	node.Parameters().Walk(jsontree.Keys("parameters"), func(path jsontree.Path, value *jsontree.Value) bool {
		language, isProgram := programs[value]
		if err != nil || !isProgram && !catalog.IsExpression(value) || !f.mayRead(node, value.Str()) {
			return err == nil
		}
		var text string
		switch {
		case catalog.IsExpression(value):
			text, err = f.inTemplate(node, value.Str()[1:])
			text = "=" + text
		case language == nodefacts.JavaScript:
			text, err = f.inCode(node, value.Str())
		default:
			err = errUnclear
		}
		if text != value.Str() {
			all = append(all, Rewrite{Node: node.Name(), Path: slices.Clone(path), Text: text})
		}
		return true
	})
	return all, err
}

// mayRead spares the parsing of text that cannot reach the items.
func (f *follower) mayRead(node workflow.Node, text string) bool {
	return f.takers[node.Name()] && readsInput().MatchString(text) || strings.Contains(text, "$(") || strings.Contains(text, "$node") || strings.Contains(text, "$item")
}

func (f *follower) inTemplate(node workflow.Node, text string) (string, error) {
	var scripts []*js.Script
	for _, part := range js.ParseTemplate(text).Parts {
		if part.Err != nil {
			return "", errUnclear
		}
		scripts = append(scripts, part.Script)
	}
	return f.inScripts(node, text, scripts)
}

func (f *follower) inCode(node workflow.Node, code string) (string, error) {
	script, err := js.ParseCode(code)
	if err != nil {
		return "", errUnclear
	}
	return f.inScripts(node, code, []*js.Script{script})
}

// splice is the new text for a range of a source.
type splice struct {
	start, end int
	text       string
}

func (f *follower) inScripts(node workflow.Node, source string, scripts []*js.Script) (string, error) {
	var splices []splice
	for _, script := range scripts {
		if _, all := script.NodeNames(); !all {
			return "", errUnclear
		}
		for _, use := range script.Uses() {
			fields, reads, err := f.fieldsAt(node, use)
			if err != nil {
				return "", err
			}
			if !reads {
				continue
			}
			change, err := f.move.splice(script, use, fields)
			if err != nil {
				return "", err
			}
			splices = append(splices, change)
		}
	}
	slices.SortFunc(splices, func(a, b splice) int { return b.start - a.start })
	for _, s := range splices {
		source = source[:s.start] + s.text + source[s.end:]
	}
	return source, nil
}

// fieldsAt says at which step of a use the fields of an item's json begin, if it reads the moved items at all.
func (f *follower) fieldsAt(node workflow.Node, use js.Use) (step int, reads bool, err error) {
	switch use.Name {
	case "$json", "$data", "$input", "item", "items":
		if !f.takers[node.Name()] {
			return 0, false, nil
		}
		if f.mixed[node.Name()] {
			return 0, false, errUnclear
		}
		if use.Name == "$json" || use.Name == "$data" {
			return 0, true, nil
		}
	case "$", "$items", "$node":
		name := nodeNamedBy(use)
		if name == "" && f.takers[node.Name()] {
			return 0, false, errUnclear
		}
		if !f.carriers[name] {
			return 0, false, nil
		}
	case "$item":
		return 0, false, errUnclear
	default:
		return 0, false, nil
	}
	for i, s := range use.Steps {
		switch s.Name {
		case "json":
			return i + 1, true, nil
		case "length", "binary", "isExecuted", "context", "params", "runIndex":
			return 0, false, nil
		}
	}
	return 0, false, errUnclear
}

// nodeNamedBy is the name in $('X'), $items('X') or $node['X'], or "".
func nodeNamedBy(use js.Use) string {
	if len(use.Steps) == 0 {
		return ""
	}
	first := use.Steps[0]
	if first.Call == nil || len(first.Call.ArgumentList) == 0 {
		return first.Name
	}
	name, _ := js.StringValue(first.Call.ArgumentList[0])
	return name
}

// splice rewrites the steps of a use that follow an item's json. It is empty if they lead to a field that stays.
func (m *Move) splice(script *js.Script, use js.Use, first int) (splice, error) {
	fields := use.Steps[first:]
	for i := range max(len(m.From), 1) {
		isCalled := i+1 < len(fields) && fields[i+1].Call != nil
		if i == len(fields) || fields[i].Name == "" || isCalled {
			return splice{}, errUnclear
		}
		if len(m.From) > 0 && fields[i].Name != m.From[i] || i == 0 && slices.Contains(m.Stay, fields[i].Name) {
			return splice{}, nil
		}
	}
	// endOf is where the chain ends after so many of the fields.
	endOf := func(count int) int {
		last := use.Root
		if first+count > 0 {
			last = use.Steps[first+count-1].Expression
		}
		_, end := script.Span(last)
		return end
	}
	change := splice{start: endOf(0), end: endOf(len(m.From)), text: "." + strings.Join(m.To, ".")}
	// Parentheses may close between two steps.
	if strings.Contains(script.Source[change.start:endOf(max(len(m.From), 1))], ")") && !strings.Contains(fields[0].Name, ")") {
		return splice{}, errUnclear
	}
	if fields[0].Optional {
		change.text = "?" + change.text
	}
	return change, nil
}

// readsOnlyByExpression reports whether all that a node reads of its items' fields stands in its expressions and code.
func readsOnlyByExpression(f nodefacts.Facts) bool {
	if f.Items() == nodefacts.AmendedItems || len(f.FieldsTaken()) > 0 || f.SendsWholeItem() || f.Combines() || f.Downloads() || f.AnswersCaller() {
		return false
	}
	return f.Decides() || f.BuildsItems() || f.CallsService() || len(f.Programs()) > 0 || f.DropsNoItem() && f.Items() == nodefacts.SameItems
}
