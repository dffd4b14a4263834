// Package textfile reads the files that people write.
package textfile

import (
	"io"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/sluice-mcp/sluice/internal/problem"
)

// MaxBytes is the largest file that is read.
const MaxBytes = 64 << 20

// Read returns a file's text as UTF-8, honouring and dropping a byte-order mark.
func Read(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return ReadFrom(f, path)
}

// ReadFrom is Read for a stream, which messages call name.
func ReadFrom(r io.Reader, name string) ([]byte, error) {
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(r, unicode.BOMOverride(transform.Nop)), MaxBytes+1))
	if err == nil && len(text) > MaxBytes {
		return nil, problem.New(problem.TooLarge, "%s is larger than the limit of %d MiB", name, MaxBytes>>20)
	}
	return text, err
}
