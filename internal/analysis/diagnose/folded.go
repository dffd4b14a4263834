package diagnose

import (
	"cmp"
	"strings"

	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/model/redact"
)

// A large execution arrives with most of its items folded: see jsontree.ParseOutline. They can be counted as they are.
// To look into any but the first hundred of a node's output, go through Execution.Item.

// studiedAtOnce is how many folded items are trees at one time while their secrets are learned.
const studiedAtOnce = 64

// Hiding returns the execution as Hide would, but leaves folded items folded, so that it takes little room.
// Their secrets are learned now. Data has an empty object in place of each, and so holds no secret.
func (e Execution) Hiding(redactor *redact.Redactor, workflowData *jsontree.Value) Execution {
	// The data is copied first and searched afterwards. Unless the caller keeps it, the original is freed in between.
	original := e.Data
	e.Data = nil
	e.hider = &hider{redactor: redactor, keepsFolded: true}
	e.Data, e.Workflow = e.hider.hide(original, workflowData)
	return e
}

// Item returns one of the execution's items with its content, which is hidden if the execution is.
func (e Execution) Item(item *jsontree.Value) *jsontree.Value {
	if e.hider == nil {
		return item.Unfolded()
	}
	source, folded := e.hider.folded[item]
	if !folded {
		return item
	}
	// What is secret can depend on its place, so the item is hidden as those are that were never folded: in a list.
	return e.hider.redactor.Tree(jsontree.NewArray(e.hider.unfold(source))).At(0)
}

// firstItems is Item for up to so many items.
func (e Execution) firstItems(items []*jsontree.Value, most int) []*jsontree.Value {
	first := make([]*jsontree.Value, min(len(items), most))
	for i := range first {
		first[i] = e.Item(items[i])
	}
	return first
}

// errorIn returns the error that an item passes on, if it has one.
func (e Execution) errorIn(item *jsontree.Value) *jsontree.Value {
	source := item.Str()
	if e.hider != nil {
		source = e.hider.folded[item]
	}
	if source != "" && !strings.Contains(source, `"error"`) {
		return nil
	}
	item = e.Item(item)
	return cmp.Or(item.Get("error"), item.Get("json", "error"))
}

// settleFolded unfolds the folded items of data in place, or else learns their secrets and sets them aside.
func (h *hider) settleFolded(data *jsontree.Value) {
	items := foldedItems(data)
	if !h.keepsFolded {
		for _, item := range items {
			item.Replace(item.Unfolded())
		}
		return
	}
	h.folded = make(map[*jsontree.Value]string, len(items))
	studied := jsontree.NewArray()
	for _, item := range items {
		h.folded[item] = item.Str()
		studied.Append(h.unfold(item.Str()))
		item.Replace(jsontree.NewObject())
		if studied.Len() == studiedAtOnce {
			h.redactor.Study(studied)
			studied = jsontree.NewArray()
		}
	}
	h.redactor.Study(studied)
}

func (h *hider) unfold(source string) *jsontree.Value {
	item := jsontree.NewString(source).Unfolded()
	h.hideParts(item)
	return item
}

func foldedItems(data *jsontree.Value) (folded []*jsontree.Value) {
	for _, run := range Runs(data) {
		for _, outputs := range run.JSON.Get("data").Members() {
			for _, output := range outputs.Items() {
				for _, item := range output.Items() {
					if item.Is(jsontree.String) {
						folded = append(folded, item)
					}
				}
			}
		}
	}
	return folded
}
