package check

import (
	"strings"

	"github.com/sluice-mcp/sluice/internal/base/js"
	"github.com/sluice-mcp/sluice/internal/base/lazy"
	"github.com/sluice-mcp/sluice/internal/model/catalog"
)

var invalidPattern = &Rule{
	Code: "invalid-pattern", Severity: Warning, Area: Nodes,
	Doc: "The operations `regex` and `notRegex` take a JavaScript regular expression, bare or as `/pattern/flags`. " +
		"The node fails on one that JavaScript cannot read, such as the wildcard `*.pdf` or a leading `(?i)`.",
	param: func(p *pass, n *node, param *catalog.Param) {
		for path, condition := range conditionsOf(param) {
			right := condition.Get("rightValue")
			operation := condition.Get("operator", "operation").Str()
			if operation != "regex" && operation != "notRegex" || !isFixed(right) {
				continue
			}
			pattern := right.Str()
			if literal := patternLiteral().FindStringSubmatch(pattern); literal != nil {
				pattern = literal[1]
			}
			if _, err := js.CompileRegexp(pattern); err != nil || strings.HasPrefix(pattern, "(?i)") {
				p.report(n, path.Key("rightValue"), "%s is not a regular expression of JavaScript.", show(right)).
					advise(`Write it like /\.pdf$/i.`)
			}
		}
	},
}

var patternLiteral = lazy.Regexp(`^/(.*)/[gimusy]*$`)
