package workfile

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// Found is a file that may hold workflows.
type Found struct {
	Path string
	// Named is set unless the file only lies in a folder that was named.
	Named bool
	// Err is set for a folder that could not be listed, and is ErrLinkedFolder for a link to one.
	Err error
}

// ErrLinkedFolder matches ErrNoWorkflow, so that such a link is passed over like other files, and not in silence.
var ErrLinkedFolder error = linkedFolder{}

type linkedFolder struct{}

func (linkedFolder) Error() string { return "it is a link to a folder, which is not followed" }

func (linkedFolder) Unwrap() error { return ErrNoWorkflow }

// Find lists each file once: those named, and the *.json below the folders, apart from what is hidden or in node_modules.
// "-" is passed on as it is.
func Find(paths []string) []Found { return find(paths, isJSON) }

// FindWithCode is Find that also lists the JavaScript and TypeScript below the folders.
func FindWithCode(paths []string) []Found {
	return find(paths, func(path string) bool { return isJSON(path) || IsScript(path) })
}

func isJSON(path string) bool { return strings.EqualFold(filepath.Ext(path), ".json") }

func find(paths []string, wanted func(path string) bool) []Found {
	var found []Found
	seen := map[string]int{}
	add := func(f Found) {
		if i, again := seen[filepath.Clean(f.Path)]; again {
			found[i].Named = found[i].Named || f.Named
			return
		}
		seen[filepath.Clean(f.Path)] = len(found)
		found = append(found, f)
	}
	for _, path := range paths {
		if path == "-" || !isFolder(path) {
			add(Found{Path: path, Named: true})
		} else {
			walk(path, wanted, add)
		}
	}
	return found
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func walk(folder string, wanted func(path string) bool, add func(Found)) {
	entries, err := os.ReadDir(folder)
	if err != nil {
		add(Found{Path: folder, Err: err})
	}
	for _, entry := range entries {
		switch path := filepath.Join(folder, entry.Name()); {
		case strings.HasPrefix(entry.Name(), ".") || entry.Name() == "node_modules":
		case entry.IsDir():
			walk(path, wanted, add)
		case entry.Type() == fs.ModeSymlink && isFolder(path):
			add(Found{Path: path, Err: ErrLinkedFolder})
		case wanted(path) && entry.Type()&^fs.ModeSymlink == 0:
			add(Found{Path: path})
		}
	}
}
