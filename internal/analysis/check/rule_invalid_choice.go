package check

import (
	"slices"
	"strings"

	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/base/suggest"
	"github.com/sluice-mcp/sluice/internal/model/catalog"
	"github.com/sluice-mcp/sluice/internal/transform/edit"
)

var invalidChoice = &Rule{
	Code: "invalid-choice", Severity: Error, Area: Nodes,
	Doc: "n8n saves and publishes a value that is not among a parameter's choices. The node then fails or does something else. " +
		"A model or voice that the list lacks is a warning, as services add them faster than n8n does. So is a former choice that n8n still runs.",
	param: func(p *pass, n *node, param *catalog.Param) {
		switch {
		case len(param.Choices) == 0:
		case param.Type == "multiOptions" || param.Multiple:
			for i, item := range param.Given.Items() {
				checkChoice(p, n, param, param.Path().Index(i), item)
			}
		case param.Type == "options":
			checkChoice(p, n, param, param.Path(), param.Value)
		}
	},
}

// isStrangeChoice reports whether a fixed value was written that a closed list of choices does not have.
func isStrangeChoice(param *catalog.Param, v *jsontree.Value) bool {
	if param.Given.Absent() || v.Text() == "" || catalog.IsExpression(v) || !param.NoExpression && !isFixed(v) ||
		len(param.Choices) == 0 || param.LoadsChoices() || param.AnyValue || jsontree.Equal(v, param.Default) {
		return false
	}
	if v.Str() == catalog.CustomAPICall {
		return true
	}
	// Where an expression decides which of several lists of one name applies, any of them may.
	applies := func(list *catalog.Property) bool { return offers(list, v) && param.Scope.Shows(list.Display) }
	if offers(param.Property, v) || slices.ContainsFunc(param.Scope.Properties.Named(param.Name), applies) {
		return false
	}
	return !slices.Contains(param.Default.Strings(), v.Str())
}

// isRetiredChoice reports whether a choice that the editor no longer offers still has parameters of its own,
// as the Code node's language "python" has. n8n keeps those because it still runs the choice.
func isRetiredChoice(param *catalog.Param, v *jsontree.Value) bool {
	if param.Name == "resource" || param.Name == "operation" {
		return false // one name serves many lists here, so a condition may be about another list
	}
	names := func(c catalog.Condition) bool {
		return c.Key == param.Name && slices.ContainsFunc(c.Alternatives, func(a *jsontree.Value) bool { return jsontree.Equal(a, v) })
	}
	return slices.ContainsFunc(param.Scope.Params, func(other *catalog.Param) bool {
		return other.Given != nil && other.Display != nil && slices.ContainsFunc(other.Display.Show, names)
	})
}

func offers(property *catalog.Property, v *jsontree.Value) bool {
	return slices.ContainsFunc(property.Choices, func(c catalog.Choice) bool { return jsontree.Equal(c.Value, v) || c.Value.Text() == v.Text() })
}

func checkChoice(p *pass, n *node, param *catalog.Param, path jsontree.Path, v *jsontree.Value) {
	if !isStrangeChoice(param, v) || n.followsFromStray(param) {
		return
	}
	f := p.report(n, path, "%s is not a choice of %q.", show(v), param.Name)
	if v.Str() == catalog.CustomAPICall {
		f.advise("It only points to the HTTP Request node, which can use this node's credential.")
		return
	}
	if catalog.IsExpression(param.Given) {
		f.advise("This parameter takes no expression.")
	}
	var names []string
	var meant *jsontree.Value
	for _, choice := range param.Choices {
		if choice.Value.Str() != catalog.CustomAPICall && param.Scope.Shows(choice.Display) {
			names = append(names, choice.Value.Text())
			if strings.EqualFold(choice.Name, v.Text()) {
				meant = choice.Value // the label was taken for the value
			}
		}
	}
	resources := resourcesOffering(n, param, v)
	if resources != nil {
		f.advise("It belongs to the resource %s.", suggest.List(resources))
	}
	name := strings.ToLower(param.Name)
	open := strings.Contains(name, "model") || strings.Contains(name, "voice") ||
		name == "fieldtype" && slices.Contains([]string{"url", "tel", "time", "color"}, v.Str()) // a form hands these to the browser
	nearest, near := suggest.Nearest(v.Text(), names)
	switch {
	case open || resources != nil:
		meant = nil
	case meant == nil && near && param.Choices[0].Value.Is(jsontree.String):
		meant = jsontree.NewString(nearest)
	}
	if meant != nil {
		f.advise("Did you mean %s?", show(meant)).fix(Medium, edit.Set(n.name, path, meant.Clone()))
	}
	f.warnIf(open || isRetiredChoice(param, v)).advise("The choices are %s.", suggest.List(names))
}

// resourcesOffering returns the resources under which the value is a choice.
func resourcesOffering(n *node, param *catalog.Param, v *jsontree.Value) (resources []string) {
	for _, other := range param.Scope.Properties.Named(param.Name) {
		if !offers(other, v) || !other.Display.AllowsVersion(n.config.Version) {
			continue
		}
		for _, condition := range param.Scope.Unmet(other.Display).Show {
			if condition.Key == "resource" {
				resources = append(resources, jsontree.NewArray(condition.Alternatives...).Strings()...)
			}
		}
	}
	return resources
}
