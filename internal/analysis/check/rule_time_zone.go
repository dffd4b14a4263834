package check

import (
	"slices"
	"strings"
	"sync"
	"time"
	_ "time/tzdata" // The verdict must not hang on the zones that this machine has.
	"unicode"

	"github.com/dop251/goja/ast"

	"github.com/sluice-mcp/sluice/internal/analysis/itemshape"
	"github.com/sluice-mcp/sluice/internal/base/js"
	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/model/catalog"
)

var timeZone = &Rule{
	Code: "time-zone", Severity: Error, Area: Nodes,
	Doc: "With a time zone that does not exist, n8n cannot activate a schedule, and dates such as `$now` are invalid.",
	workflow: func(p *pass) {
		if path := jsontree.Keys("settings", "timezone"); p.workflow.JSON().Find(path).Str() != "DEFAULT" {
			checkTimeZone(p, nil, path, p.workflow.JSON().Find(path))
		}
	},
	param: func(p *pass, n *node, param *catalog.Param) {
		if strings.HasSuffix(param.Name, "imezone") && n.isBuiltIn("dateTime") {
			checkTimeZone(p, n, param.Path(), param.Given)
		}
	},
	node: eachScript(func(p *pass, n *node, s *flowScript) {
		s.eachSiteCall(func(site itemshape.Site, method string, call *ast.CallExpression) {
			name := zoneIn(method, call.ArgumentList)
			if name == "" || isZoneKeyword(name) || isTimeZone(name) {
				return
			}
			if f := p.reportOnce(n, s.text, "%s is not a time zone.", quote(name)); f != nil {
				f.warnIf(mayBeZone(name) || site.Caught || site.Conditional || !n.inUse()).advise(zoneAdvice)
			}
		})
	}),
}

const zoneAdvice = `Use a name such as "Europe/Berlin" or "America/New_York".`

// zoneIn returns the fixed name of the time zone that a call of Luxon or of a JavaScript date is given, or "".
func zoneIn(method string, arguments []ast.Expression) string {
	var key string
	switch method {
	case "setZone":
		name, _ := stringAt(arguments, 0)
		return name
	case "fromISO", "fromFormat", "fromSQL", "fromMillis", "fromSeconds", "fromJSDate", "fromObject":
		key = "zone"
	case "toLocaleString", "toLocaleDateString", "toLocaleTimeString":
		key = "timeZone"
	}
	if key == "" || len(arguments) == 0 {
		return ""
	}
	name, _ := js.StringValue(propertyOf(arguments[len(arguments)-1], key))
	return name
}

// isZoneKeyword reports whether Luxon takes the name for the zone at hand, or for an offset.
func isZoneKeyword(name string) bool {
	name = strings.ToLower(name)
	return slices.Contains([]string{"local", "system", "default"}, name) || strings.HasPrefix(name, "utc") || strings.ContainsAny(name[:1], "+-")
}

// realZones spares reading a zone's file again. It holds only names that exist, so it stays small.
var realZones sync.Map

func checkTimeZone(p *pass, n *node, path jsontree.Path, v *jsontree.Value) {
	name := v.Str()
	if name != "" && isFixed(v) && !isTimeZone(name) {
		p.report(n, path, "%s is not a time zone.", show(v)).warnIf(mayBeZone(name)).advise(zoneAdvice)
	}
}

// mayBeZone allows for the offsets and abbreviations that one of the two date libraries in n8n takes.
func mayBeZone(name string) bool { return len(name) <= len("PST") || strings.ContainsAny(name, "+-") }

func isTimeZone(name string) bool {
	if _, known := realZones.Load(name); known {
		return true
	}
	// JavaScript does not mind the case.
	previous := '/'
	capitalised := strings.Map(func(r rune) rune {
		first := !unicode.IsLetter(previous)
		previous = r
		if first {
			return unicode.ToUpper(r)
		}
		return unicode.ToLower(r)
	}, name)
	for _, spelling := range []string{name, capitalised, strings.ToUpper(name)} {
		if _, err := time.LoadLocation(spelling); err == nil {
			realZones.Store(strings.Clone(spelling), true) // a parsed string would keep its whole workflow in memory
			return true
		}
	}
	return false
}
