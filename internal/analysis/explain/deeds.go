package explain

import (
	"cmp"
	"slices"
	"strings"

	"github.com/sluice-mcp/sluice/internal/analysis/reach"
	"github.com/sluice-mcp/sluice/internal/base/js"
	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/base/lazy"
	"github.com/sluice-mcp/sluice/internal/model/catalog"
	"github.com/sluice-mcp/sluice/internal/model/nodefacts"
	"github.com/sluice-mcp/sluice/internal/model/workflow"
)

var harmOf = map[nodefacts.Deed]Harm{nodefacts.Reads: Low, nodefacts.Changes: Medium, nodefacts.Deletes: High, nodefacts.Pays: High}

// deed words what a node does outside the run. Its phrase is "" for a node that only works on the data.
func deed(f nodefacts.Facts) step {
	switch {
	case f.RunsCommands():
		return command(f)
	case f.Config == nil:
		return step{does: "run a step that Sluice has no description of (type " + quote(f.Type()) + ")", harm: Medium}
	case len(f.Programs()) > 0 && f.Action() == "":
		return code(f)
	case f.Rehearsal() == nodefacts.Requests || f.MakesAnyRequest():
		return request(f)
	case f.SQL() != nil && f.Rehearsal() != nodefacts.Computes:
		return query(f)
	case f.TouchesFiles():
		return files(f)
	case f.Rehearsal() != nodefacts.StandsIn || f.Responds():
		return step{}
	}
	return service(f)
}

func command(f nodefacts.Facts) step {
	where := "on n8n's own machine"
	if f.Credentials().Len() > 0 || len(f.CredentialsNeeded()) > 0 {
		where = "on a server"
	}
	if f.Config == nil {
		return step{does: "run a step that may run commands (type " + quote(f.Type()) + ")", harm: High}
	}
	if p := f.Config.Root.Param("command"); p != nil {
		return step{does: "run a shell command " + where + " (" + cmp.Or(valueOf(p), "none yet") + ")", harm: High}
	}
	s := service(f)
	s.does = cmp.Or(s.does, "use "+serviceOf(f)+", which may run commands")
	s.harm = High
	return s
}

func code(f nodefacts.Facts) step {
	for _, program := range f.Programs() {
		script, _ := js.ParseCode(program.Source.Str())
		inert, _ := reach.Inert(script)
		switch {
		case f.CodeCallsOut():
			return step{does: "run code that makes web requests or loads other code", harm: Medium}
		case program.Language != nodefacts.JavaScript || catalog.IsExpression(program.Source) || !inert || !catalog.BuiltIn(f.Type()):
			return step{does: "run code whose effects Sluice cannot tell", harm: Medium, minor: true}
		}
	}
	return step{}
}

// beforePath matches an address's scheme, user and host.
var beforePath = lazy.Regexp(`^\s*(\w+:)?/*[^/?#]*`)

func request(f nodefacts.Facts) step {
	address := cmp.Or(f.Value("url"), f.Value("endpoint"))
	method := cmp.Or(f.Value("method"), f.Value("requestMethod"))
	host := reach.HostOf(address)
	written := withoutSecrets("url", sketch(address))
	kind := cmp.Or(tidy(strings.ToUpper(catalog.Literal(method))), "GET")
	details := kind
	switch {
	case origin(address) != "":
		host = "a web address " + origin(address)
	case host == reach.AnyHost || host == "":
		host = "an address with no clear server"
		if catalog.IsComputed(address) {
			host = "a server that is chosen during the run"
		}
		details += " " + quote(written)
	default:
		details += " " + quote(cmp.Or(beforePath().ReplaceAllString(written, ""), "/"))
		if strings.HasPrefix(strings.ToLower(written), "http:") {
			details += ", unencrypted"
		}
	}
	verb := map[nodefacts.Deed]string{
		nodefacts.Reads: "read from ", nodefacts.Changes: "send data to ", nodefacts.Deletes: "delete something at ", nodefacts.Pays: "move money through ",
	}[f.Deed()]
	switch {
	case catalog.IsComputed(method):
		return step{does: "send a request of any kind, even to delete, to " + host, harm: High}
	case f.Deed() == nodefacts.Changes && (kind == "PUT" || kind == "PATCH"):
		verb = "change something at "
	case f.ReadsFeed():
		verb = "read a news feed from "
	}
	return step{does: verb + host, details: []string{details}, harm: harmOf[f.Deed()], pays: f.Deed() == nodefacts.Pays}
}

func query(f nodefacts.Facts) step {
	// The node evaluates {{ }} in its SQL, with or without a leading "=".
	sql := jsontree.NewString("=" + catalog.Literal(f.SQL()))
	if from := origin(sql); from != "" {
		return step{does: "run any SQL in " + serviceOf(f) + ", even to delete (" + from + ")", harm: High}
	}
	verb := map[nodefacts.Deed]string{nodefacts.Reads: "read from ", nodefacts.Changes: "change data in ", nodefacts.Deletes: "delete data in "}[f.Deed()]
	return step{does: verb + serviceOf(f), details: []string{"SQL " + quote(sketch(sql))}, harm: harmOf[f.Deed()]}
}

