package check

import (
	"slices"
	"strings"

	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/base/suggest"
	"github.com/sluice-mcp/sluice/internal/model/catalog"
	"github.com/sluice-mcp/sluice/internal/transform/edit"
)

// systemColumns are those that every data table has. A row can be found by them, but they cannot be written.
var systemColumns = []string{"id", "createdAt", "updatedAt"}

var dataTable = &Rule{
	Code: "data-table", Severity: Error, Area: Nodes,
	Doc: "A Data Table node fails if its table does not exist, or if it writes, filters or sorts by a column that the table lacks. n8n publishes it all the same.",
	node: func(p *pass, n *node) {
		if p.options.Instance == nil || p.options.Instance.Tables == nil || !n.facts.KeepsRows() {
			return
		}
		table := p.tableOf(n)
		if table == nil {
			return
		}
		for _, param := range n.params {
			switch {
			case param.Name == "keyName" || param.Name == "orderByColumn":
				name := param.Value.Str()
				if name != "" && isFixed(param.Value) && !slices.Contains(systemColumns, name) {
					p.checkColumn(n, table, param.Path(), name, func(meant string) []edit.Operation {
						return []edit.Operation{edit.Set(n.name, param.Path(), jsontree.NewString(meant))}
					})
				}
			case param.Type == "resourceMapper" && param.Value.Get("mappingMode").Str() != "autoMapInputData":
				p.checkMappedColumns(n, table, param)
			}
		}
	},
}

// tableOf finds the node's table. It is nil if only a run can tell, and if the table is missing, which it reports.
func (p *pass) tableOf(n *node) *StoredTable {
	locator := n.config.Value("dataTableId")
	wanted := locator.Get("value")
	if wanted.Str() == "" || !isFixed(wanted) {
		return nil
	}
	byName := locator.Get("mode").Str() == "name"
	project := projectOf(p.workflow)
	var found []StoredTable
	for _, table := range p.options.Instance.Tables {
		inReach := project == "" || table.ProjectID == "" || table.ProjectID == project
		// n8n takes any table whose name holds the text.
		named := byName && strings.Contains(strings.ToLower(table.Name), strings.ToLower(wanted.Str()))
		if inReach && (named || !byName && table.ID == wanted.Str()) {
			found = append(found, table)
		}
	}
	if len(found) == 1 {
		return &found[0]
	}
	if len(found) == 0 {
		// A workflow may make the table that it then names.
		p.report(n, jsontree.Keys("parameters", "dataTableId"), "The workflow's project has no data table %s.", show(wanted)).
			warnIf(byName || !n.inUse()).advise("Find the right one with n8n_manage_datatable.")
	}
	return nil
}

func (p *pass) checkMappedColumns(n *node, table *StoredTable, mapper *catalog.Param) {
	values := mapper.Value.Get("value")
	path := mapper.Path().Key("value")
	for name, value := range values.Members() {
		p.checkColumn(n, table, path.Key(name), name, func(meant string) []edit.Operation {
			if values.Has(meant) {
				return nil
			}
			return moveValue(n, path.Key(name), path.Key(meant), value)
		})
	}
}

func (p *pass) checkColumn(n *node, table *StoredTable, path jsontree.Path, name string, rename func(meant string) []edit.Operation) {
	if slices.Contains(table.Columns, name) {
		return
	}
	f := p.report(n, path, "The data table %s has no column %s.", quote(table.Name), quote(name)).warnIf(!n.inUse()).
		advise("%s Its columns are %s.", suggest.DidYouMean(name, table.Columns), suggest.List(table.Columns))
	if meant, near := suggest.Nearest(name, table.Columns); near {
		if operations := rename(meant); operations != nil {
			f.fix(Medium, operations...)
		}
	}
}
