package catalog

import (
	"slices"
	"strconv"
	"strings"

	"github.com/sluice-mcp/sluice/internal/base/js"
	"github.com/sluice-mcp/sluice/internal/base/jsontree"
)

// Display is n8n's displayOptions: when a parameter, choice or credential applies. Nil means always.
type Display struct {
	// Every Show condition must hold, and no Hide condition may. Their order matters.
	Show, Hide []Condition
}

// Condition tests one value against alternatives.
type Condition struct {
	// Key is a sibling's name, "/name" from the root, "@version", "@tool" or "@feature".
	Key          string
	Alternatives []*jsontree.Value
}

// holds decides visibility as n8n's displayParameter does.
func (d *Display) holds(lookup func(key string) *jsontree.Value) bool {
	if d == nil {
		return true
	}
	var one [1]*jsontree.Value
	values := func(key string) []*jsontree.Value {
		value := lookup(key)
		if value.Is(jsontree.Object) && value.Get("__rl").True() {
			value = value.Get("value")
		}
		if value.Is(jsontree.Array) {
			return value.Items()
		}
		one[0] = value
		return one[:]
	}
	for _, condition := range d.Show {
		actual := values(condition.Key)
		if slices.ContainsFunc(actual, IsExpression) {
			return true // n8n cannot know either, and skips the remaining conditions
		}
		if !condition.Matches(actual...) {
			return false
		}
	}
	for _, condition := range d.Hide {
		if actual := values(condition.Key); len(actual) > 0 && condition.Matches(actual...) {
			return false
		}
	}
	return true
}

// AllowsVersion reports whether some configuration of this node version could show the parameter.
func (d *Display) AllowsVersion(version float64) bool {
	if d == nil {
		return true
	}
	matches := func(c Condition) bool { return c.Matches(jsontree.NewNumber(version)) }
	return !slices.ContainsFunc(d.Show, func(c Condition) bool { return c.Key == "@version" && !matches(c) }) &&
		!slices.ContainsFunc(d.Hide, func(c Condition) bool { return c.Key == "@version" && matches(c) })
}

// Matches reports whether some alternative fits the actual value, or the elements of an actual list.
func (c Condition) Matches(actual ...*jsontree.Value) bool {
	for _, alternative := range c.Alternatives {
		if len(actual) == 1 && alternative.Is(jsontree.String) { // nearly every condition
			if actual[0].Is(jsontree.String) && actual[0].Text() == alternative.Text() {
				return true
			}
			continue
		}
		if test := alternative.Get("_cnd"); test.Len() > 0 && alternative.Len() == 1 {
			if passes(test, actual) {
				return true
			}
			continue
		}
		for _, value := range actual {
			if value.Kind() < jsontree.Array && jsontree.Equal(value, alternative) {
				return true
			}
		}
	}
	return false
}

func passes(test *jsontree.Value, actual []*jsontree.Value) bool {
	for operator, target := range test.Members() {
		if len(actual) == 0 {
			return operator == "not"
		}
		return !slices.ContainsFunc(actual, func(v *jsontree.Value) bool { return !compare(v, operator, target) })
	}
	return false
}

func compare(v *jsontree.Value, operator string, target *jsontree.Value) bool {
	switch operator {
	case "eq":
		return jsontree.Equal(v, target)
	case "not":
		return !jsontree.Equal(v, target)
	case "exists":
		return !v.Absent() && (!v.Is(jsontree.String) || v.Str() != "")
	case "between":
		return compare(v, "gte", target.Get("from")) && compare(v, "lte", target.Get("to"))
	case "gt":
		return js.ToNumber(v) > js.ToNumber(target)
	case "gte":
		return js.ToNumber(v) >= js.ToNumber(target)
	case "lt":
		return js.ToNumber(v) < js.ToNumber(target)
	case "lte":
		return js.ToNumber(v) <= js.ToNumber(target)
	}
	if !v.Is(jsontree.String) {
		return false
	}
	switch operator {
	case "includes":
		return strings.Contains(v.Str(), target.Text())
	case "startsWith":
		return strings.HasPrefix(v.Str(), target.Text())
	case "endsWith":
		return strings.HasSuffix(v.Str(), target.Text())
	case "regex":
		matched, err := js.MatchRegexp(target.Str(), v.Str())
		return err == nil && matched
	}
	return false
}

// FormatVersion spells a node version as n8n does.
func FormatVersion(version float64) string { return strconv.FormatFloat(version, 'f', -1, 64) }
