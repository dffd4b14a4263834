package catalog

import (
	"slices"
	"strings"

	"github.com/sluice-mcp/sluice/internal/base/jsontree"
)

// Description is what n8n says about a node type, for one set of its versions.
// It is shared between callers and must not be changed, nor may the values in it.
type Description struct {
	Name        string
	DisplayName string
	Summary     string
	// DefaultName is what the editor calls a new node.
	DefaultName string
	Versions    []float64
	Groups      []string
	Hidden      bool
	Polling     bool
	// MaxNodes limits how many one workflow may hold; 0 is no limit.
	MaxNodes    int
	Properties  *Properties
	Credentials []CredentialUse
	// Webhooks is n8n's own list; its members may be expressions over the parameters.
	Webhooks *jsontree.Value

	inputs, outputs ports
	features        *jsontree.Value
}

// CredentialUse is a credential type that a node can take.
type CredentialUse struct {
	Name     string
	Required bool
	Display  *Display
}

// Property describes one parameter. Several may share a name, for different versions or operations.
type Property struct {
	Name        string
	DisplayName string
	Description string
	Type        string
	Default     *jsontree.Value
	Required    bool
	// NoExpression is set where n8n strips a leading "=" and takes the rest as text.
	NoExpression bool
	// AnyValue is set where a choice may lie outside Choices.
	AnyValue bool
	// Multiple is set where the value, or each group of a fixed collection, is a list.
	Multiple bool
	// ValidateType is the type that n8n checks the value against, if any.
	ValidateType string
	// Hint is n8n's advice to those who build workflows by program.
	Hint        string
	TypeOptions *jsontree.Value
	Display     *Display

	Choices []Choice    // of options and multiOptions
	Fields  *Properties // of a collection
	Groups  []Group     // of a fixedCollection
	Modes   []Mode      // of a resourceLocator
}

// Choice is one allowed value.
type Choice struct {
	Value       *jsontree.Value
	Name        string
	Description string
	// Action is the title of an operation, such as "Send a message".
	Action  string
	Display *Display
}

// CustomAPICall is the choice that n8n adds to resources and operations to point at the HTTP Request node. It does nothing.
const CustomAPICall = "__CUSTOM_API_CALL__"

// Group is a named set of fields in a fixed collection.
type Group struct {
	Name        string
	DisplayName string
	Fields      *Properties
}

// IsTrigger reports whether the node starts executions.
func (d *Description) IsTrigger() bool { return slices.Contains(d.Groups, "trigger") }

// Composite reports whether the parameter holds other parameters.
func (p *Property) Composite() bool { return p.Type == "collection" || p.Type == "fixedCollection" }

// Decorative reports whether the property is only text or a button in the editor.
func (p *Property) Decorative() bool {
	switch p.Type {
	case "notice", "callout", "button", "curlImport", "credentials":
		return true
	}
	return false
}

// HoldsJavaScript reports whether the value is a program that the node runs.
func (p *Property) HoldsJavaScript() bool {
	editor := p.TypeOptions.Get("editor").Str()
	return editor == "jsEditor" || editor == "codeNodeEditor" && !p.HoldsPython()
}

// HoldsPython is HoldsJavaScript for the other language.
func (p *Property) HoldsPython() bool { return p.TypeOptions.Get("editorLanguage").Str() == "python" }

// ResolvesBraces reports whether the node evaluates {{ }} in the value by itself, with no leading "=".
func (p *Property) ResolvesBraces() bool {
	editor := p.TypeOptions.Get("editor").Str()
	return p.NoExpression && (editor == "sqlEditor" || editor == "htmlEditor")
}

// LoadsChoices reports whether the choices come from the service at edit time, and so cannot be known here.
func (p *Property) LoadsChoices() bool {
	return p.TypeOptions.Has("loadOptionsMethod") || p.TypeOptions.Has("loadOptions")
}

// Group returns a fixed collection's group, or nil.
func (p *Property) Group(name string) *Group {
	for i := range p.Groups {
		if p.Groups[i].Name == name {
			return &p.Groups[i]
		}
	}
	return nil
}

func readVersions(description *jsontree.Value) []float64 {
	var versions []float64
	for _, item := range listOf(description.Get("version")) {
		if version, ok := item.Float(); ok {
			versions = append(versions, version)
		}
	}
	return versions
}

// listOf returns a list's elements, or any other value as the only one.
func listOf(v *jsontree.Value) []*jsontree.Value {
	if v.Is(jsontree.Array) {
		return v.Items()
	}
	return []*jsontree.Value{v}
}

// IsBuiltIn reports whether the node is one of n8n's own with these bare names, or the tool made from one.
func (d *Description) IsBuiltIn(names ...string) bool {
	bare := BareName(d.Name)
	return (slices.Contains(names, bare) || slices.Contains(names, strings.TrimSuffix(bare, "Tool"))) && BuiltIn(d.Name)
}
