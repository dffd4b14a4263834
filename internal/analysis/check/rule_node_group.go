package check

import (
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/model/workflow"
)

const maxGroupDescription = 155

var nodeGroup = &Rule{
	Code: "node-group", Severity: Error, Area: Structure,
	Doc: "A canvas group is one connected part of the flow with one way in and one way out. It holds no trigger, and holds a node together with its sub-nodes. n8n refuses to save any other.",
	workflow: func(p *pass) {
		groups := p.workflow.JSON().Get("nodeGroups")
		path := jsontree.Keys("nodeGroups")
		if !groups.Absent() && !groups.Is(jsontree.Array) {
			p.report(nil, path, "nodeGroups must be a list, but is %s.", groups.Kind())
		}
		taken := map[string]bool{}
		for i, group := range groups.Items() {
			members, fault := p.groupMembers(group, taken)
			if fault == "" {
				fault = groupFault(members)
			}
			if fault != "" {
				p.report(nil, path.Index(i), "The group %q %s.", group.Get("name").Str(), fault).advise("Change it with setNodeGroups.")
			}
		}
	},
}

// groupMembers returns a group's nodes without the sticky notes, or what is wrong with the way that it is written.
func (p *pass) groupMembers(group *jsontree.Value, taken map[string]bool) (members []*node, fault string) {
	again := func(key string) bool {
		was := taken[key]
		taken[key] = true
		return was
	}
	name := group.Get("name").Str()
	id := group.Get("id").Str()
	switch {
	case name == "" || again("name "+name) || id != "" && again("id "+id):
		return nil, "needs a name and an id of its own"
	case group.Get("nodeIds").Len()+group.Get("nodeNames").Len() == 0:
		return nil, "has no nodes"
	case utf8.RuneCountInString(group.Get("description").Str()) > maxGroupDescription:
		return nil, fmt.Sprintf("has a description of more than %d characters", maxGroupDescription)
	case group.Pick("id", "name", "description", "nodeIds", "nodeNames").Len() < group.Len():
		return nil, "has a field other than id, name, description and nodeIds"
	}
	for _, id := range group.Get("nodeIds").Items() {
		n := p.nodeWithID(id.Str())
		switch {
		case n == nil:
			return nil, fmt.Sprintf("lists the id %s, which no node has", show(id))
		case again("node " + id.Str()):
			return nil, fmt.Sprintf("lists %q, which is in a group already", n.name)
		case !n.IsNote():
			members = append(members, n)
		}
	}
	return members, ""
}

func groupFault(members []*node) string {
	if len(members) == 0 {
		return ""
	}
	inside := make(map[*node]bool, len(members))
	for _, n := range members {
		inside[n] = true
	}
	for _, n := range members {
		if n.config != nil && n.facts.IsTrigger() {
			return fmt.Sprintf("holds the trigger %q", n.name)
		}
		for _, l := range slices.Concat(n.in, n.out) {
			if l.Type != workflow.Main && inside[l.from] != inside[l.to] {
				return fmt.Sprintf("parts %q from its sub-node %q", l.To, l.From)
			}
		}
	}
	entry, entered := borderNode(members, inside, func(n *node) []*link { return n.in })
	exit, left := borderNode(members, inside, func(n *node) []*link { return n.out })
	switch {
	case !entered:
		return fmt.Sprintf("is entered at %q, which is not its one first node", entry.name)
	case !left:
		return fmt.Sprintf("is left at %q, which is not its one last node", exit.name)
	case entry != nil && exit != nil && entry.group > exit.group:
		return fmt.Sprintf("has no path from %q to %q", entry.name, exit.name)
	}
	joined := joinedTo(members[0], func(n *node) bool {
		was := inside[n]
		delete(inside, n)
		return was
	})
	if len(joined) < len(members) {
		return "has parts that are not linked to each other"
	}
	return ""
}

// borderNode finds the member whose main links, on one side, cross the group's border.
// There may be one, and it must be at the end of the group, unless the group is a loop and has no end.
func borderNode(members []*node, inside map[*node]bool, links func(*node) []*link) (border *node, ok bool) {
	var hasEnd, borderIsEnd bool
	for _, n := range members {
		crosses := false
		isEnd := true
		for _, l := range links(n) {
			if l.Type == workflow.Main && l.from != l.to {
				within := inside[l.from] && inside[l.to]
				crosses = crosses || !within
				isEnd = isEnd && !within
			}
		}
		hasEnd = hasEnd || isEnd
		if crosses && border != nil {
			return n, false
		}
		if crosses {
			border = n
			borderIsEnd = isEnd
		}
	}
	return border, border == nil || borderIsEnd || !hasEnd
}
