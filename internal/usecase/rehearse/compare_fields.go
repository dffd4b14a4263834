package rehearse

import (
	"cmp"
	"slices"
	"strings"

	"github.com/dop251/goja/ast"

	"github.com/sluice-mcp/sluice/internal/analysis/itemshape"
	"github.com/sluice-mcp/sluice/internal/base/js"
	"github.com/sluice-mcp/sluice/internal/model/nodefacts"
)

// Two fields that logic works out may be equal in all scenarios, as a price is before and after a rare rebate.
// So it counts which of them a later node reads, as it does with two variables in one script.

// readField is the name of a field, with a node that may read it.
type readField struct{ reader, name string }

// noteWorkedOut adds those fields to the side's wording. A copy of such a field is one too.
func (s *side) noteWorkedOut() {
	for count := -1; count != len(s.wording.workedOut); {
		count = len(s.wording.workedOut)
		for _, p := range s.known {
			for _, n := range p.nodes {
				if n.how == nodefacts.Computes && !n.Disabled() {
					s.noteWorkedOutBy(p, n)
				}
			}
		}
	}
}

func (s *side) noteWorkedOutBy(p *plan, maker *node) {
	key := s.keyOf(p, maker)
	var names []string
	for _, script := range cmp.Or(s.worded[key], maker).Scripts {
		names = appendNew(names, fieldsWorkedOut(script, s.wordingOf(key)))
	}
	if len(names) == 0 {
		return
	}
	follows := maker.reach()
	for reader, n := range s.nodes {
		// Fields go to and from sub-workflows, which no link shows.
		if n == maker || !follows[n.Node] && p.byName[n.Name()] == n {
			continue
		}
		for _, name := range names {
			s.wording.workedOut[readField{s.wording.nameOf(reader), name}] = true
		}
	}
}

// wordingOf is the side's wording for the scripts of one node.
func (s *side) wordingOf(key string) wording {
	w := s.wording
	w.reader = w.nameOf(key)
	return w
}

// fieldsWorkedOut names all fields that a script sets, if any piece of it may mislead.
func fieldsWorkedOut(script itemshape.Script, w wording) (names []string) {
	speller := newSpeller(script, w)
	if !slices.ContainsFunc(script.Statements, func(statement ast.Statement) bool { return speller.of(statement).mayMislead() }) {
		return nil
	}
	if name := script.Owner.Get("name").Str(); name != "" && script.Template != "" {
		names = append(names, name[strings.LastIndex(name, ".")+1:])
	}
	script.Walk(func(part ast.Node) bool {
		if name := fieldSet(part); name != "" && name != "json" {
			names = append(names, name)
		}
		return true
	})
	return names
}

// fieldSet is the name of the field to which a piece of code gives a value, or "".
func fieldSet(part ast.Node) (name string) {
	switch n := part.(type) {
	case *ast.PropertyShort:
		name = n.Name.Name.String()
	case *ast.PropertyKeyed:
		name, _ = js.StringValue(n.Key)
	case *ast.AssignExpression:
		switch field := n.Left.(type) {
		case *ast.DotExpression:
			name = field.Identifier.Name.String()
		case *ast.BracketExpression:
			name, _ = js.StringValue(field.Member)
		}
	}
	return name
}
