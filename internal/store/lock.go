package store

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/gofrs/flock"
)

const (
	lockFolder = "locks"
	lockPoll   = 3 * time.Millisecond
)

// Lock waits until no other goroutine or process holds the name. The system frees the lock of a process that dies.
func (s *Store) Lock(ctx context.Context, name string) (unlock func(), err error) {
	sum := sha256.Sum256([]byte(s.label(name)))
	return s.lockFile(ctx, hex.EncodeToString(sum[:12]))
}

func (s *Store) lockFile(ctx context.Context, name string) (unlock func(), err error) {
	lock := flock.New(filepath.Join(s.home, lockFolder, name))
	if _, err := lock.TryLockContext(ctx, lockPoll); err != nil {
		return nil, err
	}
	return func() { _ = lock.Unlock() }, nil // closing the file frees it in any case
}

// presence is a lock that a Store holds until it is closed, by which others can tell that its process lives.
type presence struct {
	once sync.Once
	id   string
	lock *flock.Flock
	err  error
}

func (s *Store) presenceLock(id string) *flock.Flock {
	return flock.New(filepath.Join(s.home, lockFolder, "process-"+id))
}

// Owner names this Store's process, for work that must be known to be abandoned if the process dies.
func (s *Store) Owner() (string, error) {
	p := s.presence
	p.once.Do(func() {
		p.id = strings.ToLower(rand.Text())
		p.lock = s.presenceLock(p.id)
		p.err = p.lock.Lock()
	})
	return p.id, p.err
}

// Alive reports whether the owner's Store is still open. In doubt it says so.
func (s *Store) Alive(owner string) bool {
	lock := s.presenceLock(owner)
	free, _ := lock.TryLock()
	if free {
		release(lock)
	}
	return !free
}

func release(lock *flock.Flock) {
	// A file that stays behind is only litter.
	_, _ = lock.Unlock(), os.Remove(lock.Path())
}
