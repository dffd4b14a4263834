package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/sluice-mcp/sluice/internal/app"
	"github.com/sluice-mcp/sluice/internal/base/textfile"
	"github.com/sluice-mcp/sluice/internal/control/access"
	"github.com/sluice-mcp/sluice/internal/format/workfile"
	"github.com/sluice-mcp/sluice/internal/model/redact"
	"github.com/sluice-mcp/sluice/internal/model/workflow"
	"github.com/sluice-mcp/sluice/internal/usecase/proof"
	"github.com/sluice-mcp/sluice/internal/usecase/refactor"
)

func (u *upgrading) files(ctx context.Context, a *app.App, paths []string) (*refactor.UpgradeReport, error) {
	cat, err := u.catalog(ctx, a)
	if err != nil {
		return nil, err
	}
	report := refactor.NewUpgradeReport(u.Release)
	callees := calleeFolders{}
	files := workfile.FindWithCode(paths)
	tellProgress := u.sparseProgress()
	var skipped []string
	for i, found := range files {
		tellProgress(fmt.Sprintf("Checked %d of %d files", i, len(files)))
		call := access.Call{Actor: callActor, Catalog: cat, Redactor: redact.NewRedactor(nil)}
		upgrades, err := u.file(ctx, found, call, proof.ForFile(ctx, a.Rehearser, call, callees.of(found.Path, paths).Find))
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		if !found.Named && errors.Is(err, workfile.ErrNoWorkflow) {
			skipped = append(skipped, found.Path)
		} else if err != nil {
			u.failed = true
			printFinding(u.Stderr, found.Path, *describeFailure(err))
		}
		for _, upgrade := range upgrades {
			upgrade.Path = found.Path
			report.Add(upgrade)
		}
	}
	u.tellSkipped(skipped)
	if report.Summary.Checked == 0 && !u.failed {
		return nil, errors.New("no *.json, *.js or *.ts file there holds a workflow")
	}
	return report, nil
}

func (u *upgrading) file(ctx context.Context, found workfile.Found, call access.Call, prover *proof.Prover) ([]*refactor.Upgrade, error) {
	if found.Err != nil {
		return nil, found.Err
	}
	source, err := textfile.Read(found.Path)
	if err != nil {
		return nil, err
	}
	doc, err := found.Decode(source.Text)
	if err != nil {
		return nil, err
	}
	var upgrades []*refactor.Upgrade
	for _, entry := range doc.Entries {
		upgrade, err := refactor.Rewrite(call, entry.Workflow, u.UpgradeOptions, prover)
		if err != nil {
			return nil, err
		}
		upgrades = append(upgrades, upgrade)
	}
	// A proof that was cut short must not let a rewrite through.
	if u.write && ctx.Err() == nil {
		saveUpgrades(source, doc, upgrades)
	}
	return upgrades, nil
}

// saveUpgrades rewrites a file if any of its workflows changed, and notes in those how that went.
func saveUpgrades(source *textfile.File, doc *workfile.Document, upgrades []*refactor.Upgrade) {
	var all []*workflow.Workflow
	for _, upgrade := range upgrades {
		all = append(all, upgrade.Workflow)
	}
	changed := slices.DeleteFunc(slices.Clone(upgrades), func(u *refactor.Upgrade) bool { return len(u.Rewritten) == 0 })
	if len(changed) == 0 {
		return
	}
	rewritten, err := doc.With(all)
	if err == nil {
		err = source.Replace(rewritten.Text)
	}
	for _, upgrade := range changed {
		upgrade.Saved = err == nil
		if err != nil {
			upgrade.NotSaved = describeFailure(err).Message
		}
	}
}
