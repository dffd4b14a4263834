package check

import (
	"slices"
	"strings"

	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/base/lazy"
)

var valueForName = &Rule{
	Code: "value-for-name", Severity: Warning, Area: Expressions,
	Doc: "Merge, Split Out, Sort and their kin take the name of a field, and nodes that read a file the name of that file. " +
		"An expression such as `{{ $json.email }}` gives the field's value there, and `json.email` names a field that items do not have. " +
		"A field whose own name suggests that it holds a name, such as `sortField`, is left alone.",
	text: func(p *pass, n *node, t *text) {
		if takesFileName(t) {
			p.checkNameOfFile(n, t)
			return
		}
		if isDateInput(n, t) && t.isPlain() && fieldPath().MatchString(t.value) {
			p.report(n, t.path, "%q takes a date, but is given the name %s.", t.param.Name, quote(t.value)).
				advise("Read the field with an expression.").fix(Low, t.rewrite(n, "={{ $json."+t.value+" }}"))
			return
		}
		namesColumn := slices.Contains([]string{"lookupColumn", "keyName", "columnToMatchOn"}, t.param.Name)
		if !namesColumn && !n.facts.TakesField(t.param) && !slices.Contains(fieldLists, t.param.Name) {
			return
		}
		if t.template != nil {
			p.checkNameOfField(n, t)
			return
		}
		// Split Out alone drops a leading $json. by itself.
		prefix, name, _ := strings.Cut(t.value, ".")
		misled := name != "" && (prefix == "json" || prefix == "$json" && !n.isBuiltIn("splitOut"))
		if misled && !namesColumn && !p.hasFindingAt(n, t.path) && !p.shapes().itemsFor(n, "").Has(prefix) {
			p.report(n, t.path, "%s starts with %q, but the name of a field starts inside the item's json.", quote(t.value), prefix+".").
				advise("Write %s.", quote(name)).fix(Medium, t.rewrite(n, name))
		}
	},
}

// fieldLists name fields that the input may have, which the node then keeps, drops or renames.
var fieldLists = []string{"currentKey", "fieldsToInclude", "fieldsToExclude", "includeFields", "excludeFields"}

var fieldPath = lazy.Regexp(`^[A-Za-z_]+(\.[A-Za-z_]+)*$`)

func isDateInput(n *node, t *text) bool {
	return slices.Contains([]string{"date", "magnitude", "startDate", "endDate"}, t.param.Name) && n.isBuiltIn("dateTime")
}

var holdsName = lazy.Regexp(`(?i)field|key|col(umn|\b|name)|prop|attr|path|sort|group|binary|(^|_)by$`)

func takesFileName(t *text) bool {
	name := strings.ToLower(t.param.Name)
	return strings.HasPrefix(name, "binaryproperty") || name == "inputdatafieldname"
}

func (p *pass) checkNameOfField(n *node, t *text) {
	variable, members := soleRead(t)
	if at := slices.Index(members, "json"); variable == "$input" && at >= 0 {
		variable, members = "$json", members[at+1:]
	}
	if variable != "$json" && variable != "$" && variable != "$node" || len(members) == 0 || holdsName().MatchString(members[len(members)-1]) {
		return
	}
	f := p.report(n, t.path, "%q takes the name of a field, but the expression gives a field's value.", t.param.Name)
	if variable != "$json" || slices.Contains(members, "") {
		f.advise("Write the name as plain text.")
		return
	}
	name := jsontree.Keys(members...).String()
	f.advise("Write %s as plain text.", quote(name)).fix(Low, t.rewrite(n, name))
}

func (p *pass) checkNameOfFile(n *node, t *text) {
	if t.template == nil {
		if name, prefixed := strings.CutPrefix(strings.TrimPrefix(t.value, "$"), "binary."); prefixed && !p.hasFindingAt(n, t.path) {
			p.report(n, t.path, "The name of a file starts inside the item's binary.").advise("Write %s.", quote(name)).fix(Low, t.rewrite(n, name))
		}
		return
	}
	variable, members := soleRead(t)
	// n8n takes the file itself in place of its name, but none of its properties.
	if at := slices.Index(members, "binary"); at >= 0 && !slices.Contains(members[:at], "json") {
		variable, members = "$binary", members[at+1:]
	}
	if variable == "$binary" && len(members) == 2 && members[0] != "" {
		p.report(n, t.path, "%q takes the name under which the item holds a file, but the expression gives that file's %s.", t.param.Name, members[1]).
			advise("Write %s as plain text.", quote(members[0])).fix(Low, t.rewrite(n, members[0]))
	}
}

// hasFindingAt reports whether an earlier rule has found fault with a value.
func (p *pass) hasFindingAt(n *node, path jsontree.Path) bool {
	spelt := path.String()
	return slices.ContainsFunc(p.findings, func(f *Finding) bool { return f.Node == n.name && f.Path == spelt })
}
