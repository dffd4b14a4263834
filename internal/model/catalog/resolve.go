package catalog

import (
	"iter"
	"strings"

	"github.com/sluice-mcp/sluice/internal/base/jsontree"
)

// Config is a node's parameters as n8n sees them when it loads the workflow: defaults filled in,
// and everything that does not apply left out. It is the one place that computes either.
type Config struct {
	Description *Description
	Version     float64
	Root        *Scope

	version *jsontree.Value
}

// Scope is one object of parameters: the root, a collection, or one entry of a fixed collection.
type Scope struct {
	// Path starts at the node: parameters.options.
	Path jsontree.Path
	// Parent is the collection that this scope is in, or nil.
	Parent *Param
	// Group is the fixed collection's group that this scope is an entry of, or nil.
	Group      *Group
	Properties *Properties
	// Given is the object as written, or nil.
	Given *jsontree.Value
	// Params are the parameters that apply, one for each name, in the order of the description.
	Params []*Param

	config *Config
	// simple holds, by slot, the values that conditions are tested against.
	simple []*jsontree.Value
}

// Param is a parameter that applies.
type Param struct {
	*Property
	Scope *Scope
	// Required is set if any property of this name that applies is required.
	Required bool
	// ValidateType is that of any property of this name: n8n checks it whether or not that one applies.
	ValidateType string
	// Given is the value as written, or nil.
	Given *jsontree.Value
	// Value is what the node gets. It shares parts with Given and the description: do not change it.
	Value *jsontree.Value
	// Children are the scopes inside a collection or fixed collection.
	Children []*Scope
}

// Configure resolves parameters, which may be nil or malformed, for one version of the node.
func (d *Description) Configure(version float64, parameters *jsontree.Value) *Config {
	c := &Config{Description: d, Version: version, version: jsontree.NewNumber(version)}
	c.Root = &Scope{Path: jsontree.Keys("parameters"), Properties: d.Properties, Given: parameters, config: c}
	c.Root.resolve(true)
	return c
}

// Value returns the resolved value at the keys, starting from the root parameters.
func (c *Config) Value(name string, keys ...string) *jsontree.Value {
	if p := c.Root.Param(name); p != nil {
		return p.Value.Get(keys...)
	}
	return nil
}

// All yields every parameter that applies, at any depth, parents first.
func (c *Config) All() iter.Seq[*Param] {
	return func(yield func(*Param) bool) { c.Root.each(yield) }
}

// Credentials returns the credential types that the description offers for these parameters.
func (c *Config) Credentials() []CredentialUse {
	var uses []CredentialUse
	for _, use := range c.Description.Credentials {
		if use.Display.holds(c.Root.resolved) {
			uses = append(uses, use)
		}
	}
	return uses
}

// resolved looks a condition's key up among the final values, where n8n tests credentials and looks for issues.
func (s *Scope) resolved(key string) *jsontree.Value {
	if strings.HasPrefix(key, "@") {
		return s.config.builtin(key)
	}
	if rest, fromRoot := strings.CutPrefix(key, "/"); fromRoot {
		s, key = s.config.Root, rest
	}
	name, rest, dotted := strings.Cut(key, ".")
	p := s.Param(name)
	switch {
	case p == nil:
		return nil
	case dotted:
		return p.Value.Get(strings.Split(rest, ".")...)
	default:
		return p.Value
	}
}

// Shown reports whether the editor shows the parameter. One that hangs on the default of a hidden switch has a value, but is not shown.
func (p *Param) Shown() bool { return p.Display.holds(p.Scope.resolved) }

var yes, no = jsontree.NewBool(true), jsontree.NewBool(false)

func (c *Config) builtin(key string) *jsontree.Value {
	switch key {
	case "@version":
		return c.version
	case "@tool":
		if strings.HasSuffix(c.Description.Name, "Tool") {
			return yes
		}
		return no
	case "@feature":
		enabled := jsontree.NewArray()
		for name, feature := range c.Description.features.Members() {
			if (Condition{Alternatives: feature.Get("@version").Items()}).Matches(c.version) {
				enabled.Append(jsontree.NewString(name))
			}
		}
		return enabled
	}
	return nil
}

// Path is where the parameter is, or would be, written.
func (p *Param) Path() jsontree.Path { return p.Scope.Path.Key(p.Name) }

// Param returns the parameter of this name that applies, or nil.
func (s *Scope) Param(name string) *Param {
	for _, p := range s.Params {
		if p.Name == name {
			return p
		}
	}
	return nil
}

// Shows reports whether the conditions hold in this scope.
func (s *Scope) Shows(display *Display) bool { return display.holds(s.lookup) }

