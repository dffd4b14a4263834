package check

import (
	"slices"
	"strings"

	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/model/catalog"
	"github.com/sluice-mcp/sluice/internal/transform/edit"
)

var locatorKeys = []string{"__rl", "__regex", "mode", "value", "cachedResultName", "cachedResultUrl"}

var resourceLocator = &Rule{
	Code: "resource-locator", Severity: Error, Area: Nodes,
	Doc: "A resource is named as `{\"__rl\": true, \"mode\": …, \"value\": …}`, and n8n refuses to publish a value that does not fit its mode. " +
		"Most nodes also take plain text. An unknown mode is a warning where the node copes with it and only the editor does not.",
	param: func(p *pass, n *node, param *catalog.Param) {
		v := param.Value
		if !isLocator(param.Property) || saysNothing(v) || isMissing(param) && !locatorLacksValue(v) {
			return
		}
		path := param.Path()
		value := v.Get("value")
		mode := slices.IndexFunc(param.Modes, func(m catalog.Mode) bool { return m.Name == v.Get("mode").Str() })
		switch {
		case !v.Is(jsontree.Object):
			// These nodes take the locator apart themselves.
			fails := v.Is(jsontree.Array) || param.Type != "resourceLocator" || n.isBuiltIn("googleSheets", "lmChatOpenAi", "lmChatAnthropic")
			if fails {
				f := p.report(n, path, "%q must be a resource locator, but is %s.", param.Name, v.Kind()).advise("%s", formAdvice(param))
				setLocator(n, f, param, v)
			}
		case locatorLacksValue(v):
			f := p.report(n, path, "The resource locator %q has no \"value\".", param.Name).advise("%s", formAdvice(param))
			if key := soleStranger(v, locatorKeys...); key != "" {
				f.fix(Medium, moveValue(n, path.Key(key), path.Key("value"), v.Get(key))...)
			}
		case value.Kind() >= jsontree.Array:
			p.report(n, path.Key("value"), "The value of %q must be a string, but is %s.", param.Name, value.Kind()).advise("%s", formAdvice(param))
		case mode >= 0 && isFixed(value) && !param.Modes[mode].Accepts(value.Text()):
			if n8nChecks(n, param) || !saysNothing(value) {
				f := p.report(n, path.Key("value"), "The value of %q does not have the form of the mode %q.", param.Name, param.Modes[mode].Name).
					warnIf(!n8nChecks(n, param)).advise("Correct the value, or choose the mode that fits it: %s.", strings.Join(modeNames(param), ", "))
				if strings.Contains(value.Str(), "://") {
					setLocator(n, f, param, value)
				}
			}
		case saysNothing(value):
		case !v.Has("mode") && param.Type == "resourceLocator":
			setLocator(n, p.report(n, path, "The resource locator %q has no \"mode\".", param.Name).advise("%s", formAdvice(param)), param, value)
		case mode < 0 && len(param.Modes) > 0:
			p.report(n, path.Key("mode"), "%s is not a mode of %q.", absentOr(v.Get("mode")), param.Name).
				warnIf(!strings.Contains(value.Str(), "://")).offerChoices(n, path.Key("mode"), v.Get("mode").Str(), modeNames(param))
		case !v.Has("__rl") && !jsontree.Equal(v, param.Default): // the editor writes a default as the description has it
			p.report(n, path, "The resource locator %q lacks \"__rl\": true, by which n8n knows one.", param.Name).warnIf(true).
				fix(High, edit.Set(n.name, path.Key("__rl"), jsontree.NewBool(true)))
		}
	},
}

// locatorLacksValue reports whether the locator has its value under another key.
func locatorLacksValue(v *jsontree.Value) bool {
	return !v.Has("value") && slices.ContainsFunc(v.Keys(), func(key string) bool { return !slices.Contains(locatorKeys, key) })
}

func modeNames(param *catalog.Param) (names []string) {
	for _, mode := range param.Modes {
		names = append(names, mode.Name)
	}
	return names
}

// setLocator offers to write the value as a locator, if only one mode can be meant.
func setLocator(n *node, f *Finding, param *catalog.Param, value *jsontree.Value) {
	var fitting []string
	for _, mode := range param.Modes {
		if mode.Name != "list" && (mode.Name == "url") == strings.Contains(value.Str(), "://") && (catalog.IsExpression(value) || mode.Accepts(value.Text())) {
			fitting = append(fitting, mode.Name)
		}
	}
	if len(param.Modes) == 0 {
		fitting = []string{"id"}
	}
	if len(fitting) == 1 && value.Text() != "" {
		locator := jsontree.NewObject().Set("__rl", jsontree.NewBool(true)).Set("mode", jsontree.NewString(fitting[0])).Set("value", value.Clone())
		f.fix(Medium, edit.Set(n.name, param.Path(), locator))
	}
}
