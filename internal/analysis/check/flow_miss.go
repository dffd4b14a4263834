package check

import (
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/sluice-mcp/sluice/internal/analysis/itemshape"
	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/base/suggest"
)

// miss is a field that a shape does not have.
type miss struct {
	// in is what lacks the field.
	in *itemshape.Shape
	// meant is the path from there to what was probably meant, or nil. Slip says that it differs only in spelling.
	meant jsontree.Path
	slip  bool
	// guess is set if meant leads into a webhook's body, of which nothing says that it has the field.
	guess bool
}

// findMiss looks at the last step of a path, if the steps before it are known to lead to something.
func findMiss(item *itemshape.Shape, path jsontree.Path) (m miss, found bool) {
	last := path[len(path)-1]
	m.in = item.At(path[:len(path)-1]...)
	if m.in == nil || m.in.Has(last.Key) || m.in.IsA(itemshape.Headers) && len(m.in.Fields) == 0 || m.in.Is(jsontree.Null) {
		return m, false
	}
	if !m.in.Is(jsontree.Object) {
		_, numeric := last.Position()
		return m, !numeric && last.Key != "length" && m.in.Certainty != itemshape.Open
	}
	nearest, near := suggest.Nearest(last.Key, m.in.Names())
	m.slip = near && isSlip(last.Key, nearest)
	if near {
		m.meant = jsontree.Keys(nearest)
	}
	if m.in.Certainty == itemshape.Open {
		// Short names are often alike, and services vary the case with their options.
		return m, m.slip && len(last.Key) > 4 && !strings.EqualFold(last.Key, nearest)
	}
	if holder := holderOf(m.in, last.Key, m.slip); holder != "" {
		m.meant = jsontree.Keys(holder, last.Key)
		m.slip = false
		m.guess = !m.in.At(jsontree.Step{Key: holder}).Has(last.Key)
	}
	return m, true
}

// isSlip reports whether two names are one keystroke apart, and not in a number, as those of two fields are.
func isSlip(a, b string) bool {
	notDigit := func(r rune) bool { return !unicode.IsDigit(r) }
	return suggest.Slips(a, b) <= 1 && slices.Equal(strings.FieldsFunc(a, notDigit), strings.FieldsFunc(b, notDigit))
}

// holderOf returns the one field that holds a field of this name, or may do so as a webhook's body does.
func holderOf(object *itemshape.Shape, name string, slip bool) string {
	holders := slices.DeleteFunc(slices.Clone(object.Fields), func(f itemshape.Field) bool { return !f.Shape.Has(name) })
	if len(holders) == 1 {
		return holders[0].Name
	}
	if !slip && object.Has("webhookUrl") && object.Has("body") {
		return "body"
	}
	return ""
}

// plain reports whether it is clear what was meant: a slip of the keys, or a field one level down.
func (m miss) plain() bool { return m.slip || len(m.meant) > 1 }

// confidence grades the fix that takes what was meant.
func (m miss) confidence() Confidence {
	if m.plain() && !m.guess && m.in.Certainty != itemshape.Open {
		return Medium
	}
	return Low
}

// reportMiss adds a finding about a field of the named node's items, or for "" of the input.
func (p *pass) reportMiss(n *node, at jsontree.Path, source string, field jsontree.Path, m miss) *Finding {
	before := field[:len(field)-1]
	f := p.report(n, at, "%s have no field %s.", itemsTitle(source), quote(field.String())).
		warnIf(m.in.Certainty != itemshape.Closed || !m.plain() || !n.reachable)
	switch {
	case !m.in.Is(jsontree.Object):
		return f.advise("%s is %s, not an object.", quote(before.String()), m.in.Kind)
	case source == "" && !m.slip && assigns(n, field.String()):
		return f.advise("A field cannot read another that the same node sets. Repeat its expression, or read it in the next node.")
	case m.meant != nil:
		return f.advise("Did you mean %s?", quote(slices.Concat(before, m.meant).String()))
	case len(m.in.Fields) == 0 && before.String() == "body":
		return f.advise("A webhook gets no body with GET. Read it from query, or set the webhook's httpMethod.")
	case len(m.in.Fields) == 0:
		return f.advise("There are no fields there. Read it from the node that has it, with $('Name').item.json.")
	default:
		return f.advise("The fields there are %s. For a field of an earlier node, use $('Name').item.json.", suggest.List(m.in.Names()))
	}
}

// assigns reports whether the node is an Edit Fields that sets a field from something else than a field of that name.
func assigns(n *node, name string) bool {
	fields := n.Parameters().Get("assignments", "assignments").Items()
	return slices.ContainsFunc(fields, func(field *jsontree.Value) bool {
		return field.Get("name").Str() == name && !strings.Contains(field.Get("value").Str(), name)
	})
}

// itemsTitle words the items of the named node, or for "" those of the input.
func itemsTitle(source string) string {
	if source == "" {
		return "The input items"
	}
	return "The items of " + strconv.Quote(source)
}

// followsItems reports whether what the node reads can be judged. With binary data kept among the fields, items look different.
func (p *pass) followsItems() bool {
	return !p.alone && !p.combinesFiles()
}

func (p *pass) combinesFiles() bool {
	return p.workflow.Settings().Get("binaryMode").Str() == "combined"
}
