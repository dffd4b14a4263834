package store

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"database/sql"
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

const (
	keyFile  = "key"
	keyBytes = 32
	// nextKeySuffix names the key file that a rotation is about to put in place.
	nextKeySuffix = ".next"
	keyLabel      = "key check"
)

// box encrypts with AES-256-GCM. A label binds each value to its row, so values cannot be swapped.
type box struct {
	aead cipher.AEAD
	// root is what keys are derived from. It outlasts a change of the key, under which it is stored as check.
	root, check []byte
}

func newBox(encodedKey string) (*box, error) {
	key, err := base64.StdEncoding.DecodeString(strings.TrimSpace(encodedKey))
	if err != nil || len(key) != keyBytes {
		return nil, fmt.Errorf("the key must be %d bytes in base64, as from `openssl rand -base64 %[1]d`", keyBytes)
	}
	block, err := aes.NewCipher(key)
	if err != nil {
		return nil, err
	}
	aead, err := cipher.NewGCMWithRandomNonce(block)
	return &box{aead: aead}, err
}

func (b *box) seal(plain []byte, label string) []byte {
	return b.aead.Seal(nil, nil, plain, []byte(label))
}

func (b *box) open(sealed []byte, label string) ([]byte, error) {
	plain, err := b.aead.Open(nil, nil, sealed, []byte(label))
	if err != nil {
		return nil, damagedError(label)
	}
	return plain, nil
}

// damagedError is the label of a stored value that cannot be read.
type damagedError string

func (label damagedError) Error() string {
	return "the stored value " + string(label) + " was changed or damaged"
}

// DeriveKey returns a key for one purpose, which stays the same for the organisation and tells nothing of the store's own.
func (s *Store) DeriveKey(purpose string) []byte {
	mac := hmac.New(sha256.New, s.box.root)
	fmt.Fprintln(mac, s.org, purpose)
	return mac.Sum(nil)
}

// adopt makes the box the database's, with the given root.
func (tx *Tx) adopt(b *box, root []byte) error {
	b.root, b.check = root, b.seal(root, keyLabel)
	if err := tx.exec(`DELETE FROM key_check`); err != nil {
		return err
	}
	return tx.exec(`INSERT INTO key_check (sealed) VALUES ($1)`, b.check)
}

func randomKey() []byte {
	raw := make([]byte, keyBytes)
	_, _ = rand.Read(raw) // never fails
	return raw
}

func (s *Store) label(parts ...any) string {
	return strings.TrimSpace(fmt.Sprintln(append([]any{s.org, s.env}, parts...)...))
}

// loadKey makes a key only for a new database: with another key, what is stored would be lost.
func (tx *Tx) loadKey(key string) error {
	var check []byte
	err := tx.row(`SELECT sealed FROM key_check`).Scan(&check)
	fresh := errors.Is(err, sql.ErrNoRows)
	if err != nil && !fresh {
		return err
	}
	if key == "" {
		if key, err = readKey(filepath.Join(tx.home, keyFile), fresh); err != nil {
			return err
		}
	}
	if tx.box, err = newBox(key); err != nil {
		return err
	}
	if fresh {
		tx.newKey = true
		return tx.adopt(tx.box, randomKey())
	}
	root, err := tx.box.open(check, keyLabel)
	if err != nil {
		if err := keyChangeCutShort(tx.home); err != nil && tx.replica == nil {
			return err
		}
		return errors.New("it was encrypted with another key; put back its key file or SLUICE_KEY")
	}
	tx.box.root = root
	tx.box.check = check
	return nil
}

// keyChangeCutShort says how to mend a home in which the next key was never put in place. It is nil for any other.
func keyChangeCutShort(home string) error {
	next := filepath.Join(home, keyFile+nextKeySuffix)
	if _, err := os.Stat(next); err == nil {
		return fmt.Errorf("a change of its key was cut short; rename %s to %s", next, keyFile)
	}
	return nil
}

func readKey(path string, create bool) (string, error) {
	text, err := os.ReadFile(path)
	switch {
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		return "", err
	case len(text) > 0:
		return string(text), nil
	case !create:
		return "", fmt.Errorf("its key is missing; put back %s or set SLUICE_KEY", path)
	}
	return makeKeyFile(path)
}

func makeKeyFile(path string) (string, error) {
	key := base64.StdEncoding.EncodeToString(randomKey())
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC|os.O_SYNC, 0o600)
	if err != nil {
		return "", err
	}
	_, err = f.WriteString(key + "\n")
	return key, errors.Join(err, f.Close())
}

// OwnKey is the key in a home folder's key file, or "" if it has none.
func OwnKey(home string) string {
	key, _ := readKey(filepath.Join(home, keyFile), false) // opening with "" tells why
	return key
}
