package console

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/model/catalog"
)

// lines is the setting's value as a person reads it.
func (s setting) lines() []string {
	text, ok := s.sentence()
	if !ok {
		text = s.text()
	}
	return strings.Split(strings.ReplaceAll(text, "\r\n", "\n"), "\n")
}

// onError has n8n's words for what a node does when it fails.
var onError = map[string]string{"stopWorkflow": "Stop Workflow", "continueRegularOutput": "Continue", "continueErrorOutput": "Continue (using error output)"}

func (s setting) text() string {
	if s.path == "onError" {
		return cmp.Or(onError[s.value.Str()], s.value.String())
	}
	if s.param != nil {
		for _, choice := range s.param.Choices {
			if jsontree.Equal(choice.Value, s.value) {
				return choice.Name
			}
		}
	}
	if s.value.Is(jsontree.Bool) && (s.param != nil || nodeLabels[s.path] != "") {
		if s.value.True() {
			return "On"
		}
		return "Off"
	}
	if s.isExpression() {
		return s.value.Str()[1:]
	}
	return cmp.Or(s.value.Str(), s.value.String())
}

func (s setting) isExpression() bool {
	return strings.HasPrefix(s.kind, "parameters.") && catalog.IsExpression(s.value)
}

// sentence words the values that n8n's editor shows as one control, though they are stored in many parts.
// ok is false for any other value, and for one with a part that the words would leave out.
func (s setting) sentence() (text string, ok bool) {
	v := s.value
	switch {
	case strings.HasPrefix(s.kind, "credentials.") && v.Has("name") && onlyKeys(v, "id", "name"):
		return fmt.Sprintf("%s (%s)", v.Get("name").Text(), cmp.Or(v.Get("id").Text(), "no id")), true
	case !strings.HasPrefix(s.kind, "parameters."):
		return "", false
	case v.Get("__rl").True() && onlyKeys(v, "__rl", "mode", "value", "cachedResultName", "cachedResultUrl", "__regex"):
		return locatorText(v), true
	case v.Get("assignments").Len() > 0 && onlyKeys(v, "assignments"):
		return eachLine(v.Get("assignments"), assignmentText)
	case v.Get("conditions").Len() > 0 && onlyKeys(v, "conditions", "combinator", "options"):
		return conditionsText(v)
	case strings.HasSuffix(s.kind, ".schema") && v.Is(jsontree.Array) && v.Len() > 0:
		return eachLine(v, func(column *jsontree.Value) (string, bool) { return column.String(), true })
	}
	return "", false
}

func onlyKeys(v *jsontree.Value, keys ...string) bool {
	return v.Is(jsontree.Object) && !slices.ContainsFunc(v.Keys(), func(key string) bool { return !slices.Contains(keys, key) })
}

func eachLine(list *jsontree.Value, word func(*jsontree.Value) (string, bool)) (string, bool) {
	var lines []string
	for _, item := range list.Items() {
		text, ok := word(item)
		if !ok {
			return "", false
		}
		lines = append(lines, text)
	}
	return strings.Join(lines, "\n"), len(lines) > 0
}

// operand tells an expression from fixed text, which is quoted.
func operand(v *jsontree.Value) string {
	if catalog.IsExpression(v) {
		return v.Str()[1:]
	}
	if v == nil {
		return `""`
	}
	return v.String()
}

// locatorText puts the value first. The name beside it is only what the editor remembered, and may be untrue.
func locatorText(v *jsontree.Value) string {
	text := operand(v.Get("value"))
	if name := v.Get("cachedResultName").Text(); name != "" {
		text += ", listed as " + name
	}
	if mode := v.Get("mode").Text(); mode != "list" {
		text += " (by " + mode + ")"
	}
	if v.Has("__regex") {
		text += " matching " + v.Get("__regex").Text()
	}
	return text
}

func assignmentText(v *jsontree.Value) (string, bool) {
	text := fmt.Sprintf("%s (%s) = %s", v.Get("name").Text(), v.Get("type").Text(), operand(v.Get("value")))
	return text, onlyKeys(v, "id", "name", "type", "value")
}

// operators are n8n's words for the operations whose names do not read well.
var operators = map[string]string{
	"equals": "is equal to", "notEquals": "is not equal to", "gt": "is greater than", "gte": "is greater than or equal to",
	"lt": "is less than", "lte": "is less than or equal to", "empty": "is empty", "notEmpty": "is not empty",
	"notExists": "does not exist", "notContains": "does not contain", "true": "is true", "false": "is false",
	"regex": "matches regex", "notRegex": "does not match regex", "after": "is after", "before": "is before",
}

func conditionText(v *jsontree.Value) (string, bool) {
	operator := v.Get("operator")
	operation := operator.Get("operation").Str()
	text := operand(v.Get("leftValue")) + " " + cmp.Or(operators[operation], strings.ToLower(catalog.Spaced(operation)))
	if catalog.FilterRightType(operator.Get("type").Str(), operation) != "" {
		text += " " + operand(v.Get("rightValue"))
	}
	text += " (" + operator.Get("type").Text() + ")"
	return text, operation != "" && onlyKeys(v, "id", "leftValue", "rightValue", "operator")
}

func conditionsText(v *jsontree.Value) (string, bool) {
	combinator, options := strings.ToUpper(v.Get("combinator").Text()), v.Get("options")
	joint := ""
	text, ok := eachLine(v.Get("conditions"), func(condition *jsontree.Value) (string, bool) {
		text, ok := conditionText(condition)
		text = joint + text
		joint = combinator + " "
		return text, ok
	})
	if options.Has("caseSensitive") && !options.Get("caseSensitive").True() {
		text += "\nIgnore case"
	}
	if options.Get("typeValidation").Str() == "loose" {
		text += "\nConvert types where required"
	}
	return text, ok
}

func jsonOf(v *jsontree.Value) []string {
	if v == nil {
		return nil
	}
	return strings.Split(string(v.Indented("  ")), "\n")
}
