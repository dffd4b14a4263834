package check

import (
	"strings"

	"github.com/dop251/goja/ast"

	"github.com/sluice-mcp/sluice/internal/base/lazy"
	"github.com/sluice-mcp/sluice/internal/transform/edit"
)

var dateFormat = &Rule{
	Code: "date-format", Severity: Error, Area: Expressions,
	Doc: "n8n formats and parses dates with Luxon, whose tokens differ from Moment's: `yyyy` is the year, `MM` the month, `dd` the day and `mm` the minute, " +
		"and other letters need single quotes. It writes an unknown token as it is, without any error. A format that gives a date, but hardly the one that was meant, is a warning.",
	text: func(p *pass, n *node, t *text) {
		// Version 1 of Date & Time uses Moment.
		if (t.param.Name == "customFormat" || t.param.Name == "fromFormat") && t.isPlain() && n.isBuiltIn("dateTime") && n.config.Version >= 2 {
			p.checkDateFormat(n, t, t.value, func(mended string) edit.Operation { return t.rewrite(n, mended) })
		}
	},
	script: func(p *pass, n *node, s script) {
		s.eachCall([]string{"toFormat", "fromFormat", "format", "toDateTime"}, func(name string, receiver ast.Expression, arguments []ast.Expression) {
			position := 0
			if name == "fromFormat" {
				position = 1
			}
			format, fixed := stringAt(arguments, position)
			if fixed && receiver != nil && takesDateFormat(s, name, s.Text(receiver), format) {
				p.checkDateFormat(n, s.text, format, func(mended string) edit.Operation { return s.replaceString(n, arguments[position], mended) })
			}
		})
		s.eachCall([]string{"toLocaleString", "toLocaleDateString", "toString", "toISO", "toISOString", "fromISO"}, func(name string, _ ast.Expression, arguments []ast.Expression) {
			format, _ := stringAt(arguments, max(len(arguments)-1, 0))
			if format == "" || !looksLikeDateFormat().MatchString(format) {
				return
			}
			if f := p.reportOnce(n, s.text, "%s() takes no date format.", name); f != nil {
				f.warnIf(true).advise("Use toFormat() or DateTime.fromFormat().")
			}
		})
	},
}

var looksLikeDateFormat = lazy.Regexp(`yyyy|YYYY|MM\W?(dd|DD)|(dd|DD)\W?MM|(HH|hh):mm`)

var localeName = lazy.Regexp(`^[a-z]{2,3}(-[A-Z][A-Za-z]+)*$`)

func takesDateFormat(s script, method, receiver, format string) bool {
	switch {
	case strings.Contains(receiver, "Duration") || strings.Contains(receiver, ".diff"):
		return false // a duration has tokens of its own
	case method == "toFormat" || method == "fromFormat":
		return true
	case s.text.isCode:
		return false // only expressions have the other two, so in code they are some library's
	case method == "toDateTime":
		return format != "excel"
	}
	return !localeName().MatchString(format) || strings.HasPrefix(receiver, "$now") // a number's format() takes a locale
}

func (p *pass) checkDateFormat(n *node, t *text, format string, replace func(mended string) edit.Operation) {
	fault := judgeDateFormat(format)
	if fault == nil {
		return
	}
	f := p.reportOnce(n, t, "In the date format %s, %s.", quote(format), fault.reason)
	if f == nil {
		return
	}
	f.warnIf(!fault.garbled || !n.inUse())
	if fault.mended == "" {
		f.advise(`A format looks like "yyyy-MM-dd 'at' HH:mm".`)
		return
	}
	f.advise("Did you mean %s?", quote(fault.mended)).fix(Medium, replace(fault.mended))
}
