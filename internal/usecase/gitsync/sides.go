package gitsync

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/sluice-mcp/sluice/internal/base/problem"
	"github.com/sluice-mcp/sluice/internal/format/workfile"
	"github.com/sluice-mcp/sluice/internal/model/redact"
	"github.com/sluice-mcp/sluice/internal/model/workflow"
)

// Side is one of two things to compare.
type Side struct {
	entries []*entry
	// single is set for one file or one workflow, as opposed to a folder or an instance.
	single bool
	// unnamed is set for a single file that gives its workflow no name.
	unnamed bool
	// instance is nil for files, which have siblings.
	instance *session
	siblings siblings
	// Skipped are the files that hold no workflow.
	Skipped []string
}

// entry is a workflow of a side, with its secrets marked.
type entry struct {
	name    string
	content packed
	secrets map[string]secrets
	// repository is that of its file, or nil.
	repository *workfile.Repository
}

// add takes a workflow as it is, with its secrets hidden, and as it is compared.
func (s *Side) add(plain, hidden, portable *workflow.Workflow, repository *workfile.Repository) {
	e := &entry{name: strings.Clone(portable.Name()), content: pack(portable), secrets: map[string]secrets{}, repository: repository}
	// Only copies of the texts are kept, so that the trees can go.
	for node, in := range secretsOf(plain, hidden) {
		for i, secret := range in.found {
			in.found[i] = foundSecret{text: strings.Clone(secret.text)}
		}
		if len(in.found) > 0 || in.markers > 0 {
			e.secrets[strings.Clone(node)] = in
		}
	}
	s.entries = append(s.entries, e)
}

func (s *Side) has(name string) bool {
	return slices.ContainsFunc(s.entries, func(e *entry) bool { return e.name == name })
}

// Local reads a file or a folder.
func Local(path string, filter Filter) (side *Side, err error) {
	side = &Side{}
	var all []*file
	side.Skipped, err = eachSource(path, func(files []*file) {
		all = append(all, files...)
		side.single = len(files) == 1 && files[0].source.Named
		side.unnamed = side.single && files[0].source.written(0).Name() == ""
		for _, f := range files {
			if filter.takes(f.name, f.tags) && (side.single || !f.archived) {
				wf := f.source.workflow(f.index)
				hidden := redact.NewRedactor(nil).Workflow(wf)
				side.add(wf, hidden, tidy(marked(hidden)), f.source.repository)
			}
		}
	})
	side.siblings = siblingsOf(all)
	return side, err
}

// Remote reads the whole instance for "", or else one workflow by id or name, with an optional @version.
func (s Service) Remote(ctx context.Context, which string, filter Filter) (*Side, error) {
	v, err := s.open(ctx, Request{Filter: filter})
	if err != nil {
		return nil, err
	}
	if which != "" {
		wf, err := v.version(ctx, which)
		if err != nil {
			return nil, err
		}
		side, r := &Side{single: true, instance: v}, v.view(wf)
		side.add(r.stored, r.hidden, r.portable, nil)
		return side, nil
	}
	side := &Side{instance: v}
	for _, listed := range v.chosen() {
		r, err := v.read(ctx, listed.ID())
		if err != nil {
			return nil, err
		}
		side.add(r.stored, r.hidden, r.portable, nil)
	}
	return side, nil
}

// Version reads one workflow, named as for [Service.Remote], and hides its secrets.
func (s Service) Version(ctx context.Context, which string) (*workflow.Workflow, error) {
	v, err := s.open(ctx, Request{})
	if err != nil {
		return nil, err
	}
	wf, err := v.version(ctx, which)
	if err != nil {
		return nil, err
	}
	return v.view(wf).hidden, nil
}

func (s *session) version(ctx context.Context, which string) (*workflow.Workflow, error) {
	version := ""
	if at := strings.LastIndex(which, "@"); at >= 0 && s.named[which] == nil {
		which, version = which[:at], which[at+1:]
	}
	id, err := s.idNamed(which)
	if err != nil {
		return nil, err
	}
	id = cmp.Or(id, which)
	if version != "" && version != "published" {
		return s.Workflows.Earlier(ctx, s.Call("n8n_workflow_versions"), id, version)
	}
	wf, err := s.fetch(ctx, id)
	if err != nil || version == "" {
		return wf, err
	}
	wf = wf.PublishedView()
	if wf == nil {
		return nil, problem.New(problem.NotFound, "the workflow %q has no published version", which)
	}
	return wf, nil
}
