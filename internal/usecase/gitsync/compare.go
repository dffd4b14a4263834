package gitsync

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/sluice-mcp/sluice/internal/base/problem"
	"github.com/sluice-mcp/sluice/internal/model/workflow"
)

// Difference is what turns a workflow on one side into that on the other.
type Difference struct {
	Name    string   `json:"name"`
	State   State    `json:"state"`
	Changes []string `json:"changes"`
}

// Compare pairs workflows by name, unless each side is a single one. A single one is compared only with its namesake.
// filter is the one with which the sides were read, and it is an error if it chose nothing.
func Compare(before, after *Side, filter Filter) ([]Difference, error) {
	for _, name := range filter.Names {
		if !before.has(name) && !after.has(name) {
			return nil, problem.New(problem.NotFound, "neither side has a workflow named %q", name)
		}
	}
	if len(filter.Tags) > 0 && len(before.entries)+len(after.entries) == 0 {
		return nil, problem.New(problem.NotFound, "neither side has a workflow with the tags %q", filter.Tags)
	}
	c := comparison{before, after}
	left, right := c.withoutEqualPairs()
	differences := []Difference{}
	for _, now := range right {
		if i := slices.IndexFunc(left, func(old *entry) bool { return c.belongTogether(old, now) }); i >= 0 {
			differences = append(differences, Difference{now.name, Update, c.changes(left[i], now)})
			left = slices.Delete(left, i, i+1)
		} else if !before.single {
			differences = append(differences, Difference{now.name, Create, []string{compare(nil, now.content.unpack()).Summary()}})
		}
	}
	for _, old := range left {
		if !after.single {
			differences = append(differences, Difference{old.name, Delete, []string{compare(old.content.unpack(), nil).Summary()}})
		}
	}
	return differences, nil
}

type comparison struct{ before, after *Side }

func (c comparison) belongTogether(old, now *entry) bool {
	return old.name == now.name || c.before.single && c.after.single
}

// withoutEqualPairs comes first, since workflows of one name may stand in any order.
func (c comparison) withoutEqualPairs() (left, right []*entry) {
	left = slices.Clone(c.before.entries)
	for _, now := range c.after.entries {
		if i := slices.IndexFunc(left, func(old *entry) bool { return c.belongTogether(old, now) && len(c.changes(old, now)) == 0 }); i >= 0 {
			left = slices.Delete(left, i, i+1)
		} else {
			right = append(right, now)
		}
	}
	return left, right
}

func (c comparison) changes(old, now *entry) (lines []string) {
	was, is := old.content.unpack(), now.content.unpack()
	was = c.before.asPushed(was, old, c.after.instance, is)
	is = c.after.asPushed(is, now, c.before.instance, was)
	if c.before.unnamed && c.after.unnamed {
		was.JSON().Set("name", is.JSON().Get("name")) // The files' own names are no difference.
	}
	if d := compare(was, is); !d.Empty() {
		lines = d.Lines(valueBytes)
	}
	return append(lines, otherSecrets(old.secrets, now.secrets)...)
}

// asPushed gives a file the names that an instance has for its ids, and takes what it may leave out from the instance's
// workflow. Two files, or two instances, are compared as they are.
func (s *Side) asPushed(wf *workflow.Workflow, e *entry, instance *session, theirs *workflow.Workflow) *workflow.Workflow {
	if s.instance != nil || instance == nil {
		return wf
	}
	s.siblings.name(wf, e.repository)
	instance.nameReferences(wf)
	if completed, err := instance.complete(wf, theirs); err == nil {
		return completed.Workflow
	}
	return wf
}

// otherSecrets names the nodes whose secrets differ. The marker stands for any secret, so it is equal to all.
func otherSecrets(before, after map[string]secrets) (lines []string) {
	for _, name := range slices.Sorted(maps.Keys(after)) {
		old, now := before[name], after[name]
		added := slices.DeleteFunc(slices.Clone(now.found), func(f foundSecret) bool { return old.has(f.text) })
		gone := slices.DeleteFunc(slices.Clone(old.found), func(f foundSecret) bool { return now.has(f.text) })
		if len(added) > old.markers && len(gone) > now.markers {
			lines = append(lines, fmt.Sprintf("a secret in %q differs", cmp.Or(name, "the description")))
		}
	}
	return lines
}
