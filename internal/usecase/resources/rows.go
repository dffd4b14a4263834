package resources

import (
	"cmp"
	"context"
	"net/http"
	"slices"

	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/base/problem"
	"github.com/sluice-mcp/sluice/internal/base/suggest"
	"github.com/sluice-mcp/sluice/internal/control/access"
	"github.com/sluice-mcp/sluice/internal/control/policy"
	"github.com/sluice-mcp/sluice/internal/model/redact"
	"github.com/sluice-mcp/sluice/internal/outside/n8n"
)

// sampleRows of those that match are shown to the approver, and in a dry run.
const sampleRows = "10"

func rowsOf(tableID string, filter *jsontree.Value, sortBy string) n8n.Route {
	route := n8n.At("/data-tables/%s/rows", tableID).With("sortBy", cmp.Or(sortBy, "id:asc"))
	if filter != nil {
		return route.With("filter", string(filter.Bytes()))
	}
	return route
}

func (s *Service) listRows(ctx context.Context, call access.Call, r ListRequest) (*Listing, error) {
	filter, err := wholeFilter(r.Filter)
	err = cmp.Or(need("rows", "id, the table's", r.ID), err)
	if err != nil {
		return nil, err
	}
	return s.paged(ctx, call, rowsOf(r.ID, filter, r.SortBy).With("search", r.Query), r)
}

// wholeFilter spells out a filter's defaults. It refuses unknown members, which n8n would ignore and so match other rows.
func wholeFilter(filter *jsontree.Value) (*jsontree.Value, error) {
	if filter.Len() == 0 {
		return nil, nil
	}
	malformed := problem.New(problem.InvalidArguments, "the filter is malformed").
		WithHint(`Write it as {"type":"and","filters":[{"columnName":"id","condition":"gt","value":0}]}.`)
	if filter.Pick("type", "filters").Len() != filter.Len() || !filter.Get("filters").Is(jsontree.Array) {
		return nil, malformed
	}
	conditions := jsontree.NewArray()
	for _, given := range filter.Get("filters").Items() {
		condition := given.Pick("columnName", "condition", "value")
		if condition.Len() != given.Len() || !given.Has("columnName") {
			return nil, malformed
		}
		name := cmp.Or(given.Get("condition").Text(), "eq")
		if !given.Has("value") {
			if name != "isEmpty" && name != "isNotEmpty" {
				return nil, malformed
			}
			condition.Set("value", jsontree.NewNull())
		}
		conditions.Append(condition.Set("condition", jsontree.NewString(name)))
	}
	return fields("type", cmp.Or(filter.Get("type").Text(), "and")).Set("filters", conditions), noPlaceholder(filter)
}

func noPlaceholder(v *jsontree.Value) error {
	if redact.HasPlaceholder(v) {
		return problem.New(problem.SecretMisplaced, "a placeholder for a hidden secret cannot be used here").WithHint("Leave that value out, and it stays as it is.")
	}
	return nil
}

// match counts the rows that a filter selects, makes them part of the fingerprint, and shows the first few.
func (s *Service) match(ctx context.Context, call access.Call, c *tableChange, filter *jsontree.Value) (int, error) {
	route := rowsOf(c.TableID, filter, "")
	rows, err := s.watch(ctx, call, &c.change, probe{Route: route, List: true, Digests: true})
	if err != nil {
		return 0, err
	}
	first, _, err := call.Reader().Page(ctx, route.With("limit", sampleRows))
	c.shown = jsontree.NewObject().Set("filter", filter).Set("set", c.values).Set("matched", jsontree.NewNumber(rows.Len())).Set("firstRows", jsontree.NewArray(first...))
	return rows.Len(), err
}

// filtered is match for the actions that must have a filter.
func (s *Service) filtered(ctx context.Context, call access.Call, c *tableChange) (rows int, err error) {
	c.Filter, err = wholeFilter(c.Filter)
	if err != nil {
		return 0, err
	}
	if c.Filter.Get("filters").Len() == 0 {
		return 0, problem.New(problem.InvalidArguments, "%s needs a filter", c.Action).
			WithHint(`For every row, give {"filters":[{"columnName":"id","condition":"gt","value":0}]}.`)
	}
	return s.match(ctx, call, c, c.Filter)
}

// checkData refuses what n8n would, before a person is asked.
func (c *tableChange) checkData() error {
	if c.Data.Len() == 0 {
		return need(c.Action, "data", "")
	}
	names := c.columnNames()
	for i, row := range c.Data.Items() {
		if !row.Is(jsontree.Object) {
			return problem.New(problem.InvalidArguments, "data[%d] must be an object of column names and values", i)
		}
		for name := range row.Members() {
			if !slices.Contains(names, name) {
				return c.noColumn(name)
			}
		}
	}
	return noPlaceholder(c.Data)
}

func (s *Service) insertRows(_ context.Context, _ access.Call, c *tableChange) error {
	body := fields("returnType", cmp.Or(c.ReturnType, "count")).Set("data", c.Data)
	c.plan(policy.WriteRows, policy.Live, http.MethodPost, c.at("/rows"), body, "Insert %s into the data table %q.", suggest.Count(c.Data.Len(), "row"))
	c.writes = writes{Rows: c.Data.Len(), Inserts: true}
	c.expectRows(rowsExpectation{Added: c.Data.Items()})
	return c.checkData()
}

func (s *Service) updateRows(ctx context.Context, call access.Call, c *tableChange) error {
	if err := c.checkData(); err != nil {
		return err
	}
	if c.Data.Len() > 1 {
		return problem.New(problem.InvalidArguments, "%s sets the same values in every row that matches, so data takes one object", c.Action)
	}
	c.values = c.Data.At(0)
	rows, err := s.filtered(ctx, call, c)
	c.writes.Rows = rows
	body := jsontree.NewObject().Set("filter", c.Filter).Set("data", c.values).Set("returnData", jsontree.NewBool(c.ReturnData))
	c.expectRows(rowsExpectation{Filter: c.Filter, Values: c.values})
	switch {
	case c.Action == "updateRows":
		c.plan(policy.WriteRows, policy.Live, http.MethodPatch, c.at("/rows/update"), body, "Update %s of the data table %q.", suggest.Count(rows, "row"))
	case rows == 0:
		c.writes.Rows = 1
		c.plan(policy.WriteRows, policy.Live, http.MethodPost, c.at("/rows/upsert"), body, "Insert 1 row, as none matches, into the data table %q.")
		c.expectRows(rowsExpectation{Added: c.Data.Items()})
	default:
		c.plan(policy.WriteRows, policy.Live, http.MethodPost, c.at("/rows/upsert"), body, "Update %s of the data table %q.", suggest.Count(rows, "row"))
	}
	return err
}

func (s *Service) deleteRows(ctx context.Context, call access.Call, c *tableChange) error {
	rows, err := s.filtered(ctx, call, c)
	if err != nil {
		return err
	}
	c.writes.Rows = rows
	route := c.at("/rows/delete").With("filter", string(c.Filter.Bytes()))
	if c.ReturnData {
		route = route.With("returnData", "true")
	}
	c.plan(policy.DeleteRows, policy.Destroy, http.MethodDelete, route, nil, "Delete %s from the data table %q.", suggest.Count(rows, "row"))
	c.expectRows(rowsExpectation{Filter: c.Filter})
	return nil
}
