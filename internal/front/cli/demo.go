package cli

import (
	"context"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/sluice-mcp/sluice/examples"
	"github.com/sluice-mcp/sluice/internal/analysis/check"
	"github.com/sluice-mcp/sluice/internal/app"
	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/control/access"
	"github.com/sluice-mcp/sluice/internal/format/scenario"
	"github.com/sluice-mcp/sluice/internal/format/workfile"
	"github.com/sluice-mcp/sluice/internal/model/workflow"
	"github.com/sluice-mcp/sluice/internal/outside/engine"
	"github.com/sluice-mcp/sluice/internal/transform/draw"
	"github.com/sluice-mcp/sluice/internal/transform/edit"
	"github.com/sluice-mcp/sluice/internal/usecase/rehearse"
)

// The files that the demo writes.
const (
	brokenName   = "broken.json"
	validName    = "valid.json"
	fixedName    = "fixed.json"
	pictureName  = "fixed.svg"
	scenarioName = "late-orders.yaml"
)

func demoCommand(p Process) *cobra.Command {
	return &cobra.Command{
		Use:   "demo",
		Short: "Find and fix the faults of an example workflow, and see what it would send",
		Long: "Check an example workflow, fix it, rehearse it and draw it, in a new temporary folder. It needs no n8n.\n" +
			"The first run gets the catalogue of node types and n8n's engine through npm.",
		Args: cobra.NoArgs,
		RunE: p.withFiles(p.demo),
	}
}

func (p Process) demo(ctx context.Context, a *app.App, _ []string) error {
	call, err := p.fileCall(ctx, a)
	if err != nil {
		return err
	}
	valid, err := p.demoValidation(call)
	if err != nil {
		return err
	}
	fixed, err := p.demoRehearsal(ctx, a.Rehearser, call, valid)
	if err != nil {
		return err
	}
	picture, err := draw.SVG(call.Catalog, nil, fixed.Entries[0].Workflow)
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "sluice-demo-")
	if err != nil {
		return err
	}
	files := map[string][]byte{
		brokenName: []byte(examples.BrokenOrderAlert), validName: valid.Text, fixedName: fixed.Text, pictureName: picture, scenarioName: []byte(examples.LateOrders),
	}
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(dir, name), text, 0o600); err != nil {
			return err
		}
	}
	printf(p.Stdout, "\nNothing was sent. The files are in %s\n", dir)
	if a.Config.CatalogInstance == "" {
		printf(p.Stdout, "Next, `sluice setup` connects your n8n and your agent.\n")
	}
	return nil
}

// demoValidation shows the example's findings and their fixes, and returns the valid workflow.
func (p Process) demoValidation(call access.Call) (*workfile.Document, error) {
	v := &validation{Process: p, cat: call.Catalog, profile: check.Runtime, confidence: choice{value: string(check.Medium)}}
	show := func(doc *workfile.Document, file fileReport) (err error) {
		file.Workflows, err = v.check(doc)
		if err != nil {
			return err
		}
		var r validateReport
		r.add(file, nil)
		r.printText(p.Stdout, p.Stderr)
		printf(p.Stdout, "%s\n\n", r.summary(true))
		return nil
	}
	broken, err := workfile.Parse([]byte(examples.BrokenOrderAlert))
	if err != nil {
		return nil, err
	}
	printf(p.Stdout, "What `sluice validate` finds in the example:\n")
	if err := show(broken, fileReport{Path: brokenName}); err != nil {
		return nil, err
	}
	valid, fixes, err := v.repair(broken, func([]byte) error { return nil })
	if err != nil {
		return nil, err
	}
	printf(p.Stdout, "What `sluice validate --fix` does about it:\n")
	return valid, show(valid, fileReport{Path: validName, Fixes: fixes})
}

// demoRehearsal shows what the valid workflow would send, applies the fixes that its problems offer, and shows it again.
func (p Process) demoRehearsal(ctx context.Context, rehearser *rehearse.Rehearser, call access.Call, valid *workfile.Document) (*workfile.Document, error) {
	written, err := scenario.Read(scenarioName, []byte(examples.LateOrders))
	if err != nil {
		return nil, err
	}
	sc, err := written.Parse()
	if err != nil {
		return nil, err
	}
	show := func(heading string, wf *workflow.Workflow) (*rehearse.Rehearsal, error) {
		result, err := rehearser.Run(engine.Patient(ctx), call, rehearse.Subject{Workflow: wf}, sc)
		if err == nil {
			// The output of the last node is the chat's empty answer.
			result.Output = nil
			printf(p.Stdout, "%s\n", heading)
			printText(p.Stdout, rehearsalText(result))
		}
		return result, err
	}
	wf := valid.Entries[0].Workflow
	wrong, err := show("Now it is valid. What `sluice rehearse` shows that it would send:", wf)
	if err != nil {
		return nil, err
	}
	fixes := jsontree.NewArray()
	for _, found := range wrong.Problems {
		fixes.Append(found.Fix...)
	}
	operations, err := edit.Decode(fixes)
	if err != nil {
		return nil, err
	}
	edited, err := edit.Apply(wf, operations, edit.Options{Catalog: call.Catalog})
	if err != nil {
		return nil, err
	}
	printf(p.Stdout, "\n")
	if _, err := show("And with that fix:", edited.Workflow); err != nil {
		return nil, err
	}
	return valid.With([]*workflow.Workflow{edited.Workflow})
}
