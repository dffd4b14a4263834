package cli

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sluice-mcp/sluice/internal/base/problem"
	"github.com/sluice-mcp/sluice/internal/base/textfile"
	"github.com/sluice-mcp/sluice/internal/control/access"
	"github.com/sluice-mcp/sluice/internal/format/scenario"
	"github.com/sluice-mcp/sluice/internal/format/suite"
	"github.com/sluice-mcp/sluice/internal/model/workflow"
	"github.com/sluice-mcp/sluice/internal/usecase/gitsync"
	"github.com/sluice-mcp/sluice/internal/usecase/rehearse"
	"github.com/sluice-mcp/sluice/internal/usecase/suites"
)

// testJob is a suite, and the workflow that it is run on.
type testJob struct {
	// path names a stored suite in words, and file is then nil.
	path  string
	file  *textfile.File
	suite *suite.Suite
	// name is that of the workflow, once it is known.
	name string

	// locate sets the call, and either the draft or the target with the workflow of its file.
	call   access.Call
	draft  *workflow.Workflow
	target suites.Target
	inFile *workflow.Workflow
}

// findJobs reads the suites at the paths. Without any it takes those in the folder of --files, or else the stored ones.
func (t *testRun) findJobs(ctx context.Context, paths []string) (jobs []*testJob, err error) {
	if t.folder != "" {
		if _, err := os.ReadDir(t.folder); err != nil {
			return nil, err
		}
	}
	if len(paths) == 0 && t.folder != "" && t.workflowID == "" {
		jobs, err = t.readSuitesIn(t.folder, looksLikeSuite)
	} else {
		jobs, err = t.readSuites(paths)
	}
	if err != nil {
		return nil, err
	}
	if len(jobs) == 0 && (t.folder == "" || t.app.Suites != nil) {
		jobs, err = t.stored(ctx)
		if err != nil {
			return nil, err
		}
	}
	if len(jobs) == 0 {
		return nil, problem.New(problem.NotFound, "no suite was found").WithHint("Name a YAML file or its folder, or store one with --save.")
	}
	if t.Case == "" {
		return jobs, nil
	}
	_, missing := jobs[0].suite.Only(t.Case)
	jobs = slices.DeleteFunc(jobs, func(job *testJob) bool { return !slices.Contains(job.suite.Names(), t.Case) })
	if len(jobs) == 0 {
		return nil, missing
	}
	return jobs, nil
}

func (t *testRun) stored(ctx context.Context) (jobs []*testJob, err error) {
	call, err := t.instance(ctx)
	if err != nil {
		return nil, err
	}
	ids := []string{t.workflowID}
	if t.workflowID == "" {
		all, err := t.app.Suites.ListSuites(ctx, call)
		if err != nil {
			return nil, err
		}
		ids = nil
		for _, info := range all {
			ids = append(ids, info.WorkflowID)
		}
	}
	for _, id := range ids {
		wf, s, err := t.app.Suites.StoredSuite(ctx, call, id)
		if err != nil {
			return nil, err
		}
		jobs = append(jobs, &testJob{path: "workflow " + id, suite: s, name: wf.Name()})
	}
	return jobs, nil
}

// locate finds the workflow that a job tests.
func (t *testRun) locate(ctx context.Context, job *testJob) (err error) {
	if t.folder == "" && (job.suite.File == "" || t.workflowID != "") {
		job.call, job.draft, err = t.draftOf(ctx, job)
		return err
	}
	found, err := t.fileOf(job)
	if err != nil {
		return err
	}
	if job.file == nil || t.executionID != "" {
		// What comes from n8n has that call's placeholders.
		job.call, err = t.instance(ctx)
	} else {
		job.call, err = t.fileCall(ctx, t.app)
	}
	if err != nil {
		return err
	}
	job.inFile = found.Workflow
	job.name = found.Workflow.Name()
	job.target = suites.InFile(job.call, found.Path, found.Workflow, t.folders.at(cmp.Or(t.folder, filepath.Dir(found.Path))).Find)
	return nil
}

// fileOf reads the file that a suite names, or finds its workflow in the folder of --files.
func (t *testRun) fileOf(job *testJob) (found gitsync.Located, err error) {
	if named := job.suite.File; named != "" {
		// A suite that was written on Windows works elsewhere too.
		found.Path = filepath.FromSlash(strings.ReplaceAll(named, `\`, "/"))
		if !filepath.IsAbs(found.Path) {
			found.Path = filepath.Join(filepath.Dir(job.path), found.Path)
		}
		found.Workflow, err = gitsync.ReadWorkflow(found.Path)
		return found, err
	}
	folder := t.folders.at(t.folder)
	found, err = folder.Locate(job.suite.ID, job.name)
	if err == nil && found.Workflow == nil && job.name != "" {
		found, err = folder.Locate("", job.name)
	}
	if err == nil && found.Workflow == nil {
		err = problem.New(problem.NotFound, "no file in %s that can be read holds the workflow %q", t.folder, cmp.Or(job.name, job.suite.ID)).
			WithHint("Run `sluice validate` on the folder. A pulled file has no id, so a suite must give its name or its file.")
	}
	return found, err
}

// draftOf reads the draft in n8n that a suite is for. For a file, that is the workflow of the same name.
func (t *testRun) draftOf(ctx context.Context, job *testJob) (access.Call, *workflow.Workflow, error) {
	call, err := t.instance(ctx)
	if err != nil || job.draft != nil {
		return call, job.draft, err
	}
	wanted := &suite.Suite{ID: cmp.Or(t.workflowID, job.suite.ID), Name: job.name}
	if wanted.ID == "" && wanted.Name == "" {
		found, err := t.fileOf(job)
		if err != nil {
			return call, nil, err
		}
		wanted.Name = found.Workflow.Name()
	}
	draft, err := t.app.Suites.SuiteWorkflow(ctx, call, wanted)
	return call, draft, err
}

// newCase makes the case that --add asks for.
func (t *testRun) newCase(ctx context.Context, job *testJob) (*suite.Case, error) {
	if slices.Contains(job.suite.Names(), t.add) {
		return nil, problem.New(problem.InvalidArguments, "the suite already has a case %q", t.add).WithHint("Choose another name, or record it anew with --update.")
	}
	written, err := t.newScenario(ctx, job)
	if err != nil {
		return nil, err
	}
	return suites.NewCase(t.add, written, nil, nil)
}

func (t *testRun) newScenario(ctx context.Context, job *testJob) (scenario.Written, error) {
	if t.scenarioPath != "" {
		return readScenario(t.scenarioPath)
	}
	call, draft, err := t.draftOf(ctx, job)
	if err != nil {
		return scenario.Written{}, err
	}
	if job.inFile != nil {
		draft = draft.WithGraphOf(job.inFile)
	}
	return rehearse.Recall(ctx, call, draft, t.executionID)
}
