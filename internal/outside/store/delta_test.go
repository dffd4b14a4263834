package store_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/sluice-mcp/sluice/internal/base/problem"
	"github.com/sluice-mcp/sluice/internal/model/workflow"
	"github.com/sluice-mcp/sluice/internal/outside/store"
)

// snapshotsRestOnOthers takes, drops and prunes snapshots at random. Each that is left must read as it was stored.
func snapshotsRestOnOthers(t *testing.T, o store.Options) {
	s, random := open(t, o), rand.New(rand.NewPCG(1, 1))
	// The larger workflow is longer than a block of the compressor.
	nodes := map[string][]string{"small": make([]string, 10), "large": make([]string, 4000)}
	newNode := func() string { return fmt.Sprintf(`{"name":"%x","n":%d.50}`, random.Uint64(), random.Uint32()) }
	for _, id := range []string{"small", "large"} {
		for i := range nodes[id] {
			nodes[id][i] = newNode()
		}
	}
	edited := func(id string) *workflow.Workflow {
		nodes[id][random.IntN(len(nodes[id]))] = newNode()
		wf, _ := workflow.Parse(fmt.Appendf(nil, `{"id":%q,"nodes":[%s]}`, id, strings.Join(nodes[id], ",")))
		return wf
	}
	want := map[int64][2]string{}
	for round := range 4 {
		must(t, s.Update(t.Context(), func(tx *store.Tx) error {
			for i := range 50 {
				name := "small"
				if i%12 == 0 {
					name = "large"
				}
				before, after := edited(name), edited(name)
				id, err := tx.AddSnapshot(before, "op", "tool")
				must(t, err, tx.SetOutcome(id, after))
				want[id] = [2]string{before.JSON().String(), after.JSON().String()}
				if i%5 == 0 {
					must(t, tx.DropSnapshot(1+random.Int64N(id)))
				}
			}
			if round == 2 {
				_, err := tx.PruneSnapshots(time.Now().Add(time.Hour), 40)
				return err
			}
			return nil
		}))
		must(t, s.View(t.Context(), func(tx *store.Tx) error {
			return errors.Join(wantSnapshots(tx, "small", want), wantSnapshots(tx, "large", want))
		}))
	}
}

func wantSnapshots(tx *store.Tx, workflowID string, want map[int64][2]string) error {
	left, err := tx.Snapshots(workflowID, len(want), 0)
	if err != nil || len(left) == 0 {
		return fmt.Errorf("%s has %d snapshots: %w", workflowID, len(left), err)
	}
	for _, listed := range left {
		_, before, err := tx.Snapshot(listed.ID)
		if err != nil {
			return err
		}
		after, err := tx.Outcome(&listed)
		if err != nil {
			return err
		}
		if want[listed.ID] != [2]string{before.JSON().String(), after.JSON().String()} {
			return fmt.Errorf("snapshot %d has changed", listed.ID)
		}
	}
	return nil
}

func damageIsReported(t *testing.T, o store.Options) {
	s := open(t, o)
	add := func(tx *store.Tx) error {
		wf, _ := workflow.Parse([]byte(stored))
		_, err := tx.AddSnapshot(wf, "op", "tool")
		return err
	}
	read := func(id int64) error {
		return s.View(t.Context(), func(tx *store.Tx) error {
			_, _, err := tx.Snapshot(id)
			return err
		})
	}
	damage := func(query, said string) {
		t.Helper()
		must(t, s.Update(t.Context(), func(tx *store.Tx) error { return tx.Exec(query) }))
		if err := s.CheckIntegrity(t.Context()); !problem.Is(err, problem.NotConfigured) || !strings.Contains(err.Error(), said) {
			t.Errorf("after %s, the check gives %v", query, err)
		}
	}
	for range 4 {
		must(t, s.Update(t.Context(), add))
	}
	must(t, s.CheckIntegrity(t.Context()))
	damage(`DELETE FROM snapshots WHERE id = 3`, "snapshot 4 rests on snapshot 3")
	damage(`UPDATE snapshots SET content = (SELECT content FROM snapshots WHERE id = 2) WHERE id = 1`, "snapshot 1 w")
	for _, id := range []int64{1, 2, 4} {
		if err := read(id); !problem.Is(err, problem.NotConfigured) || !strings.Contains(err.Error(), fmt.Sprintf("snapshot %d cannot be read", id)) {
			t.Errorf("snapshot %d gives %v", id, err)
		}
	}
	must(t, s.Update(t.Context(), add))
	must(t, read(5))

	refusal := s.RotateKey(t.Context(), otherKey)
	if !problem.Is(refusal, problem.NotConfigured) || !strings.Contains(problem.From(refusal).Hint, "retention") {
		t.Errorf("a new key gives %v", refusal)
	}
	must(t, read(5), s.Update(t.Context(), func(tx *store.Tx) error {
		_, err := tx.PruneSnapshots(time.Now().Add(time.Minute), 100)
		return err
	}))
	must(t, s.CheckIntegrity(t.Context()), s.RotateKey(t.Context(), otherKey))
}

// A workflow with pinned data can grow or shrink by megabytes in one edit.
func TestSnapshotsOfVeryDifferentSizesRestOnEachOther(t *testing.T) {
	s, random := open(t, store.Options{Home: t.TempDir()}), rand.New(rand.NewPCG(2, 2))
	var text []byte
	for len(text) < 9<<20 {
		text = fmt.Appendf(text, "%x ", random.Uint32N(1<<20))
	}
	want := map[int64][2]string{}
	must(t, s.Update(t.Context(), func(tx *store.Tx) error {
		sized := func(size int) *workflow.Workflow {
			wf, _ := workflow.Parse(fmt.Appendf(nil, `{"id":"w","nodes":[],"pinData":"%s"}`, text[len(text)-size:]))
			return wf
		}
		for _, sizes := range [][2]int{{9 << 20, 0}, {0, 200_000}, {8 << 20, 9 << 20}, {900, 1100}} {
			before, after := sized(sizes[0]), sized(sizes[1])
			id, err := tx.AddSnapshot(before, "op", "tool")
			must(t, err, tx.SetOutcome(id, after))
			want[id] = [2]string{before.JSON().String(), after.JSON().String()}
		}
		return wantSnapshots(tx, "w", want)
	}))
}
