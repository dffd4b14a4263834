package reach

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"github.com/sluice-mcp/sluice/internal/jsontree"
)

// changingVerbs begin the names of operations that change something.
var changingVerbs = []string{
	"add", "append", "archive", "assign", "cancel", "clear", "close", "copy", "create", "delete", "edit", "insert", "invite",
	"kick", "mark", "move", "post", "publish", "push", "put", "refund", "remove", "rename", "reply", "send", "set", "share",
	"unarchive", "update", "upload", "upsert", "write",
}

var changingSQL = []string{
	"insert", "update", "delete", "merge", "drop", "alter", "create", "truncate", "grant", "revoke", "call", "exec", "execute", "into",
}

func (n *node) writes() {
	operation := n.value("operation")
	switch {
	case n.is("httpRequest", "toolHttpRequest"):
		method := cmp.Or(n.value("method"), n.value("requestMethod"))
		if !slices.Contains([]string{"", "GET", "HEAD", "OPTIONS"}, strings.ToUpper(literal(method))) {
			n.mark(markWrite, method, n.value("url"), n.credentialIDs())
		}
	case n.is("graphql"):
		if query := n.value("query"); slices.Contains(words(query.Str()), "mutation") {
			n.mark(markWrite, query, n.value("endpoint"), n.credentialIDs())
		}
	case n.config != nil && len(n.config.Description.Credentials) == 0 && !n.is("dataTable", "readWriteFile"):
		// With no credential to use, its operations work on the items.
	case n.query() != nil:
		if changesData(n.query().Str()) {
			n.mark(markWrite, n.query(), n.credentialIDs())
		}
	case computed(operation) || changes(literal(operation)) || n.is("emailSend") || n.value("mode").Str() == "insert":
		n.mark(markWrite, n.value("resource"), operation, n.credentialIDs())
	}
}

func changes(operation string) bool {
	verb := operation
	if end := strings.IndexFunc(operation, func(r rune) bool { return !unicode.IsLower(r) }); end >= 0 {
		verb = operation[:end]
	}
	return slices.Contains(changingVerbs, verb)
}

// query returns the SQL that the node runs, or nil.
func (n *node) query() *jsontree.Value {
	if n.config != nil {
		for _, p := range n.config.Root.Params {
			if p.TypeOptions.Get("editor").Str() == "sqlEditor" {
				return p.Value
			}
		}
	}
	return nil
}

// changesData errs towards yes: a changing word counts even in a string or a comment.
func changesData(sql string) bool {
	all := words(sql)
	if len(all) == 0 {
		return false
	}
	reads := slices.ContainsFunc(all, func(word string) bool { return word == "select" || word == "show" || word == "describe" })
	return !reads || slices.ContainsFunc(all, func(word string) bool { return slices.Contains(changingSQL, word) })
}

func words(text string) []string {
	return strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '_' })
}
