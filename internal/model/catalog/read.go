package catalog

import (
	"cmp"
	"slices"

	"github.com/sluice-mcp/sluice/internal/base/jsontree"
)

// reader makes a description straight from its text. It takes what it understands and ignores the
// rest: community packages bend the format. Values and conditions that are spelt alike are shared.
type reader struct {
	values   map[string]*jsontree.Value
	displays map[string]*Display
	choices  []Choice // a buffer
	err      error
}

func newReader() *reader {
	return &reader{values: map[string]*jsontree.Value{}, displays: map[string]*Display{}}
}

func readDescription(text string) (*Description, error) {
	r := newReader()
	properties := &Properties{}
	v := jsontree.NewObject()
	c := jsontree.NewCursor(text)
	var credentials []CredentialUse
	for key := range c.Members() {
		switch key {
		case "properties":
			properties = r.properties(c)
		case "credentials":
			for range c.Items() {
				credentials = append(credentials, r.credential(c))
			}
		case "codex", "hints", "builderHint", "requestDefaults", "icon", "iconUrl": // large, and of no use here
		default:
			v.Set(key, r.value(c))
		}
	}
	if r.err != nil {
		return nil, r.err
	}
	d := &Description{
		Name:        v.Get("name").Str(),
		DisplayName: v.Get("displayName").Str(),
		Summary:     v.Get("description").Str(),
		DefaultName: v.Get("defaults", "name").Str(),
		Versions:    readVersions(v),
		Groups:      v.Get("group").Strings(),
		Hidden:      v.Get("hidden").True(),
		Polling:     v.Get("polling").True(),
		Properties:  properties,
		Credentials: credentials,
		Webhooks:    v.Get("webhooks"),
		inputs:      readPorts(v.Get("inputs"), v.Get("inputNames")),
		outputs:     readPorts(v.Get("outputs"), v.Get("outputNames")),
		features:    v.Get("features"),
	}
	d.MaxNodes, _ = v.Get("maxNodes").Int()
	return d, nil
}

func (r *reader) parse(source string) *jsontree.Value {
	v, err := jsontree.ParseText(source)
	r.err = cmp.Or(r.err, err)
	return v
}

func (r *reader) value(c *jsontree.Cursor) *jsontree.Value {
	source := c.Source()
	v, known := r.values[source]
	if !known {
		v = r.parse(source)
		r.values[source] = v
	}
	return v
}

func (r *reader) display(c *jsontree.Cursor) *Display {
	source := c.Source()
	d, known := r.displays[source]
	if !known {
		d = r.newDisplay(jsontree.NewCursor(source))
		r.displays[source] = d
	}
	return d
}

func (r *reader) newDisplay(c *jsontree.Cursor) (d *Display) {
	for side := range c.Members() {
		if d == nil {
			d = &Display{}
		}
		switch side {
		case "show":
			d.Show = r.conditions(c)
		case "hide":
			d.Hide = r.conditions(c)
		}
	}
	return d
}

func (r *reader) conditions(c *jsontree.Cursor) []Condition {
	list := make([]Condition, 0, 2)
	for key := range c.Members() {
		list = append(list, Condition{Key: key, Alternatives: r.value(c).Items()})
	}
	return slices.Clip(list)
}

func (r *reader) credential(c *jsontree.Cursor) CredentialUse {
	var use CredentialUse
	for key := range c.Members() {
		switch key {
		case "name":
			use.Name = c.Str()
		case "required":
			use.Required = c.True()
		case "displayOptions":
			use.Display = r.display(c)
		}
	}
	return use
}

func (r *reader) mode(c *jsontree.Cursor) Mode {
	var mode Mode
	for key := range c.Members() {
		switch key {
		case "name":
			mode.Name = c.Str()
		case "validation":
			mode.readPatterns(r.value(c))
		}
	}
	return mode
}

func (r *reader) properties(c *jsontree.Cursor) *Properties {
	properties := &Properties{}
	for range c.Items() {
		properties.list = append(properties.list, r.property(c))
	}
	return properties
}

func (r *reader) property(c *jsontree.Cursor) *Property {
	p := &Property{}
	// The type says what the options are, and may come after them.
	options := ""
	waiting := true
	for key := range c.Members() {
		switch {
		case key != "options":
			r.attribute(p, key, c)
		case p.Type == "":
			options = c.Source()
		default:
			r.options(p, c)
			waiting = false
		}
	}
	if waiting {
		r.options(p, jsontree.NewCursor(options))
	}
	return p
}

func (r *reader) attribute(p *Property, key string, c *jsontree.Cursor) {
	switch key {
	case "name":
		p.Name = c.Str()
	case "displayName":
		p.DisplayName = c.Str()
	case "description":
		p.Description = c.Str()
	case "type":
		p.Type = c.Str()
	case "default":
		p.Default = r.value(c)
	case "required":
		p.Required = c.True()
	case "noDataExpression":
		p.NoExpression = c.True()
	case "allowArbitraryValues":
		p.AnyValue = c.True()
	case "validateType":
		p.ValidateType = c.Str()
	case "builderHint":
		p.Hint = r.value(c).Get("propertyHint").Str()
	case "typeOptions":
		p.TypeOptions = r.value(c)
		p.Multiple = p.TypeOptions.Get("multipleValues").True()
	case "displayOptions":
		p.Display = r.display(c)
	case "modes":
		for range c.Items() {
			p.Modes = append(p.Modes, r.mode(c))
		}
	}
}

func (r *reader) options(p *Property, c *jsontree.Cursor) {
	switch p.Type {
	case "collection":
		p.Fields = &Properties{source: c.Source()}
	case "fixedCollection":
		for range c.Items() {
			p.Groups = append(p.Groups, r.group(c))
		}
	default:
		r.choices = r.choices[:0]
		for range c.Items() {
			r.choices = append(r.choices, r.choice(c))
		}
		if len(r.choices) > 0 {
			p.Choices = slices.Clone(r.choices)
		}
	}
}

func (r *reader) group(c *jsontree.Cursor) Group {
	var group Group
	for key := range c.Members() {
		switch key {
		case "name":
			group.Name = c.Str()
		case "displayName":
			group.DisplayName = c.Str()
		case "values":
			group.Fields = &Properties{source: c.Source()}
		}
	}
	if group.Fields == nil {
		group.Fields = &Properties{}
	}
	return group
}

func (r *reader) choice(c *jsontree.Cursor) Choice {
	var choice Choice
	for key := range c.Members() {
		switch key {
		case "value":
			choice.Value = r.value(c)
		case "name":
			choice.Name = c.Str()
		case "description":
			choice.Description = c.Str()
		case "action":
			choice.Action = c.Str()
		case "displayOptions":
			choice.Display = r.display(c)
		}
	}
	return choice
}
