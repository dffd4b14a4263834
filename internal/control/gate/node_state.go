package gate

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/base/problem"
	"github.com/sluice-mcp/sluice/internal/base/suggest"
	"github.com/sluice-mcp/sluice/internal/model/nodefacts"
	"github.com/sluice-mcp/sluice/internal/model/workflow"
	"github.com/sluice-mcp/sluice/internal/outside/n8n"
)

// n8n keeps a node's state, such as what a trigger has already seen, in staticData under the node's name.
// That has no draft, and runs go on writing it. So it is copied to a new name at the moment when that name goes live.

func stateKey(nodeName string) string { return "node:" + nodeName }

// planState has the state of renamed nodes copied, and warns of that which stays behind.
func (p *planner) planState(context.Context) error {
	a := &p.action
	if a.Update == nil && !a.Publish || p.differs("staticData") {
		return nil
	}
	running := cmp.Or(p.stored.PublishedView(), p.stored)
	renamed, err := p.renamedSince(running)
	if err != nil {
		return err
	}
	keepsRunning := p.stored.Published() && !p.savesLive()
	for _, old := range slices.Sorted(maps.Keys(renamed)) {
		name := renamed[old]
		_, inUse := running.Node(name)
		_, justRenamed := p.stored.Node(old)
		var fate string
		switch {
		case keepsRunning && (inUse || !p.abilities.DraftSaves):
			// The copy would overwrite the state of a running node, or publish the draft.
			fate = "It cannot be carried over to %q."
		case keepsRunning && !a.Publish:
			fate = "A publish through Sluice carries it over to %q, but one in n8n's editor does not."
		default:
			continue
		}
		delete(renamed, old)
		if (justRenamed || a.Publish) && p.stored.JSON().Get("staticData", stateKey(old)).Len() > 0 {
			p.warnings = append(p.warnings, fmt.Sprintf("n8n keeps the state of %q, such as what a trigger has already seen, under that name. "+fate, old, name))
		}
	}
	a.Renamed = renamed
	return nil
}

// renamedSince maps the old name of each node that goes live under another to the new one.
func (p *planner) renamedSince(running *workflow.Workflow) (map[string]string, error) {
	before := map[string]workflow.Node{}
	for _, n := range running.Nodes() {
		before[n.ID()] = n
	}
	renamed := map[string]string{}
	for _, n := range p.goingLive().Nodes() {
		was, existed := before[n.ID()]
		if !existed || n.ID() == "" || was.Name() == n.Name() || was.Type() != n.Type() {
			continue
		}
		facts, err := nodefacts.Load(p.call.Catalog, n)
		if err != nil {
			return nil, err
		}
		if !facts.Subscribes() {
			renamed[was.Name()] = n.Name()
		}
	}
	return renamed, nil
}

// carriedState returns the static data with the state of the renamed nodes under their new names too, or nil if they have none.
func carriedState(wf *workflow.Workflow, renamed map[string]string) (carried *jsontree.Value) {
	stored := wf.JSON().Get("staticData")
	for _, old := range slices.Sorted(maps.Keys(renamed)) {
		if state := stored.Get(stateKey(old)); state.Len() > 0 {
			if carried == nil {
				carried = stored.Clone()
			}
			carried.Set(stateKey(renamed[old]), state.Clone())
		}
	}
	return carried
}

// withState returns the save with the state that it carries over. That is read anew, as runs change it while a plan waits.
func (w *write) withState(ctx context.Context, body n8n.Body) (n8n.Body, error) {
	if carriedState(w.now, w.action.Renamed) == nil {
		return body, nil
	}
	latest, err := w.N8N.Workflow(ctx, w.action.ID)
	if err != nil {
		return body, err
	}
	body.JSON = body.JSON.Pick(body.JSON.Keys()...).Set("staticData", carriedState(latest, w.action.Renamed))
	return body, nil
}

// saveState carries the state over before a publish that has no save of its own. A failure does not stop the publish.
func (w *write) saveState(ctx context.Context) {
	if w.action.Update != nil || carriedState(w.now, w.action.Renamed) == nil {
		return
	}
	if err := w.saveDraftAgain(ctx); err != nil {
		w.note("The state of the renamed %s may not have been carried over: %s.", suggest.List(slices.Sorted(maps.Values(w.action.Renamed))), problem.From(err).Message)
	}
}

// saveDraftAgain sends the draft as it is, like any save, so that one from the editor which crosses it is kept.
func (w *write) saveDraftAgain(ctx context.Context) error {
	abilities, err := w.N8N.Abilities(ctx)
	if err != nil {
		return err
	}
	body, err := abilities.UpdateBody(w.now, w.now)
	if err != nil {
		return err
	}
	action := &workflowAction{ID: w.action.ID, Update: &body, Intended: n8n.ContentAsSent(w.now), Renamed: w.action.Renamed}
	save := &write{Attempt: w.Attempt, action: action, before: w.now, now: w.now}
	err = save.update(ctx)
	w.now = save.now
	w.notes = append(w.notes, save.notes...)
	return err
}
