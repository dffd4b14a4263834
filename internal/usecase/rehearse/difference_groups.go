package rehearse

import (
	"cmp"
	"slices"

	"github.com/sluice-mcp/sluice/internal/base/lazy"
)

// DifferenceGroup is one difference, as it showed in several scenarios or runs.
type DifferenceGroup struct {
	Count int `json:"count"`
	// Example names the first scenario or execution that showed it. The values are from that one.
	Example string `json:"example"`
	Difference
}

// DifferenceGroups counts differences by their place. The zero value is empty.
type DifferenceGroups struct {
	groups  []DifferenceGroup
	byPlace map[[2]string]int
}

var listIndex = lazy.Regexp(`\[\d+\]`)

// Add counts the differences of one scenario or run.
func (g *DifferenceGroups) Add(example string, differences []Difference) {
	if g.byPlace == nil {
		g.byPlace = map[[2]string]int{}
	}
	counted := map[int]bool{}
	for _, d := range differences {
		key := [2]string{d.Node, listIndex().ReplaceAllString(d.Where, "[]")}
		if d.Where == WhereOutcome {
			key[0] = d.After.Str() + " " + d.failedAt
		}
		at, known := g.byPlace[key]
		if !known {
			at = len(g.groups)
			g.byPlace[key] = at
			g.groups = append(g.groups, DifferenceGroup{Example: example, Difference: d})
		}
		if !counted[at] {
			counted[at] = true
			g.groups[at].Count++
		}
	}
}

// shownGroups keeps an answer small.
const shownGroups = 20

// List returns the commonest groups, and how many it leaves out.
func (g *DifferenceGroups) List() (groups []DifferenceGroup, more int) {
	groups = slices.Clone(g.groups)
	slices.SortStableFunc(groups, func(a, b DifferenceGroup) int { return cmp.Compare(b.Count, a.Count) })
	shown := min(len(groups), shownGroups)
	return groups[:shown], len(groups) - shown
}
