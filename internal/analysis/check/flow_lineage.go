package check

import (
	"slices"

	"github.com/sluice-mcp/sluice/internal/analysis/itemshape"
	"github.com/sluice-mcp/sluice/internal/model/nodefacts"
	"github.com/sluice-mcp/sluice/internal/model/workflow"
)

// feeding returns the main links by which the items on a link came into the node that it leaves.
func feeding(l *link) []*link {
	links := linksInto(l.from)
	if !isBatcher(l.from) || !slices.ContainsFunc(links, entersLoop) {
		return links
	}
	// The batches are made of what entered the loop, and its result of what came back.
	return slices.DeleteFunc(slices.Clone(links), func(in *link) bool { return entersLoop(in) != l.carriesBatches() })
}

// linksInto returns the main links along which items can come to a node. The slice must not be changed.
func linksInto(n *node) []*link {
	idle := func(l *link) bool { return l.Type != workflow.Main || !l.from.reachable }
	if !slices.ContainsFunc(n.in, idle) {
		return n.in
	}
	return slices.DeleteFunc(slices.Clone(n.in), idle)
}

// descends reports whether the items on a link may have come through the source.
func (g *graph) descends(l *link, source *node) bool {
	return l.from == source || g.leadsTo(source, l.from)
}

// lineFrom returns the links from the source to n, last first, if there is just one way and it is not too long.
func (g *graph) lineFrom(source, n *node) []*link {
	var line []*link
	for links := linksInto(n); len(line) < maxLookBack; {
		var only *link
		for _, l := range links {
			if !g.descends(l, source) {
				continue
			}
			if only != nil {
				return nil
			}
			only = l
		}
		if only == nil {
			return nil
		}
		line = append(line, only)
		if only.from == source {
			return line
		}
		links = feeding(only)
	}
	return nil
}

// madeBy goes back from a node past those that pass items on unchanged, and returns the link from the node that made
// them. It is nil if they may come from several.
func madeBy(n *node) *link {
	links := linksInto(n)
	for range maxLookBack {
		if len(links) != 1 {
			return nil
		}
		if from := links[0].from; !from.Disabled() && (from.config == nil || from.facts.Items() != nodefacts.SameItems) {
			return links[0]
		}
		links = feeding(links[0])
	}
	return nil
}

// listBehind returns the node that turned one item into the many that n gets, or nil.
func (f *flow) listBehind(n *node) *node {
	var source *node
	links := linksInto(n)
	for i := 0; i < maxLookBack && len(links) == 1 && f.carried(links[0]).Count == itemshape.Many; i++ {
		source = links[0].from
		if source.runs() && source.facts.Yield() == nodefacts.ListEach {
			break
		}
		links = feeding(links[0])
	}
	return source
}

// reader returns the node of the main flow in whose turn a script of n runs, or nil if there is not just one.
func (p *pass) reader(n *node) *node {
	if !n.reachable || p.alone {
		return nil
	}
	if takesItems(n) {
		return n
	}
	if hosts := n.hosts(); len(hosts) == 1 && !hosts[0].Disabled() {
		return hosts[0]
	}
	return nil
}

// sourceOf returns the node whose output a reference reads, if links lead from there to the reader.
func (p *pass) sourceOf(ref scriptRef, reader *node) *node {
	source := p.byName[ref.Name]
	if source == nil || reader == nil || source == reader || !source.reachable || !p.leadsTo(source, reader) {
		return nil
	}
	return source
}

type question struct {
	rule           *Rule
	reader, source *node
}

// asksAgain reports whether the rule has just looked at the way between the two nodes. A node often has many fields from one other.
func (f *flow) asksAgain(reader, source *node) bool {
	last := f.asked
	f.asked = question{f.rule, reader, source}
	return last == f.asked
}

// perItem reports whether the node evaluates the script once for each of its items.
func perItem(n *node, t *text) bool {
	if n.runsOnce() || !takesItems(n) {
		return false
	}
	if t.isCode {
		return n.facts.Runtime() == nodefacts.InEachItem
	}
	return !n.facts.AnswersCaller() && (n.facts.Yield() == nodefacts.OneEach || n.facts.Yield() == nodefacts.SomeEach || n.facts.Decides())
}
