package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/sluice-mcp/sluice/internal/base/lazy"
	"github.com/sluice-mcp/sluice/internal/base/textfile"
	"github.com/sluice-mcp/sluice/internal/format/suite"
)

// suiteKey finds a suite's key, by which it differs from a registry or an overlay in a folder of workflows.
var suiteKey = lazy.Regexp(`\b(cases|workflow)["']?\s*:`)

func looksLikeSuite(text []byte) bool { return suiteKey().Match(text) }

func anyText([]byte) bool { return true }

// readSuites reads the files, and the YAML files in and below the folders.
func (t *testRun) readSuites(paths []string) (jobs []*testJob, faults error) {
	for _, path := range paths {
		read := t.readSuite
		if info, err := os.Stat(path); err == nil && info.IsDir() {
			read = t.readSuitesIn
		}
		found, err := read(path, anyText)
		if err == nil && len(found) == 0 {
			err = fmt.Errorf("%s holds no suite in a .yaml or .yml file", path)
		}
		jobs = append(jobs, found...)
		faults = errors.Join(faults, err)
	}
	return jobs, faults
}

// readSuite gives no job for a text that is not wanted.
func (t *testRun) readSuite(path string, wanted func([]byte) bool) ([]*testJob, error) {
	file, err := textfile.Read(path)
	if err != nil || !wanted(file.Text) {
		return nil, err
	}
	parse := suite.Parse
	if t.add != "" {
		parse = suite.ParseToAdd
	}
	s, err := parse(path, file.Text)
	if err != nil {
		return nil, err
	}
	return []*testJob{{path: path, file: file, suite: s, name: s.Name}}, nil
}

func (t *testRun) readSuitesIn(dir string, wanted func([]byte) bool) (jobs []*testJob, faults error) {
	err := fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || path == "." {
			return err
		}
		hidden := strings.HasPrefix(entry.Name(), ".") || entry.Name() == "node_modules"
		if entry.IsDir() && hidden {
			return fs.SkipDir
		}
		kind := strings.ToLower(filepath.Ext(path))
		if !entry.IsDir() && !hidden && (kind == ".yaml" || kind == ".yml") {
			found, err := t.readSuite(filepath.Join(dir, path), wanted)
			jobs = append(jobs, found...)
			faults = errors.Join(faults, err)
		}
		return nil
	})
	return jobs, errors.Join(faults, err)
}
