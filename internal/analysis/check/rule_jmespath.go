package check

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/dop251/goja/ast"
	"github.com/jmespath/go-jmespath"

	"github.com/sluice-mcp/sluice/internal/base/lazy"
	"github.com/sluice-mcp/sluice/internal/base/suggest"
)

var jmesPath = &Rule{
	Code: "jmespath", Severity: Error, Area: Expressions,
	Doc: "`$jmespath(data, query)` takes an object or a list first, and then a query in JMESPath. There, text stands in single quotes and a number or boolean in backticks. " +
		"A word that is bare or in double quotes is the name of a field, so a comparison with it finds nothing; that is a warning.",
	script: func(p *pass, n *node, s script) {
		s.eachCall([]string{"$jmespath", "$jmesPath"}, func(_ string, _ ast.Expression, arguments []ast.Expression) {
			fault, advice, certain := judgeJMESPathCall(s, arguments)
			if fault == "" {
				return
			}
			if f := p.reportOnce(n, s.text, "%s", fault); f != nil {
				f.warnIf(!certain || !n.inUse()).advise("%s", advice)
			}
		})
	},
}

// maxQuery bounds the depth to which the parser recurses.
const maxQuery = 4000

var jmesPathFunctions = strings.Fields(`abs avg ceil contains ends_with floor join keys length map max max_by merge min min_by not_null
	reverse sort sort_by starts_with sum to_array to_number to_string type values`)

var (
	jmesPathLiteral  = lazy.Regexp("'[^']*'|`[^`]*`|\"[^\"]*\"")
	jmesPathCall     = lazy.Regexp(`(\w+)\s*\(`)
	comparedWithName = lazy.Regexp(`[=!]=\s*("|(true|false)\b)`)
	firstOfEachItem  = lazy.Regexp(`^\s*\[(?:\*?\]\.|\d+\]\.|\?\s*)(\w+)\s*(\(?)`)
)

func judgeJMESPathCall(s script, arguments []ast.Expression) (fault, advice string, certain bool) {
	const form = "Write it like $jmespath($json, 'orders[*].id')."
	if _, isText := stringAt(arguments, 0); isText || len(arguments) > 0 && strings.HasPrefix(s.Text(arguments[0]), "JSON.stringify(") {
		return "$jmespath() is given text where it takes the data.", form, true
	}
	if len(arguments) < 2 {
		return "$jmespath() is given no query.", form, len(arguments) == 0 || !strings.Contains(s.Text(arguments[0]), "...")
	}
	query, fixed := stringAt(arguments, 1)
	if !fixed || len(query) > maxQuery {
		return "", "", false
	}
	first := firstOfEachItem().FindStringSubmatch(query)
	if first != nil && first[2] == "" && strings.HasSuffix(s.Text(arguments[0]), ".all()") && !scriptObjects()["item"].members.has(first[1]) {
		return fmt.Sprintf("The query reads %s from items, whose fields lie under json.", quote(first[1])), "Write json." + first[1] + ".", false
	}
	return judgeJMESPath(query)
}

func judgeJMESPath(query string) (fault, advice string, certain bool) {
	// n8n's library takes more inside quotes and backticks than the standard does, so their content is left out.
	bare := jmesPathLiteral().ReplaceAllStringFunc(query, func(literal string) string { return literal[:1] + "0" + literal[:1] })
	switch {
	case strings.Contains(query, `\`):
		return "n8n refuses a JMESPath query that holds a backslash.", "Use another kind of quotes around the value.", true
	case strings.Contains(bare, "$"):
		return fmt.Sprintf("%s is not JMESPath, which has no $.", quote(query)), "Start at a field's name, and filter as in orders[?status=='open'].", true
	case !parsesAsJMESPath(bare):
		return fmt.Sprintf("%s is not valid JMESPath.", quote(query)),
			"Compare with ==, and put text in single quotes, a number in backticks, and a name with a dash or a space in double quotes.", true
	}
	for _, call := range jmesPathCall().FindAllStringSubmatch(bare, -1) {
		if !slices.Contains(jmesPathFunctions, call[1]) {
			return fmt.Sprintf("JMESPath has no function %s.", quote(call[1])), suggest.DidYouMean(call[1], jmesPathFunctions), true
		}
	}
	if comparedWithName().MatchString(bare) {
		return fmt.Sprintf("The query %s compares with a field, not with a value.", quote(query)), "Put text in single quotes, and true or false in backticks.", false
	}
	return "", "", false
}

func parsesAsJMESPath(bare string) bool {
	// Outside quotes the language has only ASCII, and the parser's table of letters ends there.
	if strings.ContainsFunc(bare, func(r rune) bool { return r > unicode.MaxASCII }) {
		return false
	}
	_, err := jmespath.Compile(bare)
	return err == nil
}
