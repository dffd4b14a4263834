package folder

import (
	"github.com/sluice-mcp/sluice/internal/sdkcode"
	"github.com/sluice-mcp/sluice/internal/workflow"
)

func compile(source string) (*workflow.Workflow, error) {
	wf, err := sdkcode.CompileFile(source)
	if err != nil {
		return nil, err
	}
	return wf, checkShape(wf)
}
