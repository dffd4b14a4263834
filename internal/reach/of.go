package reach

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"

	"github.com/sluice-mcp/sluice/internal/catalog"
	"github.com/sluice-mcp/sluice/internal/js"
	"github.com/sluice-mcp/sluice/internal/jsontree"
	"github.com/sluice-mcp/sluice/internal/workflow"
)

// Of returns a workflow's reach; that of nil is empty. A node that the catalogue lacks is judged by the names of its
// type and parameters. It fails only if the catalogue is damaged.
func Of(cat *catalog.Catalog, wf *workflow.Workflow) (*Reach, error) {
	r := &Reach{}
	if wf == nil {
		return r, nil
	}
	if err := (&survey{reach: r, catalog: cat}).workflow(wf); err != nil {
		return nil, err
	}
	return r.tidy(), nil
}

// survey reads one workflow, which may be written inside a node of another.
type survey struct {
	reach   *Reach
	catalog *catalog.Catalog
	// prefix leads the names of the nodes of an inline workflow.
	prefix string
	depth  int
	byName map[string]workflow.Node
}

type node struct {
	workflow.Node
	*survey
	// config is nil for an unknown type.
	config *catalog.Config
	// kind is the type without its package and its Tool suffix.
	kind    string
	builtIn bool
}

func (s *survey) workflow(wf *workflow.Workflow) error {
	s.byName = wf.NodesByName()
	if id := scalar(wf.Settings().Get("errorWorkflow")); id != "" && id != "DEFAULT" {
		s.reach.SubWorkflows = append(s.reach.SubWorkflows, id)
	}
	for _, each := range wf.Nodes() {
		if each.Disabled() || each.IsNote() {
			continue
		}
		kind := strings.TrimSuffix(catalog.BareName(each.Type()), "Tool")
		n := &node{Node: each, survey: s, kind: kind, builtIn: catalog.BuiltIn(each.Type())}
		if s.catalog != nil {
			var err error
			if n.config, err = s.catalog.Configure(each); err != nil {
				return err
			}
		}
		s.reach.NodeTypes = append(s.reach.NodeTypes, each.Type())
		n.credentials()
		n.hosts()
		n.code()
		n.machine()
		n.trigger()
		n.writes()
		if err := n.subWorkflow(); err != nil {
			return err
		}
	}
	return nil
}

func (n *node) label() string { return n.prefix + n.Name() }

// is reports whether the node is one of n8n's own of these kinds, or the tool made from one.
func (n *node) is(kinds ...string) bool { return n.builtIn && slices.Contains(kinds, n.kind) }

// value is a parameter as the node gets it.
func (n *node) value(name string, keys ...string) *jsontree.Value {
	if n.config != nil {
		return n.config.Value(name, keys...)
	}
	return n.Parameters().Get(name).Get(keys...)
}

func (n *node) credentials() {
	for kind, ref := range n.Credentials().Members() {
		c := Credential{Type: kind, ID: scalar(ref.Get("id")), Name: ref.Get("name").Str()}
		if ref.Is(jsontree.String) {
			c.Name = ref.Str()
		}
		n.reach.Credentials = append(n.reach.Credentials, c)
	}
}

// mark records a kind of reach, with the values that would make it another.
func (n *node) mark(kind string, values ...*jsontree.Value) {
	mark := Mark{Kind: kind, Node: n.label(), Digest: n.digest(values...)}
	list, entry := n.reach.listOf(mark)
	*list, n.reach.Marks = append(*list, entry), append(n.reach.Marks, mark)
}

// markWhole is mark for reach that hangs on all that the node is given.
func (n *node) markWhole(kind string) {
	n.mark(kind, n.JSON().Get("typeVersion"), n.Parameters(), n.credentialIDs())
}

func (n *node) credentialIDs() *jsontree.Value {
	ids := jsontree.NewObject()
	for kind, ref := range n.Credentials().Members() {
		if id := ref.Get("id"); scalar(id) != "" {
			ref = id
		}
		ids.Set(kind, ref)
	}
	return ids
}

// digest hashes values so that renaming a node that their expressions name does not change it.
func (n *node) digest(values ...*jsontree.Value) string {
	all := jsontree.NewArray(jsontree.NewString(n.Type()))
	for _, value := range values {
		if value == nil {
			value = jsontree.NewNull()
		}
		all.Append(value.Clone())
	}
	all.Walk(nil, func(_ jsontree.Path, v *jsontree.Value) bool {
		if text := v.Str(); catalog.IsExpression(v) && strings.Contains(text, "$") {
			var refs []js.NodeRef
			for _, part := range js.ParseTemplate(text[1:]).Parts {
				if part.Script != nil {
					refs = append(refs, part.Script.NodeRefs()...)
				}
			}
			v.Replace(jsontree.NewString("=" + n.byID(text[1:], refs)))
		}
		return true
	})
	sum := sha256.Sum256(all.Canonical())
	return hex.EncodeToString(sum[:16])
}

// byID spells references to nodes by the nodes' ids.
func (n *node) byID(source string, refs []js.NodeRef) string {
	var out strings.Builder
	at := 0
	for _, ref := range refs {
		if target, ok := n.byName[ref.Name]; ok && target.ID() != "" && ref.Start >= at {
			fmt.Fprintf(&out, "%s\x00%x\x00", source[at:ref.Start], target.ID())
			at = ref.End
		}
	}
	return out.String() + source[at:]
}

// scalar spells a string or a number, and gives "" for anything else.
func scalar(v *jsontree.Value) string {
	if v.Is(jsontree.Number) {
		return v.String()
	}
	return v.Str()
}

// computed reports whether a run decides the value.
func computed(v *jsontree.Value) bool {
	return catalog.IsExpression(v) && strings.Contains(v.Str(), "{{")
}

// literal is the text of a value that is not computed.
func literal(v *jsontree.Value) string { return strings.TrimPrefix(scalar(v), "=") }

func containsAny(text string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(text, part) })
}
