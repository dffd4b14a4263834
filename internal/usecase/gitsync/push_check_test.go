package gitsync_test

import (
	"strings"
	"testing"

	"github.com/sluice-mcp/sluice/internal/control/operation"
	"github.com/sluice-mcp/sluice/internal/usecase/gitsync"
)

func withSettings(settings string) string {
	return strings.Replace(plain("A", "One", "first"), `"settings":{`, `"settings":{`+settings+",", 1)
}

func TestAPlanNamesWhatN8nWouldRefuse(t *testing.T) {
	tagged := func(tag string) string { return `{"tags":["` + tag + `"],` + plain("A", "One", "first")[1:] }
	for text, want := range map[string]string{
		tagged(strings.Repeat("é", 25)): "has 25 characters",
		tagged("billing "):              "begins or ends with a space",
		withSettings(`"unheardOf":1`):   `does not accept the setting \"unheardOf\"`,
	} {
		s := newSite(t, map[string]string{"a.json": text})
		s.wantIn(spell(s.plan(gitsync.Request{})), `"error"`, want)

		s.put("a.json", tagged(strings.Repeat("é", 24)))
		s.push()
		s.put("a.json", text)
		s.wantIn(spell(s.plan(gitsync.Request{})), `"error"`, want)
	}
}

func TestSettingsThatOnlyTheEditorWritesStopNoPush(t *testing.T) {
	const unset = `"callerPolicy":"","saveDataErrorExecution":"","timezone":"DEFAULT","errorWorkflow":null`
	s := newSite(t, map[string]string{"a.json": withSettings(unset)})
	s.push()
	if items := s.plan(gitsync.Request{}); !items[0].Idle() {
		t.Error(spell(items))
	}

	s = newSite(t, nil)
	id := s.Seed(withSettings(unset + `,"engineType":"v2"`))
	s.pull(gitsync.Request{})
	s.edit("a.json", "first", "second")
	s.push()
	s.wantIn(s.stored(id), "second", "engineType")
}

func TestAPushSaysWhatItHasDone(t *testing.T) {
	s := newSite(t, map[string]string{"a.json": exported("a", "A", noOp), "b.json": exported("b", "B", calling("c")), "c.json": exported("c", "C", calling("b"))})
	want := func(r gitsync.Request, outcome string) {
		t.Helper()
		r.Dir = s.dir
		items, _, err := s.service.Push(t.Context(), r)
		if got := gitsync.Outcome(s.sound(items, err)); got != outcome {
			t.Fatalf("got %q, want %q: %s", got, outcome, spell(items))
		}
		if id := items[0].Operation; id != "" {
			must(s.app.Inbox.Decide(t.Context(), id, operation.Decision{Approved: true, By: "person"}))
		}
	}
	want(gitsync.Request{}, "Saved 3 drafts.")
	want(gitsync.Request{}, "There was nothing to push. 3 of 3 unchanged.")
	s.edit("a.json", "note of a", "edited")
	onlyA := gitsync.Filter{Names: []string{"A"}}
	want(gitsync.Request{Filter: onlyA, Publish: true}, "Saved 1 draft. Waiting for approval: 1 workflow.")
	want(gitsync.Request{Filter: onlyA, Publish: true}, "Published 1 workflow.")
	s.remove("a.json")
	want(gitsync.Request{Filter: onlyA, Prune: true}, "Waiting for approval: 1 workflow.")
	want(gitsync.Request{Prune: true}, "Deleted 1 workflow. 2 of 3 unchanged.")
}
