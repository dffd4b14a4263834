package gitsync_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sluice-mcp/sluice/internal/usecase/gitsync"
)

// plain is a workflow that has no id, as pull writes it. The note tells its content from that of a copy.
func plain(name, node, note string) string {
	return `{"name":"` + name + `","settings":{"executionOrder":"v1"},"connections":{},"nodes":[{"id":"n","name":"` + node +
		`","type":"n8n-nodes-base.manualTrigger","typeVersion":1,"position":[0,0],"parameters":{},"notes":"` + note + `"}]}`
}

func (s *site) remove(name string) { must(0, os.Remove(filepath.Join(s.dir, name))) }

func TestAFileKeepsItsOwnWorkflow(t *testing.T) {
	type files = map[string]string
	a, b, copyOfA := plain("A", "One", "a"), plain("B", "Two", "b"), plain("B", "One", "b")
	for name, c := range map[string]struct {
		before, after files
		// was has the earlier file of each later one, and "" for a new workflow.
		was files
	}{
		"files change places":        {files{"a.json": a, "b.json": b}, files{"a.json": b, "b.json": a}, files{"a.json": "b.json", "b.json": "a.json"}},
		"copies change places":       {files{"a.json": a, "b.json": copyOfA}, files{"a.json": copyOfA, "b.json": a}, files{"a.json": "b.json", "b.json": "a.json"}},
		"edited files change places": {files{"a.json": a, "b.json": b}, files{"a.json": plain("B", "Two", "x"), "b.json": plain("A", "One", "y")}, files{"a.json": "b.json", "b.json": "a.json"}},
		"exports of one id change places": {
			files{"a.json": exported("x", "A", ""), "b.json": exported("x", "B", "")},
			files{"b.json": exported("x", "A", ""), "a.json": exported("x", "B", "")}, files{"a.json": "b.json", "b.json": "a.json"},
		},
		"a new file takes the path":  {files{"a.json": a}, files{"old.json": a, "a.json": b}, files{"old.json": "a.json", "a.json": ""}},
		"a name is handed on":        {files{"a.json": a, "b.json": b}, files{"a.json": plain("Old", "One", "a"), "b.json": plain("A", "Two", "b")}, files{"a.json": "a.json", "b.json": "b.json"}},
		"renamed and rebuilt":        {files{"a.json": a}, files{"a.json": b}, files{"a.json": "a.json"}},
		"moved and renamed":          {files{"a.json": a}, files{"c.json": plain("C", "One", "a")}, files{"c.json": "a.json"}},
		"replaced by a similar one":  {files{"a.json": a}, files{"b.json": copyOfA}, files{"b.json": ""}},
		"replaced by two copies":     {files{"a.json": a}, files{"c.json": plain("C", "One", "a"), "d.json": plain("D", "One", "a")}, files{"c.json": "", "d.json": ""}},
		"another export at its path": {files{"a.json": exported("a", "A", "")}, files{"a.json": exported("b", "B", "")}, files{"a.json": ""}},
		"edited namesakes change places": {
			files{"a.json": exported("a", "A", ""), "b.json": exported("b", "A", "")},
			files{"a.json": exported("b", "A", noOp), "b.json": exported("a", "A", noOp)}, files{"a.json": "b.json", "b.json": "a.json"},
		},
		"a new export takes name and path": {
			files{"a.json": exported("a", "A", "")},
			files{"a.json": exported("b", "A", ""), "old.json": exported("a", "Old", "")}, files{"a.json": "", "old.json": "a.json"},
		},
		"an export takes another's name and path": {
			files{"a.json": exported("a", "A", ""), "b.json": exported("b", "B", "")},
			files{"a.json": exported("b", "A", ""), "b.json": exported("a", "B", "")}, files{"a.json": "b.json", "b.json": "a.json"},
		},
		"exported anew elsewhere": {files{"a.json": exported("a", "A", "")}, files{"a.json": exported("b", "A", "")}, files{"a.json": "a.json"}},
		"one of two copies is left, renamed": {
			files{"a.json": exported("x", "A", ""), "b.json": exported("x", "B", "")}, files{"c.json": exported("x", "C", noOp)}, files{"c.json": ""},
		},
		"exported under a new name": {files{"a.json": exported("a", "A", "")}, files{"b.json": exported("a", "B", withTable)}, files{"b.json": "a.json"}},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t, c.before)
			ids := s.push()
			for name := range c.before {
				s.remove(name)
			}
			for name, text := range c.after {
				s.put(name, text)
			}
			seen := 0
			for _, item := range s.sound(s.plan(gitsync.Request{}), nil) {
				if item.State == gitsync.Kept {
					continue
				}
				if seen++; item.ID != ids[c.was[item.File]] {
					t.Errorf("%s stands for %q of %v", item.File, item.ID, ids)
				}
			}
			if seen != len(c.after) {
				t.Errorf("the plan has %d files", seen)
			}
			s.push()
		})
	}
}

