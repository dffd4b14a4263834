package gate

import (
	"context"
	"slices"
	"strings"

	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/base/problem"
	"github.com/sluice-mcp/sluice/internal/base/suggest"
	"github.com/sluice-mcp/sluice/internal/model/workflow"
	"github.com/sluice-mcp/sluice/internal/outside/n8n"
	"github.com/sluice-mcp/sluice/internal/transform/diff"
	"github.com/sluice-mcp/sluice/internal/transform/merge"
)

// rescueRounds bounds the saves that put others' work back, as each may meet yet another save.
const rescueRounds = 3

// rescue puts back what others saved between Sluice's read and its write. n8n has no conditional save, but its
// history keeps each graph. If the two cannot be joined, theirs stays and the edit fails.
func (w *write) rescue(ctx context.Context) error {
	r := &race{write: w, saved: w.now, known: map[string]bool{w.before.VersionID(): true, w.ownVersion: true}}
	for round := 0; ; round++ {
		found, err := r.look(ctx)
		switch {
		case err != nil || !found:
			r.noteUnseen(err)
			return r.verdict()
		case round == rescueRounds:
			return r.giveUp("others keep saving")
		case w.savesLive():
			return r.giveUp("this n8n would publish it unreviewed if Sluice put it back")
		}
		if err := r.putBack(ctx); err != nil {
			return r.giveUp("putting it back failed: " + problem.From(err).Message)
		}
	}
}

// race is one save of Sluice's, and the saves of others that came close to it.
type race struct {
	*write
	// saved is n8n's answer to the save.
	saved *workflow.Workflow
	// known has the versions that are Sluice's own or have been read.
	known map[string]bool
	// theirs is the workflow as it would be without Sluice's save, and versions are the saves that it joins.
	theirs   *workflow.Workflow
	versions []string
	// conflicts are why the two could not be joined.
	conflicts []string
}

// rise is how far n8n's counter of saves that change nodes or settings moved with Sluice's. More than 1 shows another.
func (r *race) rise() (rise int, counted bool) {
	from, had := r.before.JSON().Get("versionCounter").Int()
	to, has := r.saved.JSON().Get("versionCounter").Int()
	return to - from, had && has
}

// ours is the draft that Sluice meant to leave.
func (r *race) ours() *workflow.Workflow {
	return withContent(r.before, r.action.Intended, workflow.ContentKeys...)
}

// newVersions lists the versions since the one that was read, oldest first. The counter alone would miss a change of links.
func (r *race) newVersions(ctx context.Context) ([]string, error) {
	route := n8n.At("/workflows/%s/history", r.before.ID())
	if r.action.Update.Draft {
		route = route.With("limit", "20") // Older releases refuse a limit.
	}
	history, _, err := r.N8N.Page(ctx, route)
	if read := slices.IndexFunc(history, func(v *jsontree.Value) bool { return v.Get("versionId").Str() == r.before.VersionID() }); read >= 0 {
		history = history[:read]
	} else {
		history = slices.DeleteFunc(history, func(v *jsontree.Value) bool {
			return v.Get("createdAt").Str() <= r.before.JSON().Get("updatedAt").Str()
		})
	}
	var ids []string
	for _, version := range slices.Backward(history) {
		if id := version.Get("versionId").Str(); !r.known[id] {
			ids = append(ids, id)
		}
	}
	return ids, err
}

// look reads the versions that others have saved, and reports whether there is a new one.
func (r *race) look(ctx context.Context) (found bool, err error) {
	if r.sameGraph(r.saved) {
		r.known[r.saved.VersionID()] = true
	}
	ids, err := r.newVersions(ctx)
	// A single new version is Sluice's own, even if n8n has filled in or rebound something.
	alone := r.theirs == nil && slices.Equal(ids, []string{r.saved.VersionID()}) && !r.sameGraph(r.before)
	if err != nil || len(ids) == 0 || alone {
		return false, err
	}
	now, err := r.N8N.Workflow(ctx, r.before.ID())
	if err != nil {
		return false, err
	}
	for _, id := range ids {
		version, err := r.N8N.WorkflowVersion(ctx, r.before.ID(), id)
		if err != nil {
			return false, err
		}
		r.known[id] = true
		graph := r.before.WithGraphOf(version)
		if r.sameGraph(graph) || now.VersionID() == r.saved.VersionID() && id != now.VersionID() && r.neverStored(version) {
			continue
		}
		found = true
		r.versions = append(r.versions, id)
		r.take(graph)
	}
	if found {
		r.now = now
		r.written = r.ours()
	}
	return found, nil
}