func files(f nodefacts.Facts) step {
	what := lower(cmp.Or(f.Action(), f.Config.Description.DisplayName))
	switch {
	case strings.HasPrefix(what, "read"):
		what = "read files"
	case strings.HasPrefix(what, "write"):
		what = "write a file"
	default:
		what = "use " + tidy(f.Config.Description.DisplayName) + " to " + what
	}
	return step{does: what + " on " + serviceOf(f), details: places(f), harm: Medium}
}

// service words a node that has no more particular wording, from its description.
func service(f nodefacts.Facts) step {
	s := step{details: places(f), harm: harmOf[f.Deed()], pays: f.Deed() == nodefacts.Pays}
	name := serviceOf(f)
	_, writes := f.Writes()
	switch role := roleOf(f); {
	case role == "ai_languageModel" || role == "ai_embedding" || role == "ai_reranker":
		if len(f.Config.Description.Credentials) > 0 {
			s.does = "send data to an AI model of " + name
		}
	case catalog.BuiltIn(f.Type()) && !f.CallsService() && !writes && (role != workflow.Tool || f.Action() != ""):
		return step{}
	case role == "ai_memory":
		s.does = "keep the conversation in " + name
	case catalog.IsComputed(f.Value("operation")):
		s.does = "do whatever an expression chooses, even delete, in " + name
		s.harm = High
	case f.Value("deleteCommand") != nil:
		what := map[string]string{"truncate": "all rows of a table", "drop": "a whole table", "delete": "rows"}[f.Value("deleteCommand").Str()]
		s.does = "delete " + cmp.Or(what, "a table or its rows") + " in " + name
	case f.Action() != "":
		s.does = action(f, name)
	case f.Value("sseEndpoint") != nil || f.Value("endpointUrl") != nil:
		s.does = "use whatever tools an MCP server offers"
		s.harm = Medium
	case f.Value("toEmail") != nil:
		s.does = "send an email" + recipients(f) + " through " + name
	default:
		s.does = map[nodefacts.Deed]string{nodefacts.Changes: "send data to ", nodefacts.Deletes: "delete something in "}[f.Deed()]
		s.does = cmp.Or(s.does, "use ") + name
		if !catalog.BuiltIn(f.Type()) && s.harm == Low {
			s.harm = Medium
		}
	}
	return s
}

// roleOf is the type of link by which a node serves another, such as ai_tool, or else "main".
func roleOf(f nodefacts.Facts) string {
	if outputs, _ := f.Config.Outputs(); len(outputs) > 0 {
		return outputs[0].Type
	}
	return workflow.Main
}

// container matches the end of an operation's title that only says again where it works, and any second sentence.
var container = lazy.Regexp(`( (in|from|to) (a |the )?(sheet|table|redis|vector store)| for (AI|Chain).*|\. .*|\.)$`)

// action words an operation from n8n's title for it: "Append row in sheet" becomes "append a row in Google Sheets".
func action(f nodefacts.Facts, service string) string {
	title := container().ReplaceAllString(strings.ReplaceAll(lower(f.Action()), "(s)", "s"), "")
	title = strings.NewReplacer(" many ", " ", " and wait for response", "", "upsert ", "insert or update ", "atomically ", "", "smart ", "").Replace(title)
	if service == "Gmail" || service == "Microsoft Outlook" {
		title = strings.Replace(title, "a message", "an email", 1)
	}
	all := strings.Fields(title)
	if len(all) == 0 || all[0] == "if" {
		return "look something up in " + service
	}
	noun := 1
	if len(all) > 3 && all[1] == "or" {
		noun = 3
	}
	if noun < len(all) && lacksArticle(all[noun:]) {
		all[noun] = withArticle(all[noun])
	}
	link := " in "
	switch {
	case slices.Contains([]string{"send", "make", "push", "reply", "message", "generate", "analyze", "transcribe"}, all[0]):
		link = " through "
	case slices.Contains([]string{"get", "download", "retrieve", "select"}, all[0]):
		link = " from "
	case all[0] == "upload":
		link = " to "
	}
	return strings.Join(all, " ") + recipients(f) + link + service + public(f)
}

// lacksArticle reports whether the words begin with a bare noun in the singular, as in "file" or "label to message".
func lacksArticle(object []string) bool {
	if len(object) > 1 && !slices.Contains([]string{"to", "from", "in"}, object[1]) {
		return false
	}
	uncounted := []string{"audio", "availability", "content", "data", "information", "media", "text", "web", "all", "up", "many"}
	return !strings.HasSuffix(object[0], "s") && !slices.Contains(uncounted, object[0])
}

// public warns of a file that is shared with everybody.
func public(f nodefacts.Facts) (warning string) {
	f.Value("permissionsUi").Walk(nil, func(_ jsontree.Path, v *jsontree.Value) bool {
		if v.Get("type").Str() == "anyone" {
			warning = " with anyone who has the link"
		}
		return true
	})
	return warning
}
