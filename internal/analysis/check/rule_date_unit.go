package check

import (
	"slices"
	"strings"

	"github.com/dop251/goja/ast"

	"github.com/sluice-mcp/sluice/internal/analysis/itemshape"
	"github.com/sluice-mcp/sluice/internal/base/js"
	"github.com/sluice-mcp/sluice/internal/base/suggest"
)

// dateUnits are Luxon's, which it also takes in the singular. shortUnits are those that n8n adds to plus(1, unit) and minus(1, unit).
var (
	dateUnits  = []string{"years", "quarters", "months", "weeks", "days", "hours", "minutes", "seconds", "milliseconds"}
	shortUnits = []string{"ms", "sec", "secs", "min", "mins", "hr", "hrs"}
)

var dateUnit = &Rule{
	Code: "date-unit", Severity: Error, Area: Expressions,
	Doc: "A date is moved by `plus({days: 1})`, or in an expression also by `plus(1, 'days')`, and rounded by `startOf('day')`. " +
		"Luxon fails on any other unit, and takes a bare number for milliseconds. `diff` fills in only the units that it is asked for.",
	node: eachScript(checkDifferences),
	script: func(p *pass, n *node, s script) {
		s.eachCall([]string{"plus", "minus", "startOf", "endOf"}, func(name string, receiver ast.Expression, arguments []ast.Expression) {
			if receiver == nil || len(arguments) == 0 || s.text.isCode && !startsAtLuxon(s.Text(receiver)) {
				return
			}
			if amount, ok := arguments[0].(*ast.NumberLiteral); ok && len(arguments) == 1 && len(amount.Literal) < len("1000") {
				if f := p.reportOnce(n, s.text, "%s(%s) moves a date by milliseconds.", name, amount.Literal); f != nil {
					f.warnIf(true).advise("Name the unit, as in %s({days: %s}).", name, amount.Literal)
				}
				return
			}
			fault, advice := judgeDateUnits(name, arguments, s.text.isCode)
			if fault == "" {
				return
			}
			if f := p.reportOnce(n, s.text, "%s() %s.", name, fault); f != nil {
				f.warnIf(!n.inUse()).advise("%s", advice)
			}
		})
	},
}

// checkDifferences finds a unit that is read from a difference of dates which was not asked to have it.
func checkDifferences(p *pass, n *node, s *flowScript) {
	for _, site := range s.analysis.Sites {
		left, unit, _ := itemshape.Member(site.Expression)
		call, isCall := left.(*ast.CallExpression)
		if !isCall || site.Called || !slices.Contains(dateUnits, unit) {
			continue
		}
		position, isDifference := map[string]int{"diffNow": 0, "diff": 1}[calledMethod(call)]
		asked, fixed := stringAt(call.ArgumentList, position)
		if len(call.ArgumentList) == position {
			asked = "milliseconds"
			fixed = true
		}
		if !isDifference || !fixed || pluralUnit(asked) == unit {
			continue
		}
		if f := p.reportOnce(n, s.text, "The difference is in %s, so its %s are always 0.", pluralUnit(asked), unit); f != nil {
			f.warnIf(true).advise("Ask for the unit, as in diff(other, '%s').", unit)
		}
	}
}

func pluralUnit(unit string) string { return strings.TrimSuffix(strings.ToLower(unit), "s") + "s" }

// startsAtLuxon reports whether a value in code is plainly Luxon's, and not that of a library with the same methods.
func startsAtLuxon(source string) bool {
	return strings.HasPrefix(source, "$now") || strings.HasPrefix(source, "$today") || strings.HasPrefix(source, "DateTime.")
}

func judgeDateUnits(method string, arguments []ast.Expression, inCode bool) (fault, advice string) {
	var units []string
	first, firstIsText := stringAt(arguments, 0)
	second, secondIsText := stringAt(arguments, 1)
	object, isObject := arguments[0].(*ast.ObjectLiteral)
	switch {
	case method == "startOf" || method == "endOf":
		if firstIsText {
			units = []string{first}
		}
	case firstIsText && (len(arguments) == 1 || !secondIsText):
		return "is given text where it takes an amount", "Write it like " + method + "({days: 1})."
	case secondIsText && inCode:
		return "ignores a second argument in code, and takes the first for milliseconds", "Write it like " + method + "({days: 1})."
	case secondIsText && !slices.Contains(shortUnits, second):
		units = []string{second}
	case isObject:
		for _, property := range object.Value {
			if keyed, ok := property.(*ast.PropertyKeyed); ok && !keyed.Computed {
				unit, _ := js.StringValue(keyed.Key)
				units = append(units, unit)
			}
		}
	}
	for _, unit := range units {
		if unit != "" && !slices.Contains(dateUnits, pluralUnit(unit)) {
			return "has no unit " + quote(unit), suggest.DidYouMean(unit, dateUnits) + " The units are " + strings.Join(dateUnits, ", ") + "."
		}
	}
	return "", ""
}
