package gitsync_test

import (
	"context"
	"fmt"
	"net/http"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/model/workflow"
	"github.com/sluice-mcp/sluice/internal/usecase/gitsync"
)

func (s *site) wantError(err error, part string) {
	s.t.Helper()
	s.wantIn(fmt.Sprint(err), part)
}

func (s *site) archive(id string) {
	s.Mutate(id, func(wf *workflow.Workflow) { wf.JSON().Set("isArchived", jsontree.NewBool(true)) })
}

const noOp = `"type":"n8n-nodes-base.noOp","typeVersion":1,"parameters":{},"notes":"next"`

func TestADraftFromTheEditorIsNotPublishedUnseen(t *testing.T) {
	s := newSite(t, map[string]string{"a.json": exported("a", "A", noOp)})
	id := s.push()["a.json"]
	wantPublish := func(r gitsync.Request, want bool) {
		t.Helper()
		r.Publish = true
		if item := s.plan(r)[0]; item.Publish != want || item.Unfit == want {
			t.Fatal(spell([]*gitsync.Item{item}))
		}
	}
	s.inEditor(id, "[200,0]", "[300,0]")
	wantPublish(gitsync.Request{}, true)

	s.inEditor(id, "note of a", "half done")
	if item := s.plan(gitsync.Request{})[0]; !item.Behind || item.Idle() {
		t.Error("the plan is silent on the editor's change")
	}
	wantPublish(gitsync.Request{}, false)
	s.edit("a.json", `"notes":"next"`, `"notes":"reviewed"`)
	wantPublish(gitsync.Request{}, false)
	wantPublish(gitsync.Request{Overwrite: true}, true)

	s.Publish(id) // What is live already is no news.
	wantPublish(gitsync.Request{}, true)
	s.push()
	s.pull(gitsync.Request{})
	wantPublish(gitsync.Request{}, true)
}

func TestOneCredentialsNameWithAnothersIDIsRefused(t *testing.T) {
	s := newSite(t, map[string]string{"a.json": exported("a", "A", withCredential)})
	s.SeedCredentialAs("oldCredential", "Live shop", "httpHeaderAuth")
	s.SeedCredentialAs("other", "Shop", "httpHeaderAuth")
	s.wantIn(spell(s.plan(gitsync.Request{})), `"error"`, `gives the id of \"Live shop\"`)

	s.Seed(exported("a", "A", withCredential)) // A rename has left the name behind on the instance too.
	s.wantIdle()
}

func TestACountedIDFromElsewhereLendsNoCredential(t *testing.T) {
	file := exported("a", "A", strings.Replace(withCredential, "oldCredential", "7", 1))
	s := newSite(t, map[string]string{"a.json": file})
	s.SeedCredentialAs("7", "Payroll", "httpHeaderAuth")
	s.wantIn(spell(s.plan(gitsync.Request{})), `"error"`, `gives the id of \"Payroll\"`)

	s.Seed(strings.Replace(file, "Shop", "Payroll", 1)) // The node has this credential already, so it was only renamed.
	s.wantIdle()
}

func TestANameThatChoosesNothingIsAnError(t *testing.T) {
	s := newSite(t, map[string]string{"a.json": exported("a", "A", "")})
	filter := gitsync.Filter{Names: []string{"A", "Typo"}}
	_, _, err := s.service.Push(t.Context(), gitsync.Request{Dir: s.dir, Filter: filter})
	s.wantError(err, "Typo")
	for _, filter := range []gitsync.Filter{filter, {Tags: []string{"Typo"}}} {
		_, err = s.diff(filter)
		s.wantError(err, "Typo")
	}
}

func TestATagThatIsNoNameIsRefusedBeforeAnythingIsSaved(t *testing.T) {
	s := newSite(t, map[string]string{"a.json": `{"tags":[{"id":"3"}],` + exported("a", "A", "")[1:]})
	_, _, err := s.service.Push(t.Context(), gitsync.Request{Dir: s.dir})
	s.wantError(err, "each tag must be a name")
}

func TestARenameSaysThatTheCallersNeedAPull(t *testing.T) {
	s := newSite(t, map[string]string{"p.json": exported("p", "Parent", calling("workflow:Child")), "c.json": exported("c", "Child", "")})
	s.push()
	s.edit("c.json", "Child", "Renamed")
	s.wantIn(spell(s.plan(gitsync.Request{})), "a pull writes its new name")
}

func (s *site) diff(filter gitsync.Filter) ([]gitsync.Difference, error) {
	return gitsync.Compare(must(s.service.Remote(s.t.Context(), "", filter)), must(gitsync.Local(s.dir, filter)), filter)
}

