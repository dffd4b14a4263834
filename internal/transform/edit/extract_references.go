package edit

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/sluice-mcp/sluice/internal/base/js"
	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/base/lazy"
	"github.com/sluice-mcp/sluice/internal/base/walk"
	"github.com/sluice-mcp/sluice/internal/model/nodefacts"
	"github.com/sluice-mcp/sluice/internal/model/workflow"
)

// aboutExecution names what has another value, or none, in a sub-workflow. Python spells the $ as _.
const aboutExecution = `(?:execution|executionId|workflow|mode|runIndex|prevNode|resumeWebhookUrl|evaluateExpression|getPairedItem)\b`

var (
	tiedInScript = lazy.Regexp(`\$` + aboutExecution + `|\$?getWorkflowStaticData`)
	tiedInPython = lazy.Regexp(`\b_` + aboutExecution + `|_getWorkflowStaticData`)
	// followsLinks matches the ways to ask for the item that the present one stems from.
	followsLinks = lazy.Regexp(`\.\s*(item|itemMatching|pairedItem)\b|\$getPairedItem`)
	// asksAboutNode matches what is asked of a node itself and not of its items, and the choice of an output or run.
	asksAboutNode = lazy.Regexp(`[)\]]\??\.(params|parameter|context|isExecuted|runIndex)\b|\.(all|first|last)\(\s*[^\s)]|\$items\([^)]*,`)
)

// script is a text of a node that n8n evaluates.
type script struct {
	passage
	node string
}

func (t script) String() string { return fmt.Sprintf("%q (%s)", t.node, t.path) }

// scriptsOf reads all of a node's expressions and code.
func (e *editor) scriptsOf(node workflow.Node) (scripts []script) {
	e.eachText(node, func(path jsontree.Path, value *jsontree.Value, lang language) {
		t := script{passage{path: path.String(), value: value, lang: lang}, node.Name()}
		t.read()
		scripts = append(scripts, t)
	})
	return scripts
}

// parsed returns the JavaScript in the text. whole is false if some of the text cannot be read as such.
func (t script) parsed() (parts []*js.Script, whole bool) {
	_, source := t.source()
	switch t.lang {
	case nodefacts.Python:
		return nil, false
	case nodefacts.JavaScript:
		code, err := js.ParseCode(source)
		if err != nil {
			return nil, false
		}
		return []*js.Script{code}, true
	default:
		whole = true
		for _, part := range js.ParseTemplate(source).Parts {
			if part.Script == nil {
				whole = false
			} else {
				parts = append(parts, part.Script)
			}
		}
		return parts, whole
	}
}

// checkStaying refuses the references of the nodes that stay, where the call cannot answer them.
func (s *section) checkStaying() error {
	later := walk.Reached(ends(s.exits, targetOf), func(name string) []string { return slices.Concat(s.after(name), s.under(name)) })
	earlier := walk.Reached(ends(s.entries, sourceOf), s.before)
	for _, node := range s.wf.Nodes() {
		if s.leaves(node.Name()) {
			continue
		}
		for _, t := range s.scriptsOf(node) {
			if err := s.checkStayingScript(t); err != nil {
				return err
			}
			at := slices.IndexFunc(t.names, func(name string) bool { return earlier[name] && !s.inside[name] })
			if at < 0 || !later[t.node] || !followsLinks().MatchString(t.value.Str()) {
				continue
			}
			if why := s.whyLinksBreak(); why != "" {
				return fmt.Errorf("%s asks for the matching item of %q, and n8n loses that link in a sub-workflow where %s", t, t.names[at], why)
			}
		}
	}
	return nil
}

func (s *section) checkStayingScript(t script) error {
	if t.computed {
		return fmt.Errorf("%s works out a node's name as it runs, and may mean one that moves", t)
	}
	if strings.Contains(t.value.Str(), "prevNode") && slices.Contains(ends(s.exits, targetOf), t.node) {
		return fmt.Errorf("%s reads $prevNode, which would be the call", t)
	}
	for _, name := range s.inOrder(s.inside) {
		refers := slices.Contains(t.names, name)
		switch {
		case s.shared[name]:
		case t.mayName(name):
			return fmt.Errorf("%s cannot be parsed, and may refer to %q", t, name)
		case refers && name != s.exit():
			return fmt.Errorf("%s refers to %q, whose items would stay inside the sub-workflow; include it, or end the section at %[2]q", t, name)
		case refers && (asksAboutNode().MatchString(t.value.Str()) || len(distinct(s.out[name], outputOf)) > 1):
			return fmt.Errorf("%s asks more of %q than the items that the call would return", t, name)
		}
	}
	return nil
}

