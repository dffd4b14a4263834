package store_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/sluice-mcp/sluice/internal/control/audit"
	"github.com/sluice-mcp/sluice/internal/outside/store"
)

// suite is what must hold on either database. fresh gives the options of an empty one.
func suite(t *testing.T, fresh func(*testing.T) store.Options) {
	for name, test := range map[string]func(*testing.T, store.Options){
		"stores that start together share one key and numbering": startTogether,
		"a lock excludes only its own name":                      lockExcludes,
		"an owner lives until its store is closed":               ownerLives,
		"writers exclude each other and fail alone":              writersFailAlone,
		"a view sees one state":                                  viewIsConsistent,
		"memos take any name and list in byte order":             memoNames,
		"counters are shared and begin again":                    counters,
		"a limit holds among changes that share a commit":        limitHolds,
		"rows are found and pruned":                              findAndPrune,
		"snapshots outlast those that they rest on":              snapshotsRestOnOthers,
		"damage is reported, and stops no new snapshot":          damageIsReported,
		"a new key keeps everything and stops the old one":       rotation,
		"a copy is whole, or is not made":                        copying,
	} {
		t.Run(name, func(t *testing.T) { test(t, fresh(t)) })
	}
}

func TestSuiteOnSQLite(t *testing.T) {
	suite(t, func(t *testing.T) store.Options { return store.Options{Home: t.TempDir()} })
}

const numbers store.Memo[int] = "number"

