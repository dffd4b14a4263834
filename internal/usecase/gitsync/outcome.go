package gitsync

import (
	"fmt"
	"strings"

	"github.com/sluice-mcp/sluice/internal/base/suggest"
)

// CountUnchanged counts, in words, the workflows of which there is nothing to say.
func CountUnchanged(items []*Item) string {
	return fmt.Sprintf("%d of %d unchanged", count(items, (*Item).Idle), len(items))
}

// Outcome says in a line what a push that was applied has done, and what it has left undone.
func Outcome(items []*Item) string {
	var sentences []string
	tell := func(format, noun string, applies func(*Item) bool) {
		if n := count(items, applies); n > 0 {
			sentences = append(sentences, fmt.Sprintf(format, suggest.Count(n, noun)))
		}
	}
	published := func(i *Item) bool { return i.Publish || i.saved && i.savePublishes }
	tell("Saved %s.", "draft", func(i *Item) bool { return i.saved && !published(i) })
	tell("Published %s.", "workflow", published)
	tell("Deleted %s.", "workflow", func(i *Item) bool { return i.State == Delete })
	tell("Waiting for approval: %s.", "workflow", func(i *Item) bool { return i.State == Pending })
	tell("Could not publish %s.", "workflow", func(i *Item) bool { return i.Unfit })
	tell("Failed on %s.", "workflow", (*Item).Stuck)
	if len(sentences) == 0 {
		sentences = []string{"There was nothing to push."}
	}
	if count(items, (*Item).Idle) > 0 {
		sentences = append(sentences, CountUnchanged(items)+".")
	}
	return strings.Join(sentences, " ")
}

func count(items []*Item, applies func(*Item) bool) (n int) {
	for _, item := range items {
		if applies(item) {
			n++
		}
	}
	return n
}
