package check

import (
	"maps"
	"slices"
	"strings"

	"github.com/dop251/goja/ast"

	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/base/lazy"
	"github.com/sluice-mcp/sluice/internal/base/suggest"
)

var sqlPlaceholder = &Rule{
	Code: "sql-placeholder", Severity: Error, Area: Nodes,
	Doc: "Postgres, MySQL and Microsoft SQL take `$1`, `$2` and so on, outside quotes, and their values from the option `queryReplacement`. " +
		"The query fails if a placeholder has no value or is written in another style. " +
		"Too few expressions are a warning, as one may give a list, or text that n8n splits at its commas. So is free text that is given outside a list.",
	node: eachScript(func(p *pass, n *node, s *flowScript) {
		if s.text.param.Name == "queryReplacement" && takesNumberedValues(n) && splitsValues(n) && s.givesProse(s.Expression()) {
			if f := p.reportOnce(n, s.text, "%s is free text, which n8n splits into several values at each comma.", s.spell(s.Expression())); f != nil {
				f.warnIf(true).advise("Write all values as one list, as in {{ [$json.a, $json.b] }}.")
			}
		}
	}),
	text: func(p *pass, n *node, t *text) {
		if t.param.Name != "query" || t.template != nil && t.template.Single || !takesNumberedValues(n) {
			return
		}
		sql := strings.Join(t.fixedParts(), " ")
		s := readStatement(sql)
		values := queryValuesOf(n)
		switch {
		case definesRoutine().MatchString(sql):
		case s.highest > values.count && !values.open:
			p.report(n, t.path, "The query has the placeholder $%d, but is given %s.", s.highest, suggest.CountOrNo(values.count, "value")).
				warnIf(!values.exact || !n.inUse()).advise("Give options.queryReplacement one for each, as in {{ [$json.a, $json.b] }}.")
		case values.count == 0:
		case s.used[0]:
			p.report(n, t.path, "The query has the placeholder $0.").advise("Placeholders count from $1.")
		case s.foreign != "" && len(s.used) == 0:
			// The database has variables of its own, and the node names the values of Microsoft SQL @p1, @p2 and so on.
			if !strings.HasPrefix(s.foreign, "@p1") {
				p.report(n, t.path, "The query has the placeholder %s, which this node does not fill in.", quote(s.foreign)).
					warnIf(s.foreign[0] == '@' || !n.inUse()).advise("Write $1, $2 and so on.")
			}
		case s.unordered && n.isBuiltIn("mySql") && n.config.Version >= 2.5 && !strings.Contains(sql, ":name"):
			// extractValuesFromMatches in the node's helpers sorts the values by number, but not their places.
			p.report(n, t.path, "The placeholders are not in rising order, and the node fills them in as if they were.").
				warnIf(true).advise("Number them as they stand, and repeat a value that is used twice.")
		default:
			p.checkQuotedPlaceholders(n, t, s, values)
		}
		if values.dropped != "" {
			p.report(n, queryValuesPath, "n8n drops the text %s, which stands outside {{ }} in the query's values.", quote(values.dropped)).
				warnIf(true).advise("Write all values as one list, as in {{ ['%%' + $json.name + '%%', 'open'] }}.")
		}
	},
}

var (
	queryValuesPath = jsontree.Keys("parameters", "options", "queryReplacement")
	// definesRoutine matches SQL in which $1 is the database's own.
	definesRoutine = lazy.Regexp(`(?i)\bprepare\s+\w+|\bcreate\s+(or\s+replace\s+)?(function|procedure)\b`)
	// listName matches the name of a field that probably holds all the values.
	listName = lazy.Regexp(`(?i)param|value|arg|replacement|bind|list|row|data`)
)

func takesNumberedValues(n *node) bool {
	return n.isBuiltIn("postgres", "mySql") && n.config.Version >= 2 || n.isBuiltIn("microsoftSql") && n.config.Version >= 1.1
}

// splitsValues reports whether the node looks for commas after it has filled the expressions in, which Postgres does from 2.5 on.
func splitsValues(n *node) bool { return !n.isBuiltIn("postgres") || n.config.Version >= 2.5 }

// queryValues is what can be told of the values for a query's placeholders.
type queryValues struct {
	// count is exact, or else what there is if each expression gives one value. open is set if one may well give more.
	count       int
	exact, open bool
	// dropped is text that n8n leaves out of them.
	dropped string
}

func queryValuesOf(n *node) queryValues {
	i := slices.IndexFunc(n.texts, func(t *text) bool { return t.param.Name == "queryReplacement" })
	if given := n.JSON().Find(queryValuesPath); i < 0 || !given.Is(jsontree.String) {
		// The values may be in the wrong place, or in another form, which other rules report.
		misplaced := slices.ContainsFunc(n.strays(), func(s stray) bool { return s.home != nil && slices.Equal(s.home.path, queryValuesPath) })
		return queryValues{exact: true, open: misplaced || !saysNothing(given) || n.Parameters().Get("options").Is(jsontree.String)}
	}
	t := n.texts[i]
	fixed := t.fixedParts()
	values := queryValues{count: strings.Count(strings.Join(fixed, ""), ",") + 1, exact: len(fixed) == 1}
	if values.exact {
		return values
	}
	// From 2.5 on, Postgres reads only the expressions (executeQuery.operation in n8n-nodes-base).
	if n.isBuiltIn("postgres") && n.config.Version >= 2.5 {
		values.count = len(t.template.Parts)
		values.dropped = strings.Trim(strings.Join(fixed, ""), ", \t\r\n'\"[]=")
	}
	if len(t.template.Parts) > 1 {
		return values
	}
	only := t.template.Parts[0]
	if only.Script == nil {
		return queryValues{count: values.count, open: true}
	}
	if list, ok := only.Script.Expression().(*ast.ArrayLiteral); ok {
		values.count = len(list.Value)
		values.exact = t.template.Single
		values.open = strings.Contains(only.Source, "...")
		return values
	}
	if t.template.Single {
		_, members := soleRead(t)
		values.open = members == nil || listName().MatchString(members[len(members)-1])
	}
	return values
}

func (p *pass) checkQuotedPlaceholders(n *node, t *text, s statement, values queryValues) {
	if n.config.Value("options", "treatQueryParametersInSingleQuotesAsText").True() {
		return
	}
	for _, number := range slices.Sorted(maps.Keys(s.quoted)) {
		if number >= 1 && number <= values.count && !s.used[number] {
			// It is no error, as a number survives the second pair of quotes that Postgres adds to text.
			p.report(n, t.path, "The placeholder $%d stands inside the quotes of %s.", number, quote(s.quoted[number])).warnIf(true).
				advise("n8n quotes a value by itself. Write $%d alone, and join it to other text in SQL, as in CONCAT('%%', $%[1]d).", number)
			return
		}
	}
	if len(s.used) == 0 && len(s.quoted) == 0 && t.template == nil {
		p.report(n, queryValuesPath, "The query is given values, but has no placeholder for them.").warnIf(true).advise("Write $1, $2 and so on.")
	}
}
