package cli

import (
	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/base/problem"
	"github.com/sluice-mcp/sluice/internal/base/textfile"
	"github.com/sluice-mcp/sluice/internal/format/scenario"
)

const (
	stdinPath = "-"
	stdinName = "<stdin>"
)

// readInput reads a file or, for -, standard input.
func (p Process) readInput(path string) (*textfile.File, error) {
	if path == stdinPath {
		return textfile.ReadFrom(p.Stdin, stdinName)
	}
	return textfile.Read(path)
}

// inputName is what messages call the file of readInput.
func inputName(path string) string {
	if path == stdinPath {
		return stdinName
	}
	return path
}

func (p Process) readJSON(path string) (*jsontree.Value, error) {
	file, err := p.readInput(path)
	if err != nil {
		return nil, err
	}
	value, err := jsontree.Parse(file.Text)
	if err != nil {
		return nil, problem.New(problem.InvalidArguments, "%s: %w", inputName(path), err)
	}
	return value, nil
}

func readScenario(path string) (scenario.Written, error) {
	file, err := textfile.Read(path)
	if err != nil {
		return scenario.Written{}, err
	}
	return scenario.Read(path, file.Text)
}
