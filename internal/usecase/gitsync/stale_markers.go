package gitsync

import (
	"slices"
	"strings"

	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/base/lazy"
	"github.com/sluice-mcp/sluice/internal/model/redact"
	"github.com/sluice-mcp/sluice/internal/model/workflow"
)

// withoutStaleMarkers returns the file with the instance's value for each marker that stands for no secret.
// What counts as a secret differs between releases, and a marker means "what the instance has here" in all of them.
func (f *file) withoutStaleMarkers(theirs *workflow.Workflow) *file {
	fresh := *f
	grown := grownMarkers(f.base, theirs)
	fresh.workflow = refreshed(f.workflow, theirs, grown)
	fresh.base = refreshed(f.base, theirs, grown)
	return &fresh
}

var markerWithTail = lazy.Regexp(marker + `[:|$^%][\w+/=.~%!@#*:|$^-]*[\w=]`)

// grownMarkers takes off a marker the end of its secret, such as ":fx", where the base shows that and the instance's marker covers it.
func grownMarkers(base, theirs *workflow.Workflow) *strings.Replacer {
	var pairs []string
	if base != nil && redact.HasPlaceholder(base.JSON()) {
		now := theirs.JSON().String()
		for _, old := range markerWithTail().FindAllString(base.JSON().String(), -1) {
			if !strings.Contains(now, old[len(marker):]) {
				pairs = append(pairs, old, marker)
			}
		}
	}
	return strings.NewReplacer(pairs...)
}

func refreshed(wf, theirs *workflow.Workflow, grown *strings.Replacer) *workflow.Workflow {
	if wf == nil || !redact.HasPlaceholder(wf.JSON()) {
		return wf
	}
	wf = wf.Clone()
	refresh(wf.JSON(), theirs.JSON(), grown)
	return wf
}

func refresh(value, theirs *jsontree.Value, grown *strings.Replacer) {
	if theirs == nil || !redact.HasPlaceholder(value) {
		return
	}
	if value.Is(jsontree.String) {
		value.Replace(jsontree.NewString(refreshText(grown.Replace(value.Str()), theirs.Str())))
	}
	for key, member := range value.Members() {
		refresh(member, theirs.Get(key), grown)
	}
	for i, item := range value.Items() {
		other := counterpart(item, theirs)
		// Texts have no name to be found by, so only a list that is as long as it was can be read by position.
		if other == nil && item.Get("name") == nil && item.Get("id") == nil && value.Len() == theirs.Len() {
			other = theirs.At(i)
		}
		refresh(item, other, grown)
	}
}

// refreshText finds each marker's value in theirs by the text that leads up to it on its line.
func refreshText(text, theirs string) string {
	if text == marker && !strings.Contains(theirs, marker) && !redact.IsStandIn(theirs) {
		return theirs
	}
	parts := strings.Split(text, marker)
	done := parts[0]
	for _, following := range parts[1:] {
		lead := ("\n" + done)[strings.LastIndexByte("\n"+done, '\n'):]
		values := valuesAfter("\n"+theirs, lead, following)
		// The start of the line may have been edited, so the last of it is tried too.
		for _, length := range []int{24, 12, 7} {
			if len(values) == 0 && len(lead) > length {
				values = valuesAfter(theirs, lead[len(lead)-length:], following)
			}
		}
		value := marker
		if len(values) == 1 && !strings.Contains(values[0], marker) && !redact.IsStandIn(values[0]) {
			value = values[0]
		}
		done += value + following
	}
	return done
}

// valuesAfter returns the different values that follow the lead in a text. Each ends where what follows the marker starts.
func valuesAfter(text, lead, following string) []string {
	enders := "\n&\"'`\\" + following[:min(1, len(following))]
	var values []string
	for _, rest := range strings.Split(text, lead)[1:] {
		if end := strings.IndexAny(rest, enders); end >= 0 {
			rest = rest[:end]
		}
		values = append(values, rest)
	}
	slices.Sort(values)
	return slices.Compact(values)
}
