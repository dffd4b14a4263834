package store

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// rekey runs work with every writer kept out, and leaves the database under another box. The Store is then of no more use.
func (s *Store) rekey(ctx context.Context, next box, root []byte, work func(*Tx, *box) error) error {
	return s.alone(ctx, func(tx *Tx) error {
		if err := tx.excludeAll(); err != nil {
			return err
		}
		if err := work(tx, &next); err != nil {
			return err
		}
		return tx.adopt(&next, root)
	})
}

// RotateKey encrypts everything with a new key, in one transaction. What DeriveKey returns stays the same.
// From then on no Store that was opened with the old key can write, this one included.
func (s *Store) RotateKey(ctx context.Context, key string) error {
	fresh, err := newBox(key)
	if err != nil {
		return err
	}
	if _, err := fresh.open(s.box.check, keyLabel); err == nil {
		return errors.New("the new key is the one in use")
	}
	err = s.rekey(ctx, *fresh, s.box.root, func(tx *Tx, next *box) error {
		for _, t := range tables() {
			if t.sealed == nil {
				continue
			}
			if err := tx.resealed(t, next, func(page [][]any) error { return tx.rewrite(t, page) }); err != nil {
				return fmt.Errorf("the table %s: %w", t.name, err)
			}
		}
		return s.stageConnections(next)
	})
	if err != nil {
		return err
	}
	return s.commitConnections()
}

func (tx *Tx) rewrite(t table, page [][]any) error {
	var sets []string
	for i, column := range t.columns()[t.keyWidth():] {
		sets = append(sets, fmt.Sprintf("%s = $%d", column, t.keyWidth()+i+1))
	}
	query := fmt.Sprintf(`UPDATE %s SET %s WHERE (%s) = (%s)`, t.name, strings.Join(sets, ", "), t.key, marks(0, t.keyWidth()))
	for _, row := range page {
		if err := tx.exec(query, row...); err != nil {
			return err
		}
	}
	return nil
}

// RotateKeyFile is RotateKey with a random key, which replaces the home folder's key file.
func (s *Store) RotateKeyFile(ctx context.Context) error {
	// The new key is on the disk before anything depends on it.
	path := filepath.Join(s.home, keyFile)
	key, err := readKey(path+nextKeySuffix, true)
	if err != nil {
		return err
	}
	if err := s.RotateKey(ctx, key); err != nil {
		return err
	}
	return os.Rename(path+nextKeySuffix, path)
}
