package check

import (
	"slices"
	"strings"

	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/base/lazy"
	"github.com/sluice-mcp/sluice/internal/model/catalog"
)

var constantCondition = &Rule{
	Code: "constant-condition", Severity: Warning, Area: Nodes,
	Doc: "Conditions that no item can meet, or that every item meets, send all items the same way: one value that must equal two things at once, " +
		"a field's name where its value belongs, a space after an expression, or a Switch rule whose items an earlier rule has taken.",
	param: func(p *pass, n *node, param *catalog.Param) {
		if param.Type != "filter" {
			return
		}
		p.checkCombination(n, param)
		for path, condition := range conditionsOf(param) {
			p.checkOneCondition(n, path, condition, param.Value.Get("options", "caseSensitive").True())
		}
	},
	node: func(p *pass, n *node) {
		if n.isBuiltIn("switch") && !truthy(n.config.Value("options", "allMatchingOutputs")) {
			p.checkRuleOrder(n)
		}
	},
}

func (p *pass) checkCombination(n *node, param *catalog.Param) {
	if param.Value.Get("conditions").Len() < 2 {
		return
	}
	comparisons, _ := comparisonsOf(param.Value)
	for _, c := range comparisons {
		group := about(c.subject, comparisons)
		_, value, _ := strings.Cut(c.subject, " =")
		switch param.Value.Get("combinator").Str() {
		case "and":
			if !someValue(group, func(v operand) bool { return allHold(group, v) }) {
				p.report(n, param.Path(), "The conditions on %s cannot all hold at once.", quote(value)).advise(`Did you mean the combinator "or"?`)
				return
			}
		case "or":
			if !someValue(group, func(v operand) bool { return !anyHolds(group, v) }) {
				p.report(n, param.Path(), "One of the conditions on %s always holds.", quote(value)).advise(`Did you mean the combinator "and"?`)
				return
			}
		}
	}
}

func (p *pass) checkOneCondition(n *node, path jsontree.Path, condition *jsontree.Value, mindsCase bool) {
	left, right := condition.Get("leftValue"), condition.Get("rightValue")
	kind := condition.Get("operator", "type").Str()
	operation := condition.Get("operator", "operation").Str()
	if left.Str() == "" || !operatorIsKnown(condition.Get("operator")) {
		return
	}
	compares := catalog.FilterRightType(kind, operation) != ""
	source := strings.TrimRight(left.Str(), "} ")
	switch {
	case isFixed(left) && kind == "string" && (!compares || isFixed(right)):
		p.report(n, path.Key("leftValue"), "The condition tests the fixed text %s, so every item goes the same way.", show(left)).
			advise("Read a field with an expression, as in \"={{ $json.status }}\".")
	case kind == "string" && spoilsComparison(left, operation, right):
		p.report(n, path.Key("leftValue"), "The text outside {{ }} in %s is part of the value, so every item goes the same way.", show(left)).advise("Remove it.")
	case !compares || !catalog.IsComputed(left):
	case kind == "string" && !strings.HasSuffix(strings.ToLower(operation), "regex") && isFixed(right) && decorated().MatchString(right.Str()):
		p.report(n, path.Key("rightValue"), "%s is compared as it is written, with its quotes, slashes or stars.", show(right)).
			advise("Write the bare text, or choose the operation regex.")
	case left.Str() == right.Str():
		p.report(n, path, "The condition compares %s with itself.", show(left)).advise("Name the other node, as in $('Name').item.json.")
	case !mindsCase || !isFixed(right) || kind != "string" || strings.HasSuffix(strings.ToLower(operation), "regex"):
	case strings.HasSuffix(source, ".toLowerCase()") && right.Str() != strings.ToLower(right.Str()),
		strings.HasSuffix(source, ".toUpperCase()") && right.Str() != strings.ToUpper(right.Str()):
		p.report(n, path.Key("rightValue"), "The left value is changed to one case, so it never matches %s.", show(right)).advise("Write the right value in that case too.")
	}
}

// decorated matches text in quotes, a regular expression, and text with a wildcard at one end.
var decorated = lazy.Regexp(`^('[^']+'|"[^"]+"|/\^.*/i?|/.+/i|\*[@.]\w.*)$`)

// spoilsComparison reports whether fixed text around an expression, such as a space after it, decides a condition alone.
func spoilsComparison(left *jsontree.Value, operation string, right *jsontree.Value) bool {
	source := strings.TrimPrefix(left.Str(), "=")
	end := strings.LastIndex(source, "}}")
	if !catalog.IsComputed(left) || end < 0 || strings.HasPrefix(source, "=") { // a second "=" has a rule of its own
		return false
	}
	before, _, _ := strings.Cut(source, "{{")
	after := source[end+len("}}"):]
	switch operation {
	case "empty", "notEmpty", "exists", "notExists":
		return before+after != ""
	case "equals", "notEquals":
		wanted := strings.ToLower(right.Str())
		return isFixed(right) && (!strings.HasPrefix(wanted, strings.ToLower(before)) || !strings.HasSuffix(wanted, strings.ToLower(after)))
	}
	return false
}

// checkRuleOrder finds a Switch's rule for which the rules before it leave no value.
func (p *pass) checkRuleOrder(n *node) {
	rules := n.config.Value("rules", "values").Items()
	var earlier []comparison
	for i, rule := range rules[:min(len(rules), maxComparisons)] {
		own, all := comparisonsOf(rule.Get("conditions"))
		if !all || len(own) != 1 {
			continue
		}
		taken := about(own[0].subject, earlier)
		isLeft := func(v operand) bool { return own[0].holdsFor(v) && !anyHolds(taken, v) }
		if !someValue(slices.Concat(own, taken), isLeft) {
			p.report(n, jsontree.Keys("parameters", "rules", "values").Index(i), "No item reaches output %d, as an earlier rule takes all that its rule matches.", i).
				advise("Put the narrower rule first, or set options.allMatchingOutputs.")
			return
		}
		earlier = append(earlier, own[0])
	}
}
