package store

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"path/filepath"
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
