package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/sluice-mcp/sluice/internal/base/problem"
	"github.com/sluice-mcp/sluice/internal/base/suggest"
	"github.com/sluice-mcp/sluice/internal/format/workfile"
	"github.com/sluice-mcp/sluice/internal/model/workflow"
	"github.com/sluice-mcp/sluice/internal/usecase/gitsync"
)

// nameFlag is for a command that takes one workflow.
func nameFlag(cmd *cobra.Command, name *string) {
	cmd.Flags().StringVar(name, "name", "", "the name or id of the workflow, in a file that holds several")
}

// readWorkflows reads a file in any form or, for -, standard input.
func (p Process) readWorkflows(path string) (*workfile.Document, error) {
	source, err := p.readInput(path)
	if err != nil {
		return nil, err
	}
	doc, err := workfile.Decode(inputName(path), source.Text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", inputName(path), err)
	}
	return doc, nil
}

// oneWorkflow is readWorkflows for a command that takes one. name, which may be "", chooses from a list.
func (p Process) oneWorkflow(path, name string) (*workflow.Workflow, workfile.Form, error) {
	doc, err := p.readWorkflows(path)
	if err != nil {
		return nil, 0, err
	}
	chosen := slices.DeleteFunc(slices.Clone(doc.Entries), func(e workfile.Entry) bool {
		return name != "" && !workfile.IsOneOf(e.Workflow, []string{name})
	})
	if len(chosen) == 1 {
		return chosen[0].Workflow, doc.Form, nil
	}
	var names []string
	for _, e := range doc.Entries {
		names = append(names, e.Workflow.Name())
	}
	if name == "" {
		return nil, 0, problem.New(problem.InvalidArguments, "%s holds %d workflows, but this command takes one", inputName(path), len(chosen)).
			WithHint("Choose with --name: %s.", suggest.List(names))
	}
	return nil, 0, problem.New(problem.InvalidArguments, "%s holds %d workflows with the name or id %q", inputName(path), len(chosen), name).
		WithHint("It holds %s.", suggest.List(names))
}

// tellSkipped names the files of a folder that hold no workflow.
func (p Process) tellSkipped(paths []string) {
	if len(paths) > 0 {
		printf(p.Stderr, "Passed over, as they hold no workflow or are links to folders: %s\n", suggest.List(paths))
	}
}

// calleeFolders are the folders in which sub-workflows are looked for, each read at most once.
type calleeFolders map[string]*gitsync.Folder

// of is the folder among the paths that holds a file, or else the file's own.
func (c calleeFolders) of(file string, paths []string) *gitsync.Folder {
	dir := filepath.Dir(file)
	for _, path := range paths {
		if below, err := filepath.Rel(path, file); err == nil && filepath.IsLocal(below) && isFolder(path) {
			dir = path
			break
		}
	}
	return c.at(dir)
}

func (c calleeFolders) at(dir string) *gitsync.Folder {
	if c[dir] == nil {
		c[dir] = gitsync.NewFolder(dir)
	}
	return c[dir]
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
