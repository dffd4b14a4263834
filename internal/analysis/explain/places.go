package explain

import (
	"cmp"
	"slices"
	"strings"

	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/base/lazy"
	"github.com/sluice-mcp/sluice/internal/model/catalog"
	"github.com/sluice-mcp/sluice/internal/model/nodefacts"
	"github.com/sluice-mcp/sluice/internal/model/redact"
)

// recipientNames are the parameters that say who gets a message, and copyNames those that say who else does.
var (
	recipientNames = []string{"to", "sendto", "toemail", "tolist", "torecipients", "recipient", "recipients", "receipients", "recipientphonenumber", "emailaddress"}
	copyNames      = []string{"cc", "bcc", "cclist", "bcclist", "ccemail", "bccemail", "ccrecipients", "bccrecipients"}
)

// placeWords end the labels of parameters that say where, or on what, a node works.
var placeWords = []string{
	"amount", "base", "board", "bucket", "calendar", "channel", "chat", "collection", "currency", "customer", "database", "directory", "doc",
	"document", "email", "endpoint", "folder", "form", "index", "key", "list", "owner", "path", "project", "queue", "repository", "room", "sheet",
	"subject", "subreddit", "table", "topic", "topics", "url",
}

// labelEnding is the part of a label that says how a thing is picked, and not what it is.
var labelEnding = lazy.Regexp(`(?i)( and name| names? or ids?| id or url| ids?| name| to \w+|\(s\) selector)$`)

const mostPlaces = 4

func labelOf(p *catalog.Param) string {
	return strings.TrimPrefix(lower(labelEnding().ReplaceAllString(p.DisplayName, "")), "parent ")
}

// chosen returns what a parameter holds, and the name that the editor showed when it was picked from a list.
func chosen(p *catalog.Param) (value *jsontree.Value, name string) {
	if !p.Value.Is(jsontree.Object) {
		return p.Value, ""
	}
	value = p.Value.Get("value")
	// The name stays behind when the value is typed over.
	if p.Value.Get("mode").Str() == "list" && !catalog.IsComputed(value) {
		name = p.Value.Get("cachedResultName").Str()
	}
	return value, name
}

// valueOf words what a parameter holds. It is "" if that is nothing, or secret.
func valueOf(p *catalog.Param) string {
	value, name := chosen(p)
	text := sketch(value)
	if value.Is(jsontree.Array) {
		text = strings.Join(value.Strings(), ", ")
	}
	if strings.TrimSpace(text) == "" || p.TypeOptions.Get("password").True() || p.Name != "key" && redact.MentionsSecret(p.Name) {
		return ""
	}
	if from := origin(value); from != "" {
		return from
	}
	return quoteNamed(p.Name, cmp.Or(name, text))
}

// recipients words who gets the node's message, as the end of a phrase.
func recipients(f nodefacts.Facts) (to string) {
	for p := range f.Config.All() {
		name := strings.ToLower(p.Name)
		value := valueOf(p)
		if value == "" || p.Type != "string" {
			continue
		}
		if value[0] != '"' {
			value = "a recipient " + value
		}
		switch {
		case slices.Contains(recipientNames, name) && (p.Scope == f.Config.Root || name != "to"):
			to = " to " + value + to
		case slices.Contains(copyNames, name):
			to += " and a copy to " + value
		}
	}
	return to
}

// places words where a node works: `document "Leads"`.
func places(f nodefacts.Facts) (all []string) {
	for _, p := range f.Config.Root.Params {
		if !isPlace(p) || slices.Contains(recipientNames, strings.ToLower(p.Name)) {
			continue
		}
		if value := valueOf(p); value != "" {
			all = append(all, labelOf(p)+" "+value)
		}
	}
	return all[:min(len(all), mostPlaces)]
}

func isPlace(p *catalog.Param) bool {
	if p.Type == "resourceLocator" {
		return true
	}
	if p.Type != "string" && p.Type != "number" && !p.LoadsChoices() || !p.Shown() || p.Name == "updateKey" || p.Name == "fromEmail" {
		return false
	}
	label := labelOf(p)
	last := strings.ToLower(label[strings.LastIndexByte(label, ' ')+1:])
	return slices.Contains(placeWords, last) || p.Name == "fileSelector" || label == "model" || p.Required && strings.HasSuffix(p.DisplayName, " ID")
}

// choices lists n8n's labels for what is chosen in a parameter.
func choices(p *catalog.Param) (labels []string) {
	values := p.Value.Items()
	if !p.Value.Is(jsontree.Array) {
		values = append(values, p.Value)
	}
	for _, value := range values {
		at := slices.IndexFunc(p.Choices, func(c catalog.Choice) bool { return jsontree.Equal(c.Value, value) })
		switch {
		case value.Str() == "*":
			labels = append(labels, "any event")
		case at >= 0:
			labels = append(labels, strings.TrimPrefix(lower(p.Choices[at].Name), "on "))
		case value.Text() != "":
			labels = append(labels, quote(sketch(value)))
		}
	}
	return labels
}

// serviceOf is what people call the thing that a node works with.
func serviceOf(f nodefacts.Facts) string {
	name := tidy(f.Config.Description.DisplayName)
	for _, ending := range []string{" Tool", " Trigger", " Chat Model", " Model"} {
		name = strings.TrimSuffix(name, ending)
	}
	switch {
	case f.KeepsRows():
		return "n8n's data tables"
	case f.TouchesFiles():
		return "n8n's own machine"
	case name == "Send Email":
		return "a mail server"
	}
	return strings.TrimPrefix(strings.TrimPrefix(name, "Embeddings "), "Reranker ")
}
