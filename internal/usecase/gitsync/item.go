package gitsync

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/sluice-mcp/sluice/internal/base/problem"
	"github.com/sluice-mcp/sluice/internal/control/gate"
	"github.com/sluice-mcp/sluice/internal/usecase/workflows"
)

// State is what became, or would become, of one workflow.
type State string

// The states.
const (
	Unchanged State = "unchanged"
	Create    State = "create"
	Update    State = "update"
	Delete    State = "delete"
	Kept      State = "kept"
	Conflict  State = "conflict"
	Pending   State = "pending"
	Failed    State = "error"
)

// Item reports on one workflow.
type Item struct {
	File string `json:"file"`
	// Name is given where the file holds several workflows.
	Name  string `json:"name,omitzero"`
	ID    string `json:"id,omitzero"`
	State State  `json:"state"`
	// Behind says that the instance has changes which the file lacks. A push leaves them as they are.
	Behind bool `json:"behind,omitzero"`
	// Publish says that the draft was, or would be, published.
	Publish bool `json:"publish,omitzero"`
	// NotPublished says why a draft is not, and Unfit is set if that is for a fault, which a person has to mend.
	NotPublished []string `json:"notPublished,omitzero"`
	Unfit        bool     `json:"unfit,omitzero"`
	// BeforePublishing are the steps to take for what the draft needs and the instance lacks.
	BeforePublishing []string `json:"beforePublishing,omitzero"`
	Changes          []string `json:"changes,omitzero"`
	// Reach is what the workflow can newly touch.
	Reach    []string            `json:"reach,omitzero"`
	Findings []workflows.Finding `json:"findings,omitzero"`
	Notes    []string            `json:"notes,omitzero"`
	// Operation waits for a person.
	Operation string `json:"operation,omitzero"`

	// saved is set once a push has stored a change, and savePublishes if the instance has no draft to keep that in.
	saved, savePublishes bool
}

func (i *Item) end(state State, notes ...string) {
	i.State = state
	i.Notes = append(i.Notes, notes...)
}

// Idle reports whether there is nothing to say of the workflow.
func (i *Item) Idle() bool {
	return i.State == Unchanged && !i.Behind && !i.Publish && len(i.NotPublished) == 0
}

// Place is the file, with the workflow's name if it holds several.
func (i *Item) Place() string {
	if i.Name == "" {
		return i.File
	}
	return i.File + " (" + i.Name + ")"
}

// Lines are the changes and all remarks on them.
func (i *Item) Lines() []string {
	lines := slices.Concat(i.Changes, i.Notes)
	if i.Behind {
		lines = append(lines, "the instance has changes that the file lacks; they stay, and a pull brings them")
	}
	for _, step := range i.BeforePublishing {
		lines = append(lines, "before publishing: "+step)
	}
	for _, reason := range i.NotPublished {
		lines = append(lines, "not published: "+reason)
	}
	return lines
}

// Stuck reports whether a person has to mend something.
func (i *Item) Stuck() bool { return i.State == Conflict || i.State == Failed }

// conflict is the error for two sides that cannot be joined.
type conflict struct{ reasons, changes []string }

func conflictOf(reasons ...string) *conflict { return &conflict{reasons: reasons} }

func (c *conflict) Error() string { return strings.Join(c.reasons, "; ") }

// fail reports in an item why its workflow got no further.
func (s *session) fail(item *Item, err error) {
	if c, ok := errors.AsType[*conflict](err); ok {
		item.Changes = c.changes
		item.end(Conflict, c.reasons...)
		return
	}
	if pending, ok := errors.AsType[gate.Pending](err); ok {
		item.Operation = pending.ID
		item.end(Pending, fmt.Sprintf("a person decides with `sluice operations approve %s`; then push again", pending.ID))
		return
	}
	told := problem.From(err)
	if refusal, ok := told.Details.(workflows.Refusal); ok {
		item.Findings = refusal.Errors
		told = &problem.Error{Message: told.Message}
	}
	item.end(Failed, s.Call("").Redactor.Text(strings.TrimSuffix(told.Message+". "+told.Hint, " ")))
}
