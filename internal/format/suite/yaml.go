package suite

import (
	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/base/problem"
	"github.com/sluice-mcp/sluice/internal/base/yamltree"
)

var fileFormat = yamltree.Format{Name: "the suite", Plain: yamltree.AsJSON, MaxLevels: jsontree.MaxDepth, MaxValues: 1_000_000}

// Parse reads a suite from YAML, which messages call path. The error lists the faults, one a line.
func Parse(path string, text []byte) (*Suite, error) {
	return (&reader{path: path}).parse(text)
}

// ParseToAdd is Parse for a suite that is about to get a case, and so may have none yet.
func ParseToAdd(path string, text []byte) (*Suite, error) {
	return (&reader{path: path, mayBeEmpty: true}).parse(text)
}

func (r *reader) parse(text []byte) (*Suite, error) {
	r.Document = *fileFormat.Read(text)
	if r.Faults != nil {
		return nil, r.err()
	}
	s := r.suite(r.Root)
	return s, r.err()
}

// Rewrite returns the text of a suite's file, changed so that it holds this suite's cases.
// What is the same stays as it was written, with its comments.
func (s *Suite) Rewrite(path string, text []byte) ([]byte, error) {
	tree := fileFormat.Read(text).Root
	rewritten, err := fileFormat.Rewrite(text, tree.Pick(tree.Keys()...).Set("cases", s.Tree().Get("cases")))
	if err != nil {
		return nil, problem.New(problem.InvalidArguments, "%s was not changed: %w", path, err)
	}
	_, err = Parse(path, rewritten)
	return rewritten, err
}

// YAML writes the suite so that Parse gives it back.
func (s *Suite) YAML() string { return yamltree.Write(s.Tree()) }
