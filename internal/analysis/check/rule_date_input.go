package check

import (
	"github.com/dop251/goja/ast"

	"github.com/sluice-mcp/sluice/internal/analysis/itemshape"
	"github.com/sluice-mcp/sluice/internal/base/js"
	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/base/lazy"
)

var dateInput = &Rule{
	Code: "date-input", Severity: Error, Area: Expressions,
	Doc: "Each of Luxon's functions reads one form: `fromISO` text such as 2026-01-31T10:00, `fromMillis` and `fromSeconds` a number, " +
		"and `fromJSDate` a JavaScript date. With another, it fails or gives \"Invalid DateTime\".",
	node: eachScript(func(p *pass, n *node, s *flowScript) {
		s.eachSiteCall(func(site itemshape.Site, method string, call *ast.CallExpression) {
			if owner, _, _ := itemshape.Member(call.Callee); len(call.ArgumentList) == 0 || !isName(owner, "DateTime") {
				return
			}
			given := call.ArgumentList[0]
			value := s.types.Of(given)
			fault, advice := judgeDateInput(method, given, value)
			if fault == "" || !isKnown(value) {
				return
			}
			if f := p.reportSite(n, s, site, value, "%s cannot read %s, which is %s.", method, s.spell(given), fault); f != nil {
				// A number such as 20260131 is a date in ISO's short form.
				f.warnIf(method == "fromISO" && value.Is(jsontree.Number)).advise("%s", advice)
			}
		})
	}),
}

func isName(e ast.Expression, name string) bool {
	id, ok := e.(*ast.Identifier)
	return ok && id.Name.String() == name
}

func judgeDateInput(method string, given ast.Expression, value *itemshape.Shape) (fault, advice string) {
	takesNumber := method == "fromMillis" || method == "fromSeconds"
	switch {
	case takesNumber && value.Is(jsontree.String):
		return "a string", "Wrap it in Number(…)."
	case method == "fromJSDate" && value.Is(jsontree.String):
		return "a string", "Use DateTime.fromISO(…)."
	case method == "fromISO" && value.IsA(itemshape.NativeDate):
		return "a JavaScript date", "Use DateTime.fromJSDate(…)."
	case (method == "fromISO" || method == "fromJSDate") && value.Is(jsontree.Number):
		return "a number", "Use DateTime.fromMillis(…) or DateTime.fromSeconds(…)."
	case method == "fromISO" && notISO().MatchString(spellingOf(given)):
		return "not in the ISO format", "Use DateTime.fromFormat(…) with its format."
	}
	return "", ""
}

// notISO matches a date, or the format of one, that has a space or a slash, or the day or the month first.
var notISO = lazy.Regexp(`^[^[]*[ /]|^(\d\d?|dd?|MM?)[-.]`)

// spellingOf returns fixed text, or the fixed format in which a call writes a date. It is "" for anything else.
func spellingOf(e ast.Expression) string {
	if text, fixed := js.StringValue(e); fixed {
		return text
	}
	return formatOf(e)
}

// formatOf returns the fixed format of a call that writes a date, or "".
func formatOf(e ast.Expression) string {
	call, ok := js.Unwrap(e).(*ast.CallExpression)
	if !ok || calledMethod(call) != "toFormat" && calledMethod(call) != "format" {
		return ""
	}
	format, _ := stringAt(call.ArgumentList, 0)
	return format
}