// carry makes a text of the new workflow take from its inputs what it took from nodes that stay.
func (s *section) carry(t script, in *inputs) error {
	if err := s.checkMovingScript(t); err != nil {
		return err
	}
	if !slices.ContainsFunc(t.names, s.stays) {
		return nil
	}
	parts, _ := t.parsed()
	var changes []change
	for _, part := range parts {
		for _, use := range part.Uses() {
			c, err := s.carryUse(part, use, in)
			if err != nil {
				return fmt.Errorf("%s %w", t, err)
			}
			if c != nil {
				changes = append(changes, *c)
			}
		}
	}
	mark, source := t.source()
	slices.SortFunc(changes, func(a, b change) int { return cmp.Compare(b.start, a.start) })
	for _, c := range changes {
		source = source[:c.start] + c.text + source[c.end:]
	}
	t.value.Replace(jsontree.NewString(mark + source))
	mended := passage{value: t.value, lang: t.lang}
	mended.read()
	if at := slices.IndexFunc(mended.names, s.stays); at >= 0 {
		return fmt.Errorf("%s refers to %q in a way that cannot become an input; only $('Name').item.json, .first().json and .last().json can", t, mended.names[at])
	}
	if mended.unread != "" && t.unread == "" {
		return fmt.Errorf("%s has a reference that cannot be rewritten", t)
	}
	return nil
}

// stays reports whether the name is that of a node which the new workflow does not have.
func (s *section) stays(name string) bool { return s.exists(name) && !s.inside[name] }

func (s *section) checkMovingScript(t script) error {
	tied := tiedInScript()
	if t.lang == nodefacts.Python {
		tied = tiedInPython()
	}
	if word := tied.FindString(t.value.Str()); word != "" {
		return fmt.Errorf("%s uses %s, which means something else in a sub-workflow", t, word)
	}
	if t.computed {
		return fmt.Errorf("%s works out a node's name as it runs, and may mean one that stays", t)
	}
	for _, node := range s.wf.Nodes() {
		if s.stays(node.Name()) && t.mayName(node.Name()) {
			return fmt.Errorf("%s cannot be parsed, and may refer to %q", t, node.Name())
		}
	}
	return nil
}

// change puts a text in the place of a span.
type change struct {
	start, end int
	text       string
}

// carryUse rewrites $('Name').item.json.field and its kin. It returns nil for any other use.
func (s *section) carryUse(part *js.Script, use js.Use, in *inputs) (*change, error) {
	if use.Name != "$" || len(use.Steps) == 0 || use.Steps[0].Call == nil || len(use.Steps[0].Call.ArgumentList) != 1 {
		return nil, nil
	}
	source, _ := js.StringValue(use.Steps[0].Call.ArgumentList[0])
	choice, rest := chosenItem(use.Steps[1:])
	if !s.stays(source) || choice == "" {
		return nil, nil
	}
	// The call works out all inputs before the section starts, whether or not a node comes to need them.
	switch {
	case !s.alwaysRunsBefore(source):
		return nil, fmt.Errorf("refers to %q, which does not run before the section on every path", source)
	case use.Assigned:
		return nil, fmt.Errorf("changes an item of %q", source)
	case use.Caught && choice == "item":
		return nil, fmt.Errorf("allows for %q to have no matching item, which an input cannot", source)
	}
	last, field := rest[0], ""
	if name := fieldAfter(rest[1:]); name != "" {
		last, field = rest[1], name
	}
	name := in.add(source, choice, field)
	start, end := part.Span(last.Expression)
	if choice == "last()" {
		choice = "first()" // all items have the same value
	}
	return &change{start, end, fmt.Sprintf("$('%s').%s.json.%s", in.trigger, choice, name)}, nil
}

// chosenItem reads .item.json, .first().json or .last().json. It returns the choice, and the steps from json on.
func chosenItem(steps []js.Step) (choice string, rest []js.Step) {
	switch {
	case len(steps) >= 2 && steps[0].Name == "item":
		choice, rest = "item", steps[1:]
	case len(steps) >= 3 && (steps[0].Name == "first" || steps[0].Name == "last") && steps[1].Call != nil && len(steps[1].Call.ArgumentList) == 0:
		choice, rest = steps[0].Name+"()", steps[2:]
	}
	if choice == "" || rest[0].Name != "json" {
		return "", nil
	}
	return choice, rest
}

// fieldAfter is the field that the steps after an item's json take, or "" if they work on the whole of it.
func fieldAfter(steps []js.Step) string {
	if len(steps) == 0 || len(steps) > 1 && steps[1].Call != nil {
		return ""
	}
	return steps[0].Name
}
