package check

import (
	"cmp"
	"slices"
	"strings"

	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/base/suggest"
	"github.com/sluice-mcp/sluice/internal/model/catalog"
)

// ignored holds the values of a node that n8n drops when it loads the workflow.
type ignored struct {
	strays []stray
	// places are where the node, as configured, takes values.
	places []place
	// meant holds by path what the node would get if each stray were in its place; nil if none has one.
	meant map[string]*catalog.Param
}

// stray is a value that is written, but is not a parameter that applies.
type stray struct {
	scope *catalog.Scope
	key   string
	value *jsontree.Value
	// home is where it belongs, if that is known.
	home *place
	// hidden are the properties of its name and the node's version, none of which applies.
	hidden []*catalog.Property
}

type place struct {
	path jsontree.Path
	// property is nil for a setting of the node.
	property *catalog.Property
	// inList is set if the path leads through a list, so that the entry is a guess.
	inList bool
}

// nodeSettings belong beside a node's parameters, and are often put among them.
var nodeSettings = []string{
	"onError", "continueOnFail", "retryOnFail", "maxTries", "waitBetweenTries", "alwaysOutputData", "executeOnce",
	"disabled", "notes", "notesInFlow", "credentials", "webhookId",
}

func (s stray) path() jsontree.Path { return s.scope.Path.Key(s.key) }

// movable reports whether the value can go to its home without replacing another.
func (s stray) movable(n *node) bool {
	return s.home != nil && !s.home.inList && saysNothing(n.JSON().Find(s.home.path))
}

// strays finds the ignored values. Those that say nothing, or only what is the default anyway, are what the
// editor and older releases of n8n leave behind, and do not count.
func (n *node) strays() []stray {
	if n.ignored != nil {
		return n.ignored.strays
	}
	n.ignored = &ignored{}
	for _, scope := range n.scopes {
		for key, value := range scope.Given.Members() {
			if scope.Param(key) != nil || saysNothing(value) || isInDefaultEntry(scope, key, value) {
				continue
			}
			named := scope.Properties.Named(key)
			leftover := slices.ContainsFunc(named, func(p *catalog.Property) bool { return p.Decorative() || jsontree.Equal(p.Default, value) })
			s := stray{scope: scope, key: key, value: value}
			s.hidden = slices.DeleteFunc(named, func(p *catalog.Property) bool { return !p.Display.AllowsVersion(n.config.Version) })
			s.home = n.homeOf(s)
			if s.home != nil {
				leftover = len(s.hidden) > 0 && jsontree.Equal(s.home.property.Default, value) || jsontree.Equal(n.JSON().Find(s.home.path), value)
			}
			if !leftover {
				n.ignored.strays = append(n.ignored.strays, s)
			}
		}
	}
	n.configureAsMeant()
	return n.ignored.strays
}

// isInDefaultEntry reports whether the description's own first entry has the value, declared or not.
func isInDefaultEntry(scope *catalog.Scope, key string, value *jsontree.Value) bool {
	if scope.Group == nil {
		return false
	}
	entry := scope.Parent.Default.Get(scope.Group.Name)
	return jsontree.Equal(cmp.Or(entry.At(0), entry).Get(key), value)
}

func (n *node) configureAsMeant() {
	var repaired *jsontree.Value
	for _, s := range n.ignored.strays {
		if !s.movable(n) {
			continue
		}
		if repaired == nil {
			repaired = n.JSON().Clone()
		}
		parent := repaired
		last := len(s.home.path) - 1
		for i, step := range s.home.path[:last] {
			if next := parent.Find(s.home.path[i : i+1]); next.Kind() >= jsontree.Array {
				parent = next
			} else if parent.Is(jsontree.Object) {
				parent = parent.Ensure(step.Key, jsontree.Object)
			}
		}
		if parent.Is(jsontree.Object) {
			parent.Set(s.home.path[last].Key, s.value.Clone())
		}
	}
	if repaired == nil {
		return
	}
	n.ignored.meant = map[string]*catalog.Param{}
	for param := range n.config.Description.Configure(n.config.Version, repaired.Get("parameters")).All() {
		n.ignored.meant[param.Path().String()] = param
	}
}