// neverStored is true of a version that a failed save left in the history: overwriting its nodes would have been counted.
func (r *race) neverStored(version *workflow.Workflow) bool {
	rise, counted := r.rise()
	return counted && rise < 2 && version.JSON().Get("createdAt").Str() < r.saved.JSON().Get("updatedAt").Str() &&
		!jsontree.Equal(version.JSON().Get("nodes"), r.before.JSON().Get("nodes"))
}

// take adds a save to theirs. Of two that cannot be joined the later counts, as it would have without Sluice.
func (r *race) take(version *workflow.Workflow) {
	if r.theirs != nil {
		if joined, conflicts := merge.Fields(r.Catalog, r.before, r.theirs, version); conflicts == nil {
			version = joined
		}
	}
	r.theirs = version
}

// putBack saves both changes or, after a conflict, theirs alone.
func (r *race) putBack(ctx context.Context) error {
	// Sluice's save sent no other field that it did not change, so n8n still has theirs.
	joined, conflicts := merge.Fields(r.Catalog, asSent(r.before), r.ours(), asSent(r.theirs))
	if conflicts != nil || r.conflicts != nil {
		if r.conflicts == nil {
			r.conflicts = conflicts
		}
		joined = asSent(r.theirs)
	}
	next := withContent(r.now, joined.JSON(), workflow.GraphKeys...)
	r.followPins(next)
	if diff.Compare(r.now, next).Empty() {
		return nil
	}
	abilities, err := r.N8N.Abilities(ctx)
	if err != nil {
		return err
	}
	body, err := abilities.UpdateBody(r.now, next)
	if err != nil {
		return err
	}
	saved, err := r.Writer.UpdateWorkflow(ctx, r.now.ID(), body)
	if err != nil {
		return err
	}
	r.now = saved.Workflow
	if diff.Compare(next, withContent(next, r.now.JSON(), workflow.GraphKeys...)).Empty() {
		r.known[r.now.VersionID()] = true
	}
	return nil
}

// followPins puts the pinned data of next under the names that its nodes have. n8n's history does not hold that data,
// so it is under the names of whichever side sent it last.
func (r *race) followPins(next *workflow.Workflow) {
	pins := next.JSON().Get("pinData").Clone()
	names := map[string]string{}
	for _, n := range next.Nodes() {
		names[n.ID()] = n.Name()
	}
	taken := next.NodesByName()
	for _, n := range slices.Concat(r.ours().Nodes(), r.theirs.Nodes()) {
		_, inUse := taken[n.Name()]
		if name := names[n.ID()]; !inUse && n.ID() != "" && name != "" && pins.Has(n.Name()) && !pins.Has(name) {
			pins.Rename(n.Name(), name)
		}
	}
	next.JSON().Set("pinData", pins)
}

// noteUnseen tells of a save that n8n counted and that its history does not show. cause is why that could not be read.
func (r *race) noteUnseen(cause error) {
	rise, _ := r.rise()
	if r.ownVersion != "" {
		rise--
	}
	// Where a save also publishes, n8n counts that too.
	if rise < 2 || r.theirs != nil || r.savesLive() {
		return
	}
	r.written = r.ours()
	if cause != nil {
		r.note("Someone else saved the workflow just before this edit, which may have overwritten their change. n8n's history could not be read to put it back. Tell them.")
	} else {
		r.note("Someone else saved the workflow's settings at the same moment as this edit. Have them check that their change is still there.")
	}
}

func (r *race) verdict() error {
	const hint = "Read the workflow, check that your edit still fits, and send it again."
	switch {
	case r.theirs == nil:
		return nil
	case r.conflicts != nil:
		r.written = withContent(r.written, r.before.JSON(), workflow.GraphKeys...)
		r.followPins(r.written)
		if diff.Compare(r.before, r.written).Empty() {
			r.stored = storedNothing
		}
		return problem.New(problem.StaleRevision, "someone else saved the workflow at the same moment, and their nodes and links were put back in place of yours, because %s",
			strings.Join(r.conflicts, ", and ")).WithHint(hint)
	case r.action.Publish:
		return problem.New(problem.StaleRevision, "the workflow was not published, because someone else saved it at the same moment, and the draft now holds both changes").WithHint(hint)
	}
	r.note("Someone else saved the workflow at the same moment. Their change was merged back from n8n's history: %s.", diff.Compare(r.before, withContent(r.before, r.theirs.JSON(), workflow.GraphKeys...)).Summary())
	return nil
}

// giveUp leaves the draft as it is, and says where the others' work is.
func (r *race) giveUp(why string) error {
	r.note("Someone else saved the workflow at the same moment, and their change may be overwritten, as %s. Tell them: it is in n8n's history as %s, which n8n_workflow_versions reads with source native.",
		why, suggest.List(r.versions))
	if r.action.Publish && r.action.Update.Draft {
		return problem.New(problem.StaleRevision, "the workflow was not published, because someone else saved it at the same moment")
	}
	return nil
}