func TestADownloadStandsForTheWorkflowThatItCameFrom(t *testing.T) {
	s := newSite(t, map[string]string{"a.json": plain("A", "One", "a")})
	a, b := s.push()["a.json"], s.Seed(plain("B", "Two", "b"))
	s.put("a.json", s.stored(b))
	if item := s.plan(gitsync.Request{})[0]; item.ID != b {
		t.Errorf("the download of B would be saved over %s", item.ID)
	}

	s.remove("a.json")
	s.inEditor(a, `"name":"A"`, `"name":"Renamed"`)
	s.inEditor(a, "One", "Other")
	s.put("Renamed.json", s.stored(a))
	if s.push()["Renamed.json"] != a {
		t.Error("the download of A has lost its workflow")
	}
}

func TestABaseFollowsItsFile(t *testing.T) {
	s := newSite(t, map[string]string{"a.json": plain("A", "One", "a")})
	id := s.push()["a.json"]
	s.remove("a.json")
	s.put("moved.json", plain("A", "One", "a"))
	s.push()
	s.put("moved.json", plain("B", "Two", "b"))
	if s.push()["moved.json"] != id {
		t.Error("the workflow was created anew")
	}
}

func TestANameIsFreeAgainOnceFileAndWorkflowAreGone(t *testing.T) {
	for name, sync := range map[string]func(*site){
		"push": func(s *site) { s.push() },
		"pull": func(s *site) { s.pull(gitsync.Request{}) },
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t, map[string]string{"a.json": plain("A", "One", "a"), "b.json": plain("B", "Two", "b")})
			s.archive(s.push()["a.json"])
			s.remove("a.json")
			sync(s)
			s.put("a.json", plain("A", "One", "again"))
			s.wantIn(s.stored(s.push()["a.json"]), "again")
		})
	}
}

func TestAPushThatWasCutShortBeforeTheTagsGoesOn(t *testing.T) {
	s := newSite(t, map[string]string{"a.json": `{"tags":["billing"],"description":"why",` + plain("A", "One", "a")[1:]})
	id := s.Seed(plain("A", "One", "a"))
	s.push()
	s.wantIn(s.stored(id), "billing", "why")
}

func TestANewFileDiffersFromAllOthersInMoreThanCase(t *testing.T) {
	s := newSite(t, map[string]string{"Orders.json": plain("Other", "One", "a"), "ORDERS-2.json": "{}"})
	s.Seed(plain("Orders", "One", "b"))
	s.wantIn(spell(s.pull(gitsync.Request{})), "orders-3.json")
}

func TestALinkToAFolderIsToldOfAndRemovesNothing(t *testing.T) {
	s := newSite(t, map[string]string{"team/a.json": plain("A", "One", "a")})
	must(0, os.Symlink(t.TempDir(), filepath.Join(s.dir, "shared")))
	var skipped []string
	s.plan(gitsync.Request{OnSkipped: func(paths []string) { skipped = paths }})
	s.wantIn(strings.Join(skipped, " "), "shared")

	s.push()
	elsewhere := filepath.Join(t.TempDir(), "team")
	must(0, os.Rename(filepath.Join(s.dir, "team"), elsewhere))
	must(0, os.Symlink(elsewhere, filepath.Join(s.dir, "team")))
	_, err := s.service.Plan(t.Context(), gitsync.Request{Dir: s.dir, Prune: true})
	s.wantError(err, "link to a folder")
}
