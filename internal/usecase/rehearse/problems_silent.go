package rehearse

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/base/lazy"
	"github.com/sluice-mcp/sluice/internal/model/catalog"
	"github.com/sluice-mcp/sluice/internal/model/nodefacts"
)

// This file finds logic that did not do its work, in a run that went on all the same.

// n8nBraces matches an expression of n8n's. Other {{ }} may be meant for the templates of a service.
var n8nBraces = lazy.Regexp(`\{\{\s*\$(?:json|input|node|now|today|vars|env|\()[^{}]*\}\}`)

// checkBraces raises an expression that is sent as it is written, as its parameter lacks the leading =.
func (in *inspection) checkBraces(at place) {
	if len(at.node.Programs()) > 0 || !at.wasReached(at.node) {
		return
	}
	at.node.Parameters().Walk(jsontree.Keys("parameters"), func(path jsontree.Path, v *jsontree.Value) bool {
		written := n8nBraces().FindString(v.Str())
		if written != "" && !catalog.IsExpression(v) && in.sendsText(written) {
			message := fmt.Sprintf("%s is sent as it is written, because the value does not start with =.", in.stage.cut(written, 200))
			in.raise(at, Problem{Code: "not-evaluated", Parameter: path.String(), Message: message, sent: true})
		}
		return true
	})
}

// sendsText reports whether a text is in a request, a message or the response. A prompt does not count, as it may
// quote an expression to teach a model.
func (in *inspection) sendsText(text string) bool {
	has := func(v *jsontree.Value) bool {
		unescaped, _ := url.QueryUnescape(v.Str()) // what is no address is searched as it is
		return strings.Contains(v.Str(), text) || strings.Contains(unescaped, text)
	}
	return in.response != nil && contains(in.response.Body, has) ||
		slices.ContainsFunc(in.effects, func(e Effect) bool { return e.Prompt == nil && contains(e.Content(), has) })
}

// neverWorks matches the errors of code that is wrong whatever it is given, but for those of JSON.parse.
var neverWorks = lazy.Regexp(`\w is not defined|Unexpected (identifier|token|string|number|end of input)|Invalid or unexpected token|missing \) after`)

// checkSwallowed raises code that cannot work, and whose node is set to go on after an error.
func (in *inspection) checkSwallowed(at place) {
	message := at.swallowedByLogic()
	if neverWorks().MatchString(message) && !strings.Contains(message, "JSON") {
		in.raise(at, Problem{Code: "swallowed-error", Message: "Its code is at fault, and its settings let the run go on: " + in.stage.cut(message, 200)})
	}
}

// swallowedByLogic is the message with which a node of logic failed and let the run go on, or "".
// Such a node mostly catches the error itself, and gives it as an item.
func (at place) swallowedByLogic() string {
	_, pinned := at.pins[at.node.Name()]
	if at.node.how != nodefacts.Computes || !at.node.GoesOnAfterFailure() || pinned {
		return ""
	}
	if failure := at.swallowed(); failure != nil {
		return failure.Get("message").Str()
	}
	for _, item := range at.outputItems() {
		failure := item.Get("error")
		passedOn := func(input *jsontree.Value) bool { return jsontree.Equal(input.Get("error"), failure) }
		if failure != nil && !slices.ContainsFunc(at.inputItems(), passedOn) {
			return cmp.Or(failure.Get("message").Str(), failure.Str())
		}
	}
	return ""
}

// checkUnheard raises the failure of a sub-workflow whose caller does not wait for it.
func (in *inspection) checkUnheard(sc *scope) {
	failure, last := sc.Data.Get("resultData", "error"), place{sc, sc.byName[sc.lastNode()]}
	waits := sc.caller.node.Parameters().Get("options", "waitForSubWorkflow")
	if failure.Absent() || last.node == nil || !waits.Is(jsontree.Bool) || waits.True() {
		return
	}
	if in.failedAsScripted(last) || sc.pins[last.node.Name()].Error != "" || len(in.origins.of(append(last.inputs(), last)...)) > 0 {
		return
	}
	message := fmt.Sprintf("It fails, and %q does not wait to hear of it: %s", sc.caller.node.Name(), in.stage.cut(failure.Get("message").Str(), 200))
	in.raise(last, Problem{Code: "swallowed-error", Message: message})
}
