package rehearse

import (
	"maps"
	"slices"
	"strings"

	"github.com/sluice-mcp/sluice/internal/analysis/itemshape"
	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/base/lazy"
	"github.com/sluice-mcp/sluice/internal/model/workflow"
)

// This file finds the values that differ on their way through the two versions, though nothing that is sent does.

// noteDivergence marks the changed nodes at which another value comes in or goes out, if a node reads it in both
// versions. Even if nothing that is sent differs in these scenarios, it may in others.
func (s *side) noteDivergence(was, is trial) {
	earlier, later := was.reached(), is.reached()
	for _, key := range s.changed {
		old, now := earlier[s.inOther[key]], later[key]
		if old.node == nil || now.node == nil || s.diverged[key] != "" {
			continue
		}
		given, taken := s.otherFields(old.outputItems(), now.outputItems()), s.otherFields(old.inputItems(), now.inputItems())
		if len(given)+len(taken) == 0 {
			continue
		}
		follows := now.node.reach()
		for _, name := range slices.Concat(given, taken) {
			readBefore := was.readers(name)
			if slices.ContainsFunc(is.readers(name), func(reader string) bool {
				return follows[later[reader].node.Node] && slices.Contains(readBefore, s.inOther[reader]) && (reader != key || slices.Contains(taken, name))
			}) {
				s.diverged[key] = name
			}
		}
		if s.diverged[key] == "" {
			s.diverged[key] = s.fieldTakenUnnamed(now.node, given, was, is)
		}
	}
}

// fieldTakenUnnamed names a field that differs in the items which a node after the changed one takes whole, or is "".
// Pinned logic counts as such a node, as its pin hides what it would pass on. given differ in the changed node's own items.
func (s *side) fieldTakenUnnamed(changed *node, given []string, was, is trial) string {
	earlier, later := was.reached(), is.reached()
	follows := changed.reach()
	for _, key := range slices.Sorted(maps.Keys(later)) {
		old, now := earlier[s.inOther[key]], later[key]
		isPinned := slices.ContainsFunc(is.situation.answers, func(a answer) bool { return a.node == key && s.pinsLogic(a) })
		if old.node == nil || !follows[now.node.Node] || !isPinned && !now.node.takesWholeItems() {
			continue
		}
		fields := s.otherFields(old.inputItems(), now.inputItems())
		if named, _ := now.namedBy(now.node); slices.Contains(named, changed.Node) {
			fields = append(fields, given...)
		}
		if len(fields) > 0 {
			return fields[0]
		}
	}
	return ""
}

// wholeItem matches code that takes an item, or its json, and does not go on to name a field.
var wholeItem = lazy.Regexp(`(\$json|\.json|\.item|\.(all|first|last)\(\))\s*($|[^\s\w.?\[]|\[\s*[^\s'"])|json\.\w+\(|\.all\(\)|\bitems\b`)

// takesWholeItems reports whether the node may act on a field that it does not name, for only some data.
func (n *node) takesWholeItems() bool {
	switch strings.TrimPrefix(n.Type(), workflow.BasePrefix) {
	case "removeDuplicates":
		return n.Value("compare").Str() != "selectedFields"
	case "compareDatasets":
		return true
	}
	return slices.ContainsFunc(n.Scripts, func(script itemshape.Script) bool {
		return wholeItem().MatchString(script.Code) && (n.Decides() || choice().MatchString(script.Code))
	})
}

// choice matches code that may do one thing or another, or that works out a key.
var choice = lazy.Regexp(`\b(if|switch|catch|filter|find|some|every|Set)\b|\?[^.]|&&|\|\||[\w)\]]\[\s*[^\s\d'"]`)

// otherFields names the fields in which two lists of items differ. A sub-workflow is given only the fields that it
// reads, so where nodes have moved to one, a field that is left out does not count.
func (s *side) otherFields(was, is []*jsontree.Value) (names []string) {
	for i := range min(len(was), len(is)) {
		for _, name := range slices.Concat(was[i].Keys(), is[i].Keys()) {
			old, now := was[i].Get(name), is[i].Get(name)
			if !jsontree.Equal(old, now) && (old != nil && now != nil || !s.wording.blurred) && !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	return names
}
