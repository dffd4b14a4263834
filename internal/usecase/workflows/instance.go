package workflows

import (
	"cmp"
	"context"
	"log/slog"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/sluice-mcp/sluice/internal/analysis/check"
	"github.com/sluice-mcp/sluice/internal/analysis/diagnose"
	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/base/problem"
	"github.com/sluice-mcp/sluice/internal/control/access"
	"github.com/sluice-mcp/sluice/internal/model/catalog"
	"github.com/sluice-mcp/sluice/internal/model/nodefacts"
	"github.com/sluice-mcp/sluice/internal/model/workflow"
	"github.com/sluice-mcp/sluice/internal/outside/n8n"
)

const (
	parallelReads = 6
	// These bound what one validation reads. Past them it says what it left out.
	maxReferences = 100
	maxPublished  = 2000
	maxTables     = 2000
)

// survey reads side by side what the instance can add to a check, and notes what it could not read.
type survey struct {
	ctx      context.Context
	call     access.Call
	logger   *slog.Logger
	group    errgroup.Group
	mutex    sync.Mutex // guards unread and instance.Workflows
	instance check.Instance
	unread   []check.Area
}

func (s *Service) newSurvey(ctx context.Context, call access.Call) *survey {
	v := &survey{ctx: ctx, call: call, logger: s.Logger, instance: check.Instance{Workflows: map[string]*jsontree.Value{}}}
	v.group.SetLimit(parallelReads)
	return v
}

func (v *survey) read(what check.Area, from func() error) {
	v.group.Go(func() error {
		if err := problem.Guard(v.logger, from); err != nil {
			v.logger.DebugContext(v.ctx, "left out of a validation", "what", what, "code", problem.From(err).Code)
			v.mutex.Lock()
			defer v.mutex.Unlock()
			v.unread = append(v.unread, what)
		}
		return nil
	})
}

// instanceFor reads what the instance can add to a check of one of its workflows, and names what it could not read.
func (s *Service) instanceFor(ctx context.Context, call access.Call, wf *workflow.Workflow) (*check.Instance, []check.Area) {
	v := s.newSurvey(ctx, call)
	v.read("credentials", func() (err error) {
		if slices.ContainsFunc(wf.Nodes(), func(n workflow.Node) bool { return takesCredential(call.Catalog, n) }) {
			v.instance.Credentials, err = storedCredentials(ctx, call)
		}
		return err
	})
	v.read("webhook paths", func() (err error) {
		v.instance.Endpoints, err = s.endpointsBeside(ctx, call, wf)
		return err
	})
	v.read("last execution", func() (err error) {
		v.instance.LastRun, v.instance.LastRunWorkflow, err = s.lastSuccess(ctx, call, wf.ID())
		return err
	})
	v.readNamedBy(wf)
	slices.Sort(v.unread)
	return &v.instance, slices.Compact(v.unread)
}

// readNamedBy reads the data tables and the workflows that wf names, and those that these name in turn. It then waits for all reads.
func (v *survey) readNamedBy(wf *workflow.Workflow) {
	if slices.ContainsFunc(wf.Nodes(), func(n workflow.Node) bool { return nodefacts.Of(n, nil).KeepsRows() }) {
		v.read("data tables", func() (err error) {
			v.instance.Tables, err = storedTables(v.ctx, v.call)
			return err
		})
	}
	asked := map[string]bool{wf.ID(): true}
	anyDraft := false
	for ids := nodefacts.References(wf); len(ids) > 0; {
		for _, id := range ids {
			if !asked[id] {
				asked[id] = true
				v.readWorkflow(id, len(asked) > maxReferences+1)
			}
		}
		_ = v.group.Wait() // no read returns its error
		var further []string
		for _, id := range ids {
			if other, err := workflow.From(v.instance.Workflows[id]); err == nil {
				further = append(further, nodefacts.References(cmp.Or(other.PublishedView(), other))...)
				anyDraft = anyDraft || !other.Published()
			}
		}
		ids = slices.DeleteFunc(further, func(id string) bool { return asked[id] })
	}
	if anyDraft {
		v.read("referenced workflows", func() error {
			abilities, err := v.call.Reader().Abilities(v.ctx)
			v.instance.CallsDrafts = abilities.Described && !abilities.CallsPublished
			return err
		})
	}
	_ = v.group.Wait()
}

