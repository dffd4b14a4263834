package engine

import (
	"os"
	"path/filepath"

	"github.com/sluice-mcp/sluice/internal/base/jsontree"
)

// npmPackage is a package.json, or an entry of a package-lock.json.
type npmPackage struct {
	Name         string            `json:"name,omitzero"`
	Version      string            `json:"version,omitzero"`
	Integrity    string            `json:"integrity,omitzero"`
	InBundle     bool              `json:"inBundle,omitzero"`
	Dependencies map[string]string `json:"dependencies,omitzero"`
}

// npmLock is a package-lock.json. Its packages go by path, and "" is the project.
type npmLock struct {
	Version  int                   `json:"lockfileVersion"`
	Packages map[string]npmPackage `json:"packages"`
}

func writeJSON(folder, name string, value any) error {
	text, err := jsontree.Marshal(value)
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(folder, name), text, 0o600)
}

func readJSON(path string, value any) error {
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return jsontree.Unmarshal(text, value)
}