func must(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func number(t *testing.T, s *store.Store) (n int) {
	t.Helper()
	must(t, s.View(t.Context(), func(tx *store.Tx) (err error) {
		n, _, err = numbers.Get(tx, "n")
		return err
	}))
	return n
}

func increment(tx *store.Tx) error {
	n, _, err := numbers.Get(tx, "n")
	return errors.Join(err, numbers.Put(tx, "n", n+1), audit.Append(tx, audit.Event{Actor: "a", Action: "count.up", SubjectID: fmt.Sprint(n), Outcome: audit.Allowed}))
}

func wantChain(t *testing.T, s *store.Store, entries int) {
	t.Helper()
	if v, err := store.Get(t.Context(), s, audit.Verify); err != nil || !v.OK || v.Entries != int64(entries) {
		t.Errorf("want %d sound entries, got %+v, %v", entries, v, err)
	}
}

func ownerLives(t *testing.T, o store.Options) {
	first, second := open(t, o), open(t, o)
	owner, err := first.Owner()
	if must(t, err); !second.Alive(owner) || !first.Alive(owner) {
		t.Error("an open store counts as dead")
	}
	if must(t, first.Close(), second.Ping(t.Context())); second.Alive(owner) {
		t.Error("a closed store counts as alive")
	}
}

func writersFailAlone(t *testing.T, o store.Options) {
	stores, refusal := []*store.Store{open(t, o), open(t, o)}, errors.New("refused")
	var all sync.WaitGroup
	var mu sync.Mutex
	acknowledged := 0
	for i := range 200 {
		all.Go(func() {
			defer func() { _ = recover() }()
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			if i%5 == 4 {
				time.AfterFunc(time.Millisecond, cancel)
			}
			err := stores[i%2].Update(ctx, func(tx *store.Tx) error {
				err := increment(tx)
				switch i % 5 {
				case 1:
					_, err = tx.AuditRows(0, 1) // which writes the waiting rows
					return errors.Join(err, refusal)
				case 2:
					panic("a fault")
				case 3:
					return errors.Join(tx.AddOperation(&store.Operation{ID: "twice"}, nil, nil), tx.AddOperation(&store.Operation{ID: "twice"}, nil, nil))
				default:
					return err
				}
			})
			mu.Lock()
			defer mu.Unlock()
			if err == nil {
				acknowledged++
			}
			if i%5 != 4 && (err == nil) != (i%5 == 0) {
				t.Errorf("change %d gave %v", i, err)
			}
		})
	}
	all.Wait()
	if n := number(t, stores[0]); n != acknowledged {
		t.Errorf("%d changes were acknowledged, and %d made", acknowledged, n)
	}
	wantChain(t, stores[1], acknowledged)
}

func viewIsConsistent(t *testing.T, o store.Options) {
	s := open(t, o)
	must(t, s.View(t.Context(), func(tx *store.Tx) error {
		before, _, err := numbers.Get(tx, "n")
		must(t, err, s.Update(t.Context(), increment))
		after, _, err := numbers.Get(tx, "n")
		if after != before {
			t.Errorf("saw %d, then %d", before, after)
		}
		return err
	}))
}

func memoNames(t *testing.T, o store.Options) {
	names := []string{"é\x00", "é\x010", "é%", "éB", "é_", "éa"}
	must(t, open(t, o).Update(t.Context(), func(tx *store.Tx) error {
		for i, name := range append(names, "other") {
			must(t, numbers.Put(tx, name, i))
		}
		listed, err := numbers.List(tx, "é")
		if !slices.EqualFunc(listed, names, func(got store.Named[int], name string) bool { return got.Name == name && names[got.Value] == name }) {
			t.Errorf("got %v", listed)
		}
		return err
	}))
}

func counters(t *testing.T, o store.Options) {
	const long = 100_000 * time.Hour
	first, second := open(t, o), open(t, o)
	other, err := first.OrgWide(t.Context(), "other")
	must(t, err)
	var got []int
	count := func(s *store.Store, window time.Duration) {
		n, err := s.Count(t.Context(), "calls", window)
		must(t, err)
		got = append(got, n)
		time.Sleep(2 * time.Millisecond)
	}
	count(first, long)
	count(second, long)
	count(other, long)
	count(first, time.Millisecond)
	count(first, time.Millisecond)
	if orgs, err := second.Organizations(t.Context()); fmt.Sprint(got, orgs, err) != "[1 2 1 1 1] [default other] <nil>" {
		t.Errorf("got %v, %v, %v", got, orgs, err)
	}
}

func limitHolds(t *testing.T, o store.Options) {
	s := open(t, o)
	var all sync.WaitGroup
	for i := range 60 {
		all.Go(func() {
			if err := s.Update(t.Context(), func(tx *store.Tx) error {
				if fewer, err := tx.FewerOperations(store.OperationFilter{Actor: "a"}, 25); !fewer {
					return err
				}
				return errors.Join(increment(tx), tx.AddOperation(&store.Operation{ID: fmt.Sprint(i), Actor: "a"}, nil, nil))
			}); err != nil {
				t.Error(err)
			}
		})
	}
	if all.Wait(); number(t, s) != 25 {
		t.Errorf("%d were let in", number(t, s))
	}
}

const filled = 70 // more than a page

func fill(t *testing.T, s *store.Store) {
	snapshot(t, s)
	snapshot(t, s)
	must(t, s.Update(t.Context(), func(tx *store.Tx) error {
		for i := range filled {
			op := &store.Operation{ID: fmt.Sprint("op", i), Actor: "a", Target: "kind/x", State: "SUCCEEDED", Record: []byte("record"), CreatedAt: time.Now(), ChangedAt: time.Now()}
			must(t, increment(tx), tx.AddOperation(op, []byte("review"), []byte("action")))
		}
		return errors.Join(tx.DropAction("op1"), numbers.Put(tx.OrgWide(), "\x00", 1))
	}))
}

func wantFilled(t *testing.T, s *store.Store, derived []byte) {
	t.Helper()
	wantChain(t, s, filled)
	wf, err := read(t, s, 2)
	must(t, err, s.View(t.Context(), func(tx *store.Tx) error {
		ops, err := tx.Operations(store.OperationFilter{}, 100)
		review, reviewErr := tx.OperationPart("op9", store.Review)
		action, actionErr := tx.OperationPart("op9", store.Action)
		dropped, droppedErr := tx.OperationPart("op1", store.Action)
		seen, seenErr := tx.Revision("w", wf.Revision())
		if len(ops) != filled || string(review)+string(action) != "reviewaction" || dropped != nil || seen.JSON().String() != stored {
			t.Errorf("got %d operations, %q, %q, %q, %v", len(ops), review, action, dropped, seen)
		}
		return errors.Join(err, reviewErr, actionErr, droppedErr, seenErr)
	}))
	if number(t, s) != filled || !bytes.Equal(s.DeriveKey("p"), derived) {
		t.Error("a memo or a derived key has changed")
	}
}

func findAndPrune(t *testing.T, o store.Options) {
	s := open(t, o)
	fill(t, s)
	must(t, s.Update(t.Context(), func(tx *store.Tx) error {
		var errs [7]error
		var got [7]any
		got[0], errs[0] = tx.CountOperations(store.OperationFilter{Actor: "a", States: []string{"SUCCEEDED"}, TargetPrefix: "kind/", Before: "op2", Since: time.Now().Add(-time.Hour)})
		got[1], errs[1] = tx.CountOperations(store.OperationFilter{ID: "\x00\xff"})
		rows, err := tx.FindAuditRows(store.AuditQuery{Action: "count", Actor: "a", Workflow: store.AuditTopic{ID: "4", InDetail: "none"}, Limit: 9})
		if must(t, err); len(rows) != 1 {
			t.Fatalf("found %v", rows)
		}
		got[2], errs[2] = tx.PruneAudit(store.AuditLink{Seq: rows[0].Seq, Hash: rows[0].Hash})
		got[3], errs[3] = tx.PruneOperations(time.Now().Add(time.Hour), 3)
		got[4], errs[4] = tx.PruneSnapshots(time.Now().Add(time.Hour), 9)
		left, err := tx.Snapshots("w", 9, 0)
		got[5], errs[5] = len(left), err
		got[6] = tx.SaveOperation(&store.Operation{ID: "op9"}, "APPROVED") != nil
		if fmt.Sprint(got) != "[12 0 5 3 1 1 true]" {
			t.Errorf("got %v", got)
		}
		return errors.Join(errs[:]...)
	}))
	wantChain(t, s, filled-5)
}

var otherKey = strings.Repeat("B", 42) + "A="

func rotation(t *testing.T, o store.Options) {
	s, running := open(t, o), open(t, o)
	fill(t, s)
	must(t, s.RotateKey(t.Context(), otherKey))
	if err := running.Update(t.Context(), increment); err == nil || !strings.Contains(err.Error(), "key has been replaced") {
		t.Errorf("a write with the old key gave %v", err)
	}
	if _, err := store.Open(t.Context(), o); err == nil {
		t.Error("the old key opens it")
	}
	o.Key = otherKey
	wantFilled(t, open(t, o), s.DeriveKey("p"))
}

func copying(t *testing.T, o store.Options) {
	source, refusal := open(t, store.Options{Home: t.TempDir()}), errors.New("broken")
	fill(t, source)
	copyWith := func(verdict error) error {
		_, err := source.CopyTo(t.Context(), open(t, o), func(*store.Tx) error { return verdict })
		return err
	}
	if err := copyWith(refusal); !errors.Is(err, refusal) {
		t.Errorf("a copy that does not verify gave %v", err)
	}
	must(t, copyWith(nil))
	if err := copyWith(nil); err == nil || !strings.Contains(err.Error(), "in use") {
		t.Errorf("a second copy gave %v", err)
	}
	wantFilled(t, open(t, o), source.DeriveKey("p"))
}

func TestPasswordIsInNoError(t *testing.T) {
	for _, url := range []string{
		"postgres://u:hunter2@127.0.0.1:x/db", "postgres://127.0.0.1:1/hunter2@127.0.0.1/db", "postgres://u:hunter2%zz@127.0.0.1/db",
		"postgres://u:hunter2@127.0.0.1/db?sslmode=nonsense", "password=hunter2 nonsense", "mysql://u:hunter2@127.0.0.1/db",
	} {
		if _, err := store.Open(t.Context(), store.Options{DatabaseURL: url, Key: otherKey}); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: %v", url, err)
		}
	}
}