func (v *survey) readWorkflow(id string, tooMany bool) {
	v.read("referenced workflows", func() error {
		if tooMany {
			return problem.New(problem.TooLarge, "the workflow refers to more than %d others", maxReferences)
		}
		root := jsontree.NewNull()
		if other, err := v.call.Reader().Workflow(v.ctx, id); err == nil {
			root = other.JSON()
		} else if !problem.Is(err, problem.NotFound) {
			return err
		}
		v.mutex.Lock()
		defer v.mutex.Unlock()
		v.instance.Workflows[id] = root
		return nil
	})
}

func storedTables(ctx context.Context, call access.Call) ([]check.StoredTable, error) {
	tables := []check.StoredTable{}
	for listed, err := range call.Reader().Each(ctx, n8n.At("/data-tables")) {
		if err != nil {
			return nil, err
		}
		if len(tables) == maxTables {
			return nil, problem.New(problem.TooLarge, "there are more than %d data tables", maxTables)
		}
		table := check.StoredTable{ID: listed.Get("id").Str(), Name: listed.Get("name").Str(), ProjectID: listed.Get("projectId").Str()}
		for _, column := range listed.Get("columns").Items() {
			table.Columns = append(table.Columns, column.Get("name").Str())
		}
		tables = append(tables, table)
	}
	return tables, nil
}

func takesCredential(cat *catalog.Catalog, n workflow.Node) bool {
	return n.Credentials().Len() > 0 || len(requiredCredentials(cat, n)) > 0
}

func storedCredentials(ctx context.Context, call access.Call) ([]check.StoredCredential, error) {
	listed, err := call.Reader().Credentials(ctx)
	if err != nil {
		return nil, err
	}
	credentials := make([]check.StoredCredential, len(listed))
	for i, c := range listed {
		credentials[i] = check.StoredCredential(c)
	}
	return credentials, nil
}

// endpointsBeside finds where the other published workflows listen, if wf listens where it does not in production already.
func (s *Service) endpointsBeside(ctx context.Context, call access.Call, wf *workflow.Workflow) (map[string]string, error) {
	wanted, err := check.Endpoints(call.Catalog, wf)
	if err != nil || len(wanted) == 0 || wf.State() == workflow.Live {
		return nil, err
	}
	owners := map[string]string{}
	count := 0
	for other, err := range call.Reader().Survey(ctx, n8n.WorkflowFilter{Active: new(true), ExcludePinnedData: true}) {
		if err != nil {
			return nil, err
		}
		count++
		if count > maxPublished {
			return nil, problem.New(problem.TooLarge, "more than %d workflows are published", maxPublished)
		}
		if live := other.PublishedView(); live != nil && other.ID() != wf.ID() {
			endpoints, err := check.Endpoints(call.Catalog, live)
			if err != nil {
				return nil, err
			}
			for _, endpoint := range endpoints {
				owners[endpoint] = other.ShownName()
			}
		}
	}
	return owners, nil
}

func (s *Service) lastSuccess(ctx context.Context, call access.Call, id string) (runData, ran *jsontree.Value, err error) {
	runs, err := call.Reader().Executions(ctx, n8n.ExecutionFilter{WorkflowID: id, Status: "success", Limit: 1, IncludeData: true})
	if err != nil || len(runs) == 0 || runs[0].Redacted() {
		return nil, nil, err
	}
	runData = diagnose.RunData(runs[0].Data)
	if runData == nil {
		return nil, nil, problem.New(problem.TooLarge, "n8n left out the data of execution %s", runs[0].ID)
	}
	return runData, runs[0].WorkflowData, nil
}
