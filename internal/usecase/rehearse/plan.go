package rehearse

import (
	"cmp"
	"maps"
	"slices"
	"sync"

	"github.com/sluice-mcp/sluice/internal/analysis/sample"
	"github.com/sluice-mcp/sluice/internal/base/problem"
	"github.com/sluice-mcp/sluice/internal/base/suggest"
	"github.com/sluice-mcp/sluice/internal/base/walk"
	"github.com/sluice-mcp/sluice/internal/model/catalog"
	"github.com/sluice-mcp/sluice/internal/model/nodefacts"
	"github.com/sluice-mcp/sluice/internal/model/workflow"
)

// plan is a workflow, ready for the engine.
type plan struct {
	*workflow.Workflow
	nodes  []*node
	byName map[string]*node
}

// node is one node of a plan.
type node struct {
	*sample.Node
	how nodefacts.Rehearsal
	// whyNot says why a node that CannotRun does not.
	whyNot string
	// supplies is the connection type of a sub-node, and root the node that it serves.
	supplies string
	root     *node
	// takes are the connection types of its own sub-nodes.
	takes []string
	// outputs is the number of main outputs that its links use.
	outputs int
	// need is what later nodes read of its items.
	need func() sample.Need
	// strange and reads are what its parameters say by themselves, which every rehearsal asks. reads goes by Scripts.
	strange func() strangeSpelling
	reads   func() []scriptReads
}

func newPlan(cat *catalog.Catalog, wf *workflow.Workflow) (*plan, error) {
	var facts []nodefacts.Facts
	for _, n := range wf.Nodes() {
		if n.IsNote() {
			continue
		}
		f, err := nodefacts.Load(cat, n)
		if err != nil {
			return nil, err
		}
		facts = append(facts, f)
	}
	p := &plan{Workflow: wf, byName: map[string]*node{}}
	for _, linked := range sample.Link(wf, facts) {
		n := &node{Node: linked, how: linked.Rehearsal(), whyNot: "the engine has no Python, and no LangChain Code"}
		if p.byName[n.Name()] != nil || n.Name() == "" {
			return nil, problem.New(problem.InvalidArguments, "each node needs a name of its own, but %q is not one", n.Name()).WithHint("validate_workflow has the details.")
		}
		if version, _ := n.Version(); n.Config == nil || n.how != nodefacts.StandsIn && !cat.Type(n.Type()).Has(cmp.Or(version, n.Config.Version)) {
			n.how = nodefacts.CannotRun
			n.whyNot = "the catalogue has no description of its type and version"
		}
		n.need = sync.OnceValue(linked.Need)
		n.strange = sync.OnceValue(n.findStrange)
		n.reads = sync.OnceValue(n.findReads)
		p.byName[n.Name()] = n
		p.nodes = append(p.nodes, n)
	}
	for _, edge := range wf.Edges() {
		from, to := p.byName[edge.From], p.byName[edge.To]
		switch {
		case from == nil || to == nil:
		case edge.Type == workflow.Main:
			from.outputs = max(from.outputs, edge.Output+1)
		default:
			from.supplies = edge.Type
			from.root = to
			if !slices.Contains(to.takes, edge.Type) {
				to.takes = append(to.takes, edge.Type)
			}
		}
	}
	return p, nil
}

func (p *plan) names(keep func(*node) bool) (names []string) {
	for _, n := range p.nodes {
		if keep(n) {
			names = append(names, n.Name())
		}
	}
	return names
}

func (n *node) starts() bool { return n.IsTrigger() && !n.Disabled() }

// mode is n8n's name for a production run that starts at the node.
func (n *node) mode() string {
	switch n.Entrance() {
	case nodefacts.Webhook, nodefacts.Form, nodefacts.Chat:
		return "webhook"
	case nodefacts.Manual:
		return "manual"
	default:
		return "trigger"
	}
}

// reach lists the nodes that the node leads to, itself included.
func (n *node) reach() map[*sample.Node]bool {
	return walk.Reached([]*sample.Node{n.Node}, func(from *sample.Node) []*sample.Node { return slices.Concat(from.Next, from.SubNodes) })
}

// checkNames checks the names that the scenario gives, and returns the trigger to start at.
func (s *session) checkNames() (*node, error) {
	if named := s.scenario.Nodes(); len(named) > 0 {
		nodes := s.stage.nodesByKey()
		for _, name := range named {
			if nodes[name] == nil {
				return nil, problem.New(problem.InvalidArguments, "the scenario names %q, which is no node.%s", name, suggest.DidYouMean(name, slices.Sorted(maps.Keys(nodes))))
			}
		}
	}
	p := s.stage.root
	triggers := p.names((*node).starts)
	switch {
	case len(triggers) == 0:
		return nil, problem.New(problem.InvalidArguments, "the workflow has no trigger").WithHint("Add one, such as a Manual Trigger.")
	case s.scenario.Trigger == "":
		return s.likeliestTrigger(p), nil
	case !slices.Contains(triggers, s.scenario.Trigger):
		return nil, problem.New(problem.InvalidArguments, "%q is no trigger of the workflow, which has %s", s.scenario.Trigger, suggest.List(triggers))
	}
	return p.byName[s.scenario.Trigger], nil
}

// likeliestTrigger prefers one that is pinned, then one that takes what was given, and then the one that leads to most nodes.
func (s *session) likeliestTrigger(p *plan) (best *node) {
	var bestScore []int
	for _, n := range p.nodes {
		if !n.starts() {
			continue
		}
		_, pinned := s.scenario.Pins[n.Name()]
		takesData := n.Entrance() == nodefacts.Webhook || n.Entrance() == nodefacts.Form
		fits := s.scenario.Message != "" && n.Entrance() == nodefacts.Chat || s.scenario.Message == "" && s.scenario.Data != nil && takesData
		score := []int{oneIf(pinned), oneIf(fits), len(n.reach()), oneIf(n.Entrance() != nodefacts.Manual)}
		if slices.Compare(score, bestScore) > 0 {
			best = n
			bestScore = score
		}
	}
	return best
}
