package gate

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"maps"
	"slices"

	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/control/operation"
	"github.com/sluice-mcp/sluice/internal/outside/store"
)

// Parts is the content of something, as a digest for each part that can be written by itself: a node, a row, a setting.
type Parts map[string]string

// absent is the digest of a part that is not there.
const absent = ""

// Add adds a part, unless it is missing or null.
func (p Parts) Add(name string, value *jsontree.Value) {
	if !value.Absent() {
		sum := sha256.Sum256(value.Canonical())
		p[name] = hex.EncodeToString(sum[:8])
	}
}

// Changed names the parts that differ in other, in order.
func (p Parts) Changed(other Parts) (names []string) {
	for name, digest := range p {
		if other[name] != digest {
			names = append(names, name)
		}
	}
	for name := range other {
		if p[name] == absent {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// Authorship says what Sluice wrote of one target. For each part, it has the digests through which Sluice's
// writes alone have led, oldest first. A write on top of someone else's starts the trail anew.
type Authorship map[string][]string

const authorships store.Memo[Authorship] = "authorship"

// trailLength is how many of a part's latest digests are kept, beside the first and the published one.
const trailLength = 10

// AuthorshipOf returns nil if Sluice has no record of a write to the target.
func AuthorshipOf(ctx context.Context, db *store.Store, target operation.Target) (Authorship, error) {
	return store.Get(ctx, db, func(tx *store.Tx) (Authorship, error) {
		a, _, err := authorships.Get(tx, target.Key())
		return a, err
	})
}

// NoteWritten records that Sluice turned before into after. published is nil if no version of the target is.
func NoteWritten(tx *store.Tx, target operation.Target, before, after, published Parts) error {
	a, found, err := authorships.Get(tx, target.Key())
	if err != nil {
		return err
	}
	if !found {
		a = Authorship{}
	}
	for _, name := range before.Changed(after) {
		trail := a[name]
		if len(trail) == 0 || trail[len(trail)-1] != before[name] {
			trail = []string{before[name]}
		}
		var kept []string
		for i, digest := range trail {
			if i == 0 || i > len(trail)-trailLength || digest == published[name] && !slices.Contains(kept, digest) {
				kept = append(kept, digest)
			}
		}
		a[name] = append(kept, after[name])
		if trail[0] == absent && after[name] == absent && published[name] == absent {
			delete(a, name)
		}
	}
	return authorships.Put(tx, target.Key(), a)
}

// Forget drops all that is known of who wrote a target.
func Forget(tx *store.Tx, target operation.Target) error {
	return errors.Join(authorships.Delete(tx, target.Key()), MarkScratch(tx, target, false))
}

// Others names the parts that differ between from and to, and not by Sluice's writes alone.
func (a Authorship) Others(from, to Parts) []string {
	return slices.DeleteFunc(from.Changed(to), func(name string) bool {
		trail := a[name]
		return slices.Contains(trail, from[name]) && trail[len(trail)-1] == to[name]
	})
}

// Written returns the parts as Sluice last left them.
func (a Authorship) Written() Parts {
	parts := Parts{}
	for name, trail := range a {
		if last := trail[len(trail)-1]; last != absent {
			parts[name] = last
		}
	}
	return parts
}

// Sole reports whether Sluice wrote all the parts, and nobody else has changed or removed one.
func (a Authorship) Sole(now Parts) bool {
	return len(a.Others(nil, now)) == 0 && !slices.ContainsFunc(slices.Collect(maps.Keys(a)), func(name string) bool {
		return now[name] == absent
	})
}

// scratch marks what Sluice created and has never put live.
const scratch store.Memo[bool] = "scratch"

// MarkScratch records whether Sluice created a target and has never put it live.
func MarkScratch(tx *store.Tx, target operation.Target, is bool) error {
	if is {
		return scratch.Put(tx, target.Key(), true)
	}
	return scratch.Delete(tx, target.Key())
}

// IsScratch reports whether a target has that mark. It is scratch work only while its Authorship is Sole too.
func IsScratch(ctx context.Context, db *store.Store, target operation.Target) (bool, error) {
	return store.Get(ctx, db, func(tx *store.Tx) (bool, error) {
		_, found, err := scratch.Get(tx, target.Key())
		return found, err
	})
}