// followsFromStray reports whether the parameter is as it is only because some value is not in its place.
func (n *node) followsFromStray(param *catalog.Param) bool {
	n.strays()
	if n.ignored.meant == nil {
		return param.Given == nil && slices.ContainsFunc(n.ignored.strays, func(s stray) bool {
			return s.home != nil && s.home.property == param.Property
		})
	}
	meant := n.ignored.meant[param.Path().String()]
	return meant == nil || meant.Property != param.Property || !jsontree.Equal(meant.Value, param.Value)
}

// homeOf looks for the same name elsewhere in the node, and then for a name or label like it.
func (n *node) homeOf(s stray) *place {
	if n.ignored.places == nil {
		n.addPlaces(n.config.Root.Path, n.config.Root.Properties, false)
	}
	var found []place
	for _, at := range n.ignored.places {
		if at.property.Name == s.key && (!at.inList || len(s.hidden) == 0) && !slices.Equal(at.path, s.path()) {
			found = append(found, at)
		}
	}
	switch {
	case len(found) > 0 && (len(s.hidden) == 0 || s.scope.Group == nil):
		nearest := slices.MinFunc(found, func(a, b place) int { return len(a.path) - len(b.path) })
		// In an entry of a list, a value is about that entry and not about the node.
		nearest.inList = nearest.inList || slices.ContainsFunc(s.scope.Path, func(step jsontree.Step) bool { return step.Index })
		return &nearest
	case len(s.hidden) > 0:
		return nil
	case slices.Contains(nodeSettings, s.key) && s.scope.Group == nil:
		return &place{path: jsontree.Keys(s.key)}
	}
	var siblings, others []place
	for _, p := range s.scope.Properties.List() {
		if !p.Decorative() && !s.scope.Given.Has(p.Name) && p.Display.AllowsVersion(n.config.Version) {
			at := place{path: s.scope.Path.Key(p.Name), property: p}
			if s.scope.Shows(p.Display) {
				siblings = append(siblings, at)
			} else {
				others = append(others, at)
			}
		}
	}
	if home := alike(s.key, siblings); home != nil {
		return home
	}
	if s.scope.Group == nil {
		others = append(others, n.ignored.places...)
	}
	// Further away, only a slip of the pen is evidence enough.
	return misspelt(s.key, others)
}

func misspelt(key string, places []place) *place {
	names := make([]string, len(places))
	for i, at := range places {
		names[i] = at.property.Name
	}
	if nearest, ok := suggest.Nearest(key, names); ok {
		return &places[slices.Index(names, nearest)]
	}
	return nil
}

// alike also takes the label that the editor shows, as in "to" for sendTo, and the one name that ends alike.
func alike(key string, places []place) *place {
	if home := misspelt(key, places); home != nil {
		return home
	}
	key = strings.ToLower(key)
	for _, like := range []func(*catalog.Property) bool{
		func(p *catalog.Property) bool {
			return strings.EqualFold(strings.ReplaceAll(p.DisplayName, " ", ""), key)
		},
		func(p *catalog.Property) bool {
			name := strings.ToLower(p.Name)
			return min(len(key), len(name)) > 3 && (strings.HasSuffix(name, key) || strings.HasSuffix(key, name) || name == key+"id")
		},
	} {
		if like := slices.DeleteFunc(slices.Clone(places), func(at place) bool { return !like(at.property) }); len(like) == 1 {
			return &like[0]
		}
	}
	return nil
}

func (n *node) addPlaces(path jsontree.Path, properties *catalog.Properties, inList bool) {
	root := n.config.Root
	// Below the root there are no siblings yet, so only conditions on the node as a whole can be tested.
	decided := func(c catalog.Condition) bool {
		return properties == root.Properties || strings.HasPrefix(c.Key, "/") || strings.HasPrefix(c.Key, "@")
	}
	for _, p := range properties.List() {
		if unmet := root.Unmet(p.Display); p.Decorative() || slices.ContainsFunc(unmet.Show, decided) || slices.ContainsFunc(unmet.Hide, decided) {
			continue
		}
		at := path.Key(p.Name)
		n.ignored.places = append(n.ignored.places, place{path: at, property: p, inList: inList})
		descend := func(path jsontree.Path, fields *catalog.Properties) {
			if p.Multiple {
				path = path.Index(0)
			}
			n.addPlaces(path, fields, inList || p.Multiple)
		}
		if p.Fields != nil {
			descend(at, p.Fields)
		}
		for _, group := range p.Groups {
			descend(at.Key(group.Name), group.Fields)
		}
	}
}
