package check

import (
	"strings"
	"unicode"

	"github.com/sluice-mcp/sluice/internal/analysis/itemshape"
	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/model/nodefacts"
)

var assignmentType = &Rule{
	Code: "assignment-type", Severity: Error, Area: Expressions,
	Doc: "Edit Fields converts each value to the type of its field, and fails where it cannot: " +
		"a list is no object, an object is no list or number, and a number with a word beside it is no number.",
	node: eachScript(func(p *pass, n *node, s *flowScript) {
		if s.text.param.Type != "assignmentCollection" || s.key() != "value" || truthy(n.config.Value("options", "ignoreConversionErrors")) {
			return
		}
		field := s.holder(n)
		kind := nodefacts.KindOfType(field.Get("type").Str())
		if kind == jsontree.Missing || s.text.hasWrongMember || kind == jsontree.String {
			return
		}
		if !s.isWhole() {
			if kind == jsontree.Number && strings.ContainsFunc(strings.Join(s.text.fixedParts(), ""), isNoPartOfNumber) {
				if f := p.reportOnce(n, s.text, "The field %s takes a number, but has text around its expression.", show(field.Get("name"))); f != nil {
					f.warnIf(!n.inUse()).advise("Remove the text, or make the field a string.")
				}
			}
			return
		}
		if value := s.types.Result(); isKnown(value) && value.IsData() && !mayConvert(value, kind) {
			p.report(n, s.text.path, "%s is %s, but the field %s takes %s.", s.spell(s.Expression()), describe(value), show(field.Get("name")), kind).
				warnIf(value.KindCertainty() != itemshape.Closed || !n.inUse()).advise("Change the field's type, or the value.")
		}
	}),
}

func isNoPartOfNumber(r rune) bool {
	return !unicode.IsSpace(r) && !strings.ContainsRune("0123456789.+-eEx", r)
}
