package mcpserver

import (
	"cmp"
	"context"

	"github.com/sluice-mcp/sluice/internal/app"
	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/control/policy"
	"github.com/sluice-mcp/sluice/internal/format/sarif"
	"github.com/sluice-mcp/sluice/internal/usecase/scan"
)

type scanRequest struct {
	scan.Request
	Format string `json:"format,omitzero" enum:"markdown,json,sarif"`
	Offset int    `json:"offset,omitzero"`
	Limit  int    `json:"limit,omitzero" hidden:"true"`
}

type scanAnswer struct {
	*scan.Report
	Markdown   string     `json:"report,omitzero"`
	SARIF      *sarif.Log `json:"sarif,omitzero"`
	NextOffset int        `json:"nextOffset,omitzero"`
}

const scanRows = 100

func scanTools() []*Tool {
	return []*Tool{{
		Name: "n8n_audit_instance", Effect: policy.Read, Needs: Instance | Catalog, Untrusted: fromWorkflows,
		Usage: occasional, RareArguments: []string{"categories", "customChecks"},
		Description: "Rank the risks in all workflows, with fixes. With credential, host or nodeType: list the workflows that use it.",
		Handler: handle(func(ctx context.Context, c *call, r scanRequest) (data[*scanAnswer], error) {
			return withData(c.scan(ctx, r))
		}),
	}}
}

func (c *call) scan(ctx context.Context, r scanRequest) (*scanAnswer, error) {
	if err := r.Fits(r.Format); err != nil {
		return nil, err
	}
	report, err := scan.Service{Logger: c.app.Logger}.Scan(ctx, c.Call, r.Request)
	if err != nil {
		return nil, err
	}
	// Rows are dropped here, where nextOffset can follow, and with room left for the envelope.
	for rows := cmp.Or(r.Limit, scanRows); ; rows /= 2 {
		part, next := report.Part(r.Offset, rows)
		answer := &scanAnswer{Report: &scan.Report{Summary: part.Summary, NotChecked: part.NotChecked}, NextOffset: next}
		switch r.Format {
		case "json":
			answer.Report = part
		case "sarif":
			answer.SARIF = part.SARIF(app.Version())
		default:
			answer.Markdown = part.Markdown()
		}
		if encoded, err := jsontree.Marshal(answer); err != nil || len(encoded) < c.limit*9/10 || rows == 1 {
			return answer, err
		}
	}
}
