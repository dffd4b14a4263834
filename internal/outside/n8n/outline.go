package n8n

import (
	"strings"

	"github.com/sluice-mcp/sluice/internal/base/jsontree"
)

const (
	// builtItems is how many items of each of a node's outputs, over all its runs, are sure to be trees.
	// Whatever takes a sample of items, or their shape, takes fewer.
	builtItems = 100
	// foldAbove is the size from which the tree of an answer would be worth several megabytes.
	foldAbove = 256 << 10
)

// parseExecutions reads an answer that holds executions at a depth: 0 for one, and 2 for a page.
// In a large answer it leaves most items folded.
func parseExecutions(text string, depth int) (*jsontree.Value, error) {
	if len(text) <= foldAbove {
		return jsontree.ParseText(text)
	}
	counts := itemCounts{}
	return jsontree.ParseOutline(text, func(path jsontree.Path) jsontree.Treatment {
		if len(path) <= depth {
			clear(counts)
			return jsontree.Enter
		}
		return counts.treat(path[depth:])
	})
}

// itemCounts has how many items each output of each node has had so far.
type itemCounts map[itemList]int

type itemList struct {
	// owner is a node's name, or a place on the stack.
	owner              jsontree.Step
	connection, output string
}

// Where an execution holds items. A * stands for any key or position.
var (
	// The stars are the node, its run, the type of connection, the output and the item.
	resultItem = strings.Split("data resultData runData * * data * * *", " ")
	// The node that failed or waits is on the stack, with all of its input.
	stackItem = strings.Split("data executionData nodeExecutionStack * data * * *", " ")
	// Loop and Merge nodes keep their items here, for the engine alone.
	loopState  = strings.Split("data executionData contextData", " ")
	mergeState = strings.Split("data executionData waitingExecution", " ")
)

func (c itemCounts) treat(path jsontree.Path) jsontree.Treatment {
	for _, place := range [][]string{resultItem, stackItem, loopState, mergeState} {
		switch {
		case !leadsTo(path, place):
			continue
		case len(path) < len(place):
			return jsontree.Enter
		case place[len(place)-1] != "*":
			return jsontree.Fold
		}
		list := itemList{owner: path[3], connection: path[len(path)-3].Key, output: path[len(path)-2].Key}
		c[list]++
		if c[list] > builtItems {
			return jsontree.Fold
		}
	}
	return jsontree.Build
}

func leadsTo(path jsontree.Path, place []string) bool {
	for i, step := range path {
		if i == len(place) || place[i] != "*" && place[i] != step.Key {
			return false
		}
	}
	return true
}
