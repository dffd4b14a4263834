// Package golden keeps generated files in step with the code.
package golden

import (
	"os"
	"testing"
)

// Check fails the test unless the file has the content. `make docs` rewrites the file instead.
func Check(t testing.TB, path, content string) {
	t.Helper()
	if os.Getenv("SLUICE_UPDATE_DOCS") != "" {
		if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if stored, err := os.ReadFile(path); err != nil || string(stored) != content {
		t.Errorf("%s is out of date (%v); run `make docs`", path, err)
	}
}
