package itemshape

import (
	"strings"

	"github.com/sluice-mcp/sluice/internal/base/lazy"
	"github.com/sluice-mcp/sluice/internal/model/nodefacts"
	"github.com/sluice-mcp/sluice/internal/model/workflow"
)

var (
	// sqlFilling is what says nothing about the columns: texts, comments and expressions. One that is not closed runs to the end.
	sqlFilling   = lazy.Regexp(`(?s)\{\{.*?(?:\}\}|$)|'[^']*'|--[^\n]*|/\*.*?(?:\*/|$)`)
	sqlBrackets  = lazy.Regexp(`\([^()]*\)`)
	sqlChange    = lazy.Regexp(`(?is)^(insert|update|delete)\s`)
	sqlReturning = lazy.Regexp(`(?is)\breturning\s(.*)$`)
	sqlSelect    = lazy.Regexp(`(?is)^select\s+(?:distinct\s)?(.*?)(?:\sfrom\s.*)?$`)
	// sqlColumn matches a column with an alias, one that is named plainly, and the call of a function.
	sqlColumn = lazy.Regexp("(?is)^(?:.*\\sas\\s+|(?:[\\w\"`]+\\.)*)([a-z_]\\w*|\"[^\"]+\"|`[^`]+`)(#?)$")
)

// maxBracketDepth bounds the passes over a statement.
const maxBracketDepth = 8

// queried returns the rows that a node's SQL gives, if it is one plain statement that names its columns.
func queried(facts nodefacts.Facts) *Shape {
	postgres := facts.Type() == workflow.BasePrefix+"postgres"
	if !postgres && facts.Type() != workflow.BasePrefix+"mySql" || facts.Config.Version < 2 {
		return nil
	}
	if facts.Value("options", "detailedOutput").True() {
		return nil
	}
	sql := sqlFilling().ReplaceAllStringFunc(strings.TrimPrefix(facts.SQL().Str(), "="), func(filling string) string {
		if filling[0] == '-' || filling[0] == '/' {
			return " "
		}
		return "?"
	})
	for range maxBracketDepth {
		sql = sqlBrackets().ReplaceAllString(sql, "#")
	}
	sql = strings.Trim(sql, "; \t\r\n")
	if strings.ContainsAny(sql, ";()") {
		return nil
	}
	columns := sqlSelect().FindStringSubmatch(sql)
	if sqlChange().MatchString(sql) {
		columns = sqlReturning().FindStringSubmatch(sql)
		if columns == nil {
			return object(Usual, aBoolean, "success")
		}
	}
	if columns == nil {
		return nil
	}
	return row(columns[1], postgres)
}

// row is the shape of a list of columns. PostgreSQL puts the names without quotes into lower case.
func row(columns string, postgres bool) *Shape {
	out := object(Usual, nil)
	for column := range strings.SplitSeq(columns, ",") {
		match := sqlColumn().FindStringSubmatch(strings.TrimSpace(column))
		if match == nil || match[2] != "" && !postgres {
			return nil
		}
		name := strings.Trim(match[1], "\"`")
		if postgres && name == match[1] {
			name = strings.ToLower(name)
		}
		out.put(name, nil)
	}
	return out
}