func TestAFolderInStepHasNoDifferenceFromItsInstance(t *testing.T) {
	s := newSite(t, everyForm)
	s.push()
	s.Seed(exported("one", "Same", ""))
	s.Seed(exported("two", "Same", ""))
	s.pull(gitsync.Request{})
	if differences := must(s.diff(gitsync.Filter{})); len(differences) > 0 {
		t.Fatal(differences)
	}
	s.edit("same.json", "note of one", "edited")
	s.edit("bare.json", `"name":"In"`, `"name":"In","disabled":true`)
	differences := must(s.diff(gitsync.Filter{}))
	if len(differences) != 2 || len(differences[0].Changes) != 1 || len(differences[1].Changes) != 1 {
		t.Error(differences)
	}
}

// atFirstSave runs once, when a push has planned everything and sends its first workflow.
func (s *site) atFirstSave(do func()) {
	var once sync.Once
	s.Intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if r.Method == http.MethodPost {
			once.Do(do)
		}
		next.ServeHTTP(w, r)
	})
}

func TestAFileThatChangesAfterThePlanIsNotPushed(t *testing.T) {
	s := newSite(t, map[string]string{"a.json": exported("a", "A", ""), "b.json": exported("b", "B", "")})
	s.atFirstSave(func() { s.put("b.json", exported("b", "B", noOp)) })
	items, _, err := s.service.Push(t.Context(), gitsync.Request{Dir: s.dir})
	if err != nil || items[0].State != gitsync.Create || items[1].ID != "" {
		t.Fatal(spell(items), err)
	}
	s.wantIn(spell(items), "has changed since it was read")
}

func TestAPullIntoALongListKeepsEveryChange(t *testing.T) {
	var all []string
	for i := range 60 {
		all = append(all, exported(fmt.Sprint("w", i), fmt.Sprint("W", i), ""))
	}
	s := newSite(t, map[string]string{"all.json": list(all...)})
	for i, text := range all {
		if i%20 != 7 {
			all[i] = strings.Replace(text, "note of", "edit of", 1)
		}
		s.Seed(all[i])
	}
	s.pull(gitsync.Request{Overwrite: true})
	if got := s.files()["all.json"]; got != list(all...) {
		t.Error(got)
	}
	s.reads()
	if s.wantIdle(); s.reads() != 0 {
		t.Error("the plan had to read workflows")
	}
}

func liveBytes() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

func TestAPlannedPushHoldsNoTrees(t *testing.T) {
	var fields []string
	for i := range 1000 {
		fields = append(fields, fmt.Sprintf(`{"id":"%d","name":"f%[1]d","type":"number","value":1}`, i))
	}
	node := `"type":"n8n-nodes-base.set","typeVersion":3.4,"parameters":{"assignments":{"assignments":` + list(fields...) + `}}`
	var all []string
	separate := map[string]string{}
	for i := range 20 {
		all = append(all, exported(fmt.Sprint("w", i), fmt.Sprint("W", i), node))
		separate[fmt.Sprint(i, ".json")] = all[i]
	}
	for form, files := range map[string]map[string]string{"a list": {"all.json": list(all...)}, "separate": separate} {
		s := newSite(t, files)
		s.plan(gitsync.Request{Filter: gitsync.Filter{Names: []string{"W0"}}}) // It loads the node descriptions.
		before, during := liveBytes(), make(chan int64, 1)
		ctx, stop := context.WithCancel(t.Context())
		s.atFirstSave(func() {
			during <- liveBytes()
			stop()
		})
		if _, applied, err := s.service.Push(ctx, gitsync.Request{Dir: s.dir}); !applied {
			t.Fatal(err)
		}
		if held := <-during - before; held > 12<<20 {
			t.Errorf("%s: %d MB are held", form, held>>20)
		}
	}
}

func TestACredentialThatIsLackingIsSentWithBothMembers(t *testing.T) {
	for written, sent := range map[string]string{
		`{"name":"Shop"}`: `{"id":null,"name":"Shop"}`, `"Shop"`: `{"id":null,"name":"Shop"}`,
		`{"id":"gone"}`: `{"id":"gone","name":""}`, `{}`: `{"id":null,"name":""}`,
	} {
		node := strings.Replace(withCredential, `{"id":"oldCredential","name":"Shop"}`, written, 1)
		s := newSite(t, map[string]string{"a.json": exported("a", "A", node)})
		got := s.Stored(s.push()["a.json"]).Nodes()[1].Credentials().Get("httpHeaderAuth")
		if !jsontree.Equal(got, jsontree.MustParse(sent)) || !s.plan(gitsync.Request{})[0].Idle() {
			t.Errorf("%s was sent as %s", written, got)
		}
	}
}

func TestAnInstancesOwnNodeIDsAreNoChangeOfItsOwn(t *testing.T) {
	s := newSite(t, map[string]string{"a.json": exported("a", "A", noOp)})
	s.Seed(strings.Replace(exported("a", "A", noOp), `"id":"next"`, `"id":"its own"`, 1))
	s.push()
	if item := s.plan(gitsync.Request{Publish: true})[0]; item.Behind || !item.Publish {
		t.Error(spell([]*gitsync.Item{item}))
	}
}