// Unmet returns the conditions that keep the display from holding in this scope, as a display of their own.
func (s *Scope) Unmet(display *Display) (unmet Display) {
	if s.Shows(display) {
		return unmet
	}
	for i, condition := range display.Show {
		if !s.Shows(&Display{Show: display.Show[i : i+1]}) {
			unmet.Show = append(unmet.Show, condition)
		}
	}
	for i, condition := range display.Hide {
		if !s.Shows(&Display{Hide: display.Hide[i : i+1]}) {
			unmet.Hide = append(unmet.Hide, condition)
		}
	}
	return unmet
}

// Values returns the resolved parameters as an object.
func (s *Scope) Values() *jsontree.Value {
	values := jsontree.NewObject()
	for _, p := range s.Params {
		values.Set(p.Name, p.Value)
	}
	return values
}

func (s *Scope) each(yield func(*Param) bool) bool {
	for _, p := range s.Params {
		if !yield(p) {
			return false
		}
		for _, child := range p.Children {
			if !child.each(yield) {
				return false
			}
		}
	}
	return true
}

func (s *Scope) lookup(key string) *jsontree.Value {
	if strings.HasPrefix(key, "@") {
		return s.config.builtin(key)
	}
	if rest, fromRoot := strings.CutPrefix(key, "/"); fromRoot {
		s, key = s.config.Root, rest
	}
	if slot, ok := s.Properties.slots[key]; ok {
		return s.simple[slot]
	}
	if name, rest, dotted := strings.Cut(key, "."); dotted {
		return s.lookup(name).Get(strings.Split(rest, ".")...)
	}
	return nil
}

// resolve takes n8n's two passes. The first settles the simple values, hidden ones too, and the
// second keeps what those make visible. Inside a collection only what is written exists.
func (s *Scope) resolve(defaults bool) {
	s.Properties.prepare()
	s.simple = make([]*jsontree.Value, len(s.Properties.slots))
	if !defaults && s.Given.Len() == 0 {
		return
	}
	// Neighbours mostly share their conditions, so the last answer is kept for as long as it holds.
	var last *Display
	shown := true
	shows := func(step *step) bool {
		if d := step.property.Display; d != last {
			last = d
			shown = !step.ruledOut(s.simple) && s.Shows(d)
		}
		return shown
	}
	for i := range s.Properties.steps {
		step := &s.Properties.steps[i]
		p := step.property
		if !defaults && !s.Given.Has(p.Name) || step.shared && !shows(step) || p.Composite() {
			continue
		}
		s.simple[step.slot] = p.effective(s.Given.Get(p.Name))
		last = nil
		shown = true
	}
	for i := range s.Properties.steps {
		step := &s.Properties.steps[i]
		p := step.property
		if !defaults && !s.Given.Has(p.Name) || !shows(step) {
			continue
		}
		if earlier := s.Param(p.Name); earlier != nil {
			earlier.Property = p
			earlier.Required = earlier.Required || p.Required
		} else {
			s.Params = append(s.Params, &Param{Property: p, Scope: s, Given: s.Given.Get(p.Name), Required: p.Required, ValidateType: s.Properties.validateTypes[step.slot]})
		}
	}
	for _, p := range s.Params {
		switch p.Type {
		case "collection":
			p.resolveCollection()
		case "fixedCollection":
			p.resolveGroups()
		default:
			p.Value = p.effective(p.Given)
		}
	}
}

func (p *Param) child(path jsontree.Path, group *Group, given *jsontree.Value) *Scope {
	child := &Scope{Path: path, Parent: p, Group: group, Properties: p.Fields, Given: given, config: p.Scope.config}
	if group != nil {
		child.Properties = group.Fields
	}
	child.resolve(group != nil)
	p.Children = append(p.Children, child)
	return child
}

func (p *Param) resolveCollection() {
	switch {
	case p.Given == nil && p.Multiple && !p.Default.Is(jsontree.Array):
		p.Value = jsontree.NewArray()
	case p.Given == nil:
		p.Value = p.Default
	case p.Multiple:
		// n8n hands such a list over as written.
		p.Value = p.Given
		for i, item := range p.Given.Items() {
			p.child(p.Path().Index(i), nil, item)
		}
	default:
		p.Value = p.child(p.Path(), nil, p.Given).Values()
	}
}

func (p *Param) resolveGroups() {
	source := p.Given
	if source == nil {
		source = p.Default
	}
	p.Value = jsontree.NewObject()
	for name, entries := range source.Members() {
		group := p.Group(name)
		if group == nil {
			continue
		}
		path := p.Path().Key(name)
		if !p.Multiple {
			if values := p.child(path, group, entries).Values(); values.Len() > 0 {
				p.Value.Set(name, values)
			}
			continue
		}
		list := jsontree.NewArray()
		for i, entry := range entries.Items() {
			list.Append(p.child(path.Index(i), group, entry).Values())
		}
		p.Value.Set(name, list)
	}
}
