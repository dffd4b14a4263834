package check

import (
	"cmp"
	"slices"
	"strings"

	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/base/suggest"
	"github.com/sluice-mcp/sluice/internal/model/catalog"
	"github.com/sluice-mcp/sluice/internal/transform/edit"
)

// operationSynonyms maps the words of older nodes and other tools, in lower case and without a leading "is".
var operationSynonyms = map[string]string{
	"equal": "equals", "equalto": "equals", "eq": "equals", "==": "equals", "===": "equals", "": "equals",
	"notequal": "notEquals", "notequalto": "notEquals", "ne": "notEquals", "neq": "notEquals", "!=": "notEquals", "!==": "notEquals",
	"larger": "gt", "greater": "gt", "greaterthan": "gt", ">": "gt", "largerequal": "gte", "greaterthanorequal": "gte", ">=": "gte",
	"smaller": "lt", "less": "lt", "lessthan": "lt", "<": "lt", "smallerequal": "lte", "lessthanorequal": "lte", "<=": "lte",
	"includes": "contains", "doesnotcontain": "notContains", "doesnotexist": "notExists", "matches": "regex", "matchesregex": "regex",
}

var filterOperator = &Rule{
	Code: "filter-operator", Severity: Error, Area: Nodes,
	Doc: "Each type of condition has its own operations. n8n takes any other for false, without a word, so every item leaves by the same output.",
	param: func(p *pass, n *node, param *catalog.Param) {
		for path, condition := range conditionsOf(param) {
			operator := condition.Get("operator")
			filterType := operator.Get("type")
			operation := operator.Get("operation")
			if !operator.Is(jsontree.Object) || operatorIsKnown(operator) || catalog.IsExpression(filterType) || catalog.IsExpression(operation) {
				continue
			}
			path = path.Key("operator")
			if !slices.Contains(catalog.FilterTypes, filterType.Str()) {
				p.report(n, path.Key("type"), "A condition's type is %s, which n8n does not have.", absentOr(filterType)).
					offerChoices(n, path.Key("type"), filterType.Str(), catalog.FilterTypes)
				continue
			}
			f := p.report(n, path.Key("operation"), "A condition's operation is %s, which the type %s does not have.", absentOr(operation), show(filterType))
			choices := catalog.FilterOperations(filterType.Str())
			word := strings.TrimPrefix(strings.ToLower(strings.ReplaceAll(operation.Text(), "_", "")), "is")
			word = cmp.Or(operationSynonyms[word], word)
			// A near miss is not good enough: gt and lt are one letter apart.
			if i := slices.IndexFunc(choices, func(c string) bool { return strings.EqualFold(c, word) }); i >= 0 && operation.Text() != "" {
				f.advise("Did you mean %q?", choices[i]).fix(Medium, edit.Set(n.name, path.Key("operation"), jsontree.NewString(choices[i])))
			} else {
				f.advise("%s", suggest.DidYouMean(word, choices))
			}
			f.advise("The choices are %s.", strings.Join(choices, ", "))
		}
	},
}
