package cli

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/sluice-mcp/sluice/internal/base/problem"
	"github.com/sluice-mcp/sluice/internal/control/access"
	"github.com/sluice-mcp/sluice/internal/format/scenario"
	"github.com/sluice-mcp/sluice/internal/usecase/gitsync"
	"github.com/sluice-mcp/sluice/internal/usecase/rehearse"
)

// filesVersion is one version of a workflow's file, or of a folder of them.
type filesVersion struct {
	root string
	// several is set for a folder, and for a file that holds a list.
	isFolder, several bool
	files             []gitsync.Located
	// callees has the sub-workflows.
	callees *gitsync.Folder
}

// readVersion reads a file or a folder. calleeFolder may be "".
func (p Process) readVersion(path, calleeFolder string) (*filesVersion, error) {
	files, skipped, err := gitsync.ReadAll(path)
	p.tellSkipped(skipped)
	v := &filesVersion{root: filepath.Dir(path), files: files, several: len(files) > 1}
	if isFolder(path) {
		v.root = path
		v.isFolder = true
		v.several = true
	}
	v.callees = gitsync.NewFolder(cmp.Or(calleeFolder, v.root))
	return v, err
}

// relative is a workflow's place below the root. In a list, that ends with its name.
func (v *filesVersion) relative(file gitsync.Located) string {
	path, _ := filepath.Rel(v.root, placeOf(file)) // it was found below the root
	return path
}

func placeOf(file gitsync.Located) string {
	if file.InList {
		return fmt.Sprintf("%s (%s)", file.Path, file.Workflow.Name())
	}
	return file.Path
}

// counterpart is the index of the file that stands for one of another version: at the same path, or else
// moved and with the same name. It is -1 if there is none.
func (v *filesVersion) counterpart(other *filesVersion, file gitsync.Located) int {
	if !v.several && !other.several {
		return 0
	}
	at := func(in *filesVersion, path string) int {
		return slices.IndexFunc(in.files, func(f gitsync.Located) bool { return in.relative(f) == path })
	}
	if i := at(v, other.relative(file)); i >= 0 {
		return i
	}
	return slices.IndexFunc(v.files, func(f gitsync.Located) bool {
		return f.Workflow.Name() == file.Workflow.Name() && at(other, v.relative(f)) < 0
	})
}

// rehearsedFile is what came of one file.
type rehearsedFile struct {
	Path string `json:"path"`
	// Outcome is a verdict, a comparison's result, or one of the words below.
	Outcome string           `json:"outcome"`
	Verdict rehearse.Verdict `json:"verdict"`
	// Result is a rehearsal, an exploration, a comparison or a back-test. Message says why there is none.
	Result  any    `json:"result,omitzero"`
	Message string `json:"message,omitzero"`
}

const (
	outcomeUnchanged = "unchanged"
	outcomeRemoved   = "removed"
	outcomeNew       = "new"
)

// rehearsalJob rehearses, explores or compares the files of one version. earlier is nil unless it compares.
type rehearsalJob struct {
	rehearser      *rehearse.Rehearser
	call           access.Call
	given          scenario.Written
	explore        bool
	earlier, later *filesVersion
}

func (j *rehearsalJob) run(ctx context.Context) (reports []rehearsedFile, err error) {
	reports = []rehearsedFile{}
	kept := map[int]bool{}
	for _, file := range j.later.files {
		var was *gitsync.Located
		if j.earlier != nil {
			if i := j.earlier.counterpart(j.later, file); i >= 0 {
				was = &j.earlier.files[i]
				kept[i] = true
			}
		}
		report, err := j.runFile(ctx, was, file)
		// One workflow that cannot start, such as a draft with no trigger, should not hide what the others do.
		if j.later.several && problem.Is(err, problem.InvalidArguments) {
			report = rehearsedFile{Outcome: string(rehearse.Incomplete), Verdict: rehearse.Incomplete, Message: "It cannot be rehearsed: " + err.Error() + "."}
		} else if err != nil {
			return nil, fmt.Errorf("%s: %w", placeOf(file), err)
		}
		report.Path = placeOf(file)
		reports = append(reports, report)
	}
	for i := 0; j.earlier != nil && i < len(j.earlier.files); i++ {
		if !kept[i] {
			path := filepath.Join(j.later.root, j.earlier.relative(j.earlier.files[i]))
			reports = append(reports, rehearsedFile{Path: path, Outcome: outcomeRemoved, Verdict: rehearse.Suspect, Message: "It has been removed."})
		}
	}
	return reports, nil
}

func (j *rehearsalJob) stage(ctx context.Context, v *filesVersion, file gitsync.Located) (*rehearse.Stage, error) {
	return j.rehearser.Stage(ctx, j.call, rehearse.FromFile(j.call, file.Workflow, v.callees.Find))
}

// runFile compares a file with what it was, if it was anything.
func (j *rehearsalJob) runFile(ctx context.Context, was *gitsync.Located, file gitsync.Located) (rehearsedFile, error) {
	stage, err := j.stage(ctx, j.later, file)
	switch {
	case err != nil:
		return rehearsedFile{}, err
	case was != nil:
		return j.compare(ctx, *was, stage)
	case j.explore:
		e, err := stage.Explore(ctx, j.given)
		if err != nil {
			return rehearsedFile{}, err
		}
		return rehearsedFile{Outcome: string(e.Verdict), Verdict: e.Verdict, Result: e}, nil
	}
	sc, err := j.given.Parse()
	if err != nil {
		return rehearsedFile{}, err
	}
	r, err := stage.Run(ctx, sc)
	if err != nil {
		return rehearsedFile{}, err
	}
	report := rehearsedFile{Outcome: string(r.Verdict), Verdict: r.Verdict, Result: r}
	if j.earlier != nil {
		report.Outcome = outcomeNew + ", " + report.Outcome
		report.Verdict = rehearse.Worse(r.Verdict, rehearse.Suspect)
	}
	return report, nil
}

func (j *rehearsalJob) compare(ctx context.Context, was gitsync.Located, later *rehearse.Stage) (rehearsedFile, error) {
	earlier, err := j.stage(ctx, j.earlier, was)
	if err != nil {
		return rehearsedFile{}, err
	}
	if j.later.several && later.Identical(earlier) {
		return rehearsedFile{Outcome: outcomeUnchanged, Verdict: rehearse.Passed, Message: "It is unchanged, and so are its sub-workflows."}, nil
	}
	c, err := rehearse.Compare(ctx, earlier, later, j.given)
	if err != nil {
		return rehearsedFile{}, err
	}
	return rehearsedFile{Outcome: string(c.Result), Verdict: c.Verdict, Result: c}, nil
}
