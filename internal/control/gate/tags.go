package gate

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/base/problem"
	"github.com/sluice-mcp/sluice/internal/base/suggest"
	"github.com/sluice-mcp/sluice/internal/model/workflow"
	"github.com/sluice-mcp/sluice/internal/outside/n8n"
)

// checkNewTags refuses, before anything is saved, a tag that n8n does not have and would not create.
func (p *planner) checkNewTags(ctx context.Context) error {
	for _, name := range p.change.AddTags {
		refusal := n8n.CheckTagName(name)
		if refusal == nil {
			continue
		}
		// An import can bring in a tag with any name.
		all, err := p.gate.options.Reader.Tags(ctx)
		if err != nil {
			return err
		}
		if !slices.ContainsFunc(all, func(tag workflow.Tag) bool { return strings.EqualFold(tag.Name, name) }) {
			return refusal
		}
	}
	return nil
}

func (w *write) setTags(ctx context.Context) error {
	ids, err := w.tagIDs(ctx)
	if err != nil {
		return fmt.Errorf("the tags were not changed: %w", err)
	}
	tags, err := w.Writer.SetWorkflowTags(ctx, w.now.ID(), ids)
	if err != nil {
		return w.recoverTags(ctx, err)
	}
	list, err := jsontree.From(tags)
	if err != nil {
		return err
	}
	tagged := w.now.Clone()
	tagged.JSON().Set("tags", list)
	if !w.hasPlannedTags(tagged) {
		return w.recoverTags(ctx, problem.New(problem.BadResponse, "the answer says that the tags are now %s", suggest.List(tagged.TagNames())))
	}
	w.now = tagged
	w.stored = storedChange
	return nil
}

func (w *write) hasPlannedTags(wf *workflow.Workflow) bool {
	names := wf.TagNames()
	return len(names) == len(*w.action.Tags) && !slices.ContainsFunc(*w.action.Tags, func(name string) bool { return !containsFold(names, name) })
}

// tagIDs finds the planned tags, whatever their case, and creates those that are new.
func (w *write) tagIDs(ctx context.Context) ([]string, error) {
	all, err := w.N8N.Tags(ctx)
	if err != nil {
		return nil, err
	}
	ids := []string{}
	for _, name := range *w.action.Tags {
		i := slices.IndexFunc(all, func(tag workflow.Tag) bool { return tag.Name == name })
		if i < 0 {
			i = slices.IndexFunc(all, func(tag workflow.Tag) bool { return strings.EqualFold(tag.Name, name) })
		}
		if i < 0 {
			created, err := w.Writer.CreateTag(ctx, name)
			if err != nil {
				return nil, err
			}
			i = len(all)
			all = append(all, created)
		}
		ids = append(ids, all[i].ID)
	}
	return ids, nil
}
