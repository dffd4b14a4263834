package gitsync

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"unicode"

	"github.com/sluice-mcp/sluice/internal/base/lazy"
)

var device = lazy.Regexp(`^(con|prn|aux|nul|com\d|lpt\d)$`)

// takenPaths has, in lower case, the paths of the files and all else at the top of the folder. Two that differ only
// in case could not both be checked out on macOS or Windows.
func (s *session) takenPaths(files []*file) (map[string]bool, error) {
	entries, err := os.ReadDir(s.Dir)
	taken := map[string]bool{}
	for _, entry := range entries {
		taken[strings.ToLower(entry.Name())] = true
	}
	for _, f := range files {
		taken[strings.ToLower(f.path)] = true
	}
	return taken, err
}

// freePath makes a file name that every system takes, and that nothing has yet. It adds that to taken.
func (s *session) freePath(name string, taken map[string]bool) string {
	const maxLetters = 50
	words := strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return !unicode.In(r, unicode.L, unicode.Nd, unicode.M) })
	stem := strings.TrimRight(fmt.Sprintf("%.*s", maxLetters, strings.Join(words, "-")), "-")
	if stem == "" || device().MatchString(stem) {
		stem = strings.TrimRight("workflow-"+stem, "-")
	}
	extension := ".json"
	if s.Code {
		extension = ".ts"
	}
	free := stem + extension
	for n := 2; taken[free] || s.exists(free); n++ {
		free = fmt.Sprintf("%s-%d%s", stem, n, extension)
	}
	taken[free] = true
	return free
}

func (s *session) exists(path string) bool {
	_, err := os.Lstat(filepath.Join(s.Dir, path))
	return err == nil
}
