package upgrade

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/sluice-mcp/sluice/internal/base/js"
	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/base/lazy"
	"github.com/sluice-mcp/sluice/internal/model/catalog"
)

const httpToolVersion = 4.5

// requestPart is the query, the headers or the body of a request.
type requestPart struct {
	// name ends the names of its parameters, and list is the successor's parameter for its pairs.
	name, list string
	// argument is the name under which the model gives the whole part.
	argument string
}

var requestParts = []requestPart{{"Query", "queryParameters", "qs"}, {"Headers", "headerParameters", "headers"}, {"Body", "bodyParameters", "body"}}

// httpTool rewrites the placeholders of the old HTTP Request Tool, such as {city}, as calls of $fromAI.
type httpTool struct {
	*successor
	// defined has the definitions of placeholders by name.
	defined map[string]*jsontree.Value
	// named has, for each key of $fromAI, the name that it was made from.
	named map[string]string
	// err is the first reason to refuse.
	err error
}

func fromHTTPTool(o Old) (*Step, error) {
	t := &httpTool{successor: o.replacedBy(base+"httpRequestTool", httpToolVersion), defined: map[string]*jsontree.Value{}, named: map[string]string{}}
	for _, definition := range o.Value("placeholderDefinitions", "values").Items() {
		t.defined[strings.Trim(definition.Get("name").Str(), "{}")] = definition
	}
	t.keep("toolDescription", "method")
	t.set("url", t.filled(o.Value("url"), func(_, name string) string { return "encodeURI(" + t.fromAI(name, false) + ")" }))
	t.keep("authentication", "nodeCredentialType", "genericAuthType")
	for _, part := range requestParts {
		t.refuse(o.decidedByRun("specify" + part.name))
		if mayBe(o.Value("send" + part.name)) {
			t.send(part)
		}
	}
	t.keep("optimizeResponse", "responseType", "dataField", "fieldsToInclude", "fields", "cssSelector", "onlyContent", "elementsToOmit", "truncateResponse", "maxLength")
	if t.err != nil {
		return nil, t.err
	}
	return t.caveat("The request is the same, but the model gets the response as a list of items, and a failure in other words.").
		caveatIf(strings.Contains(o.Value("url").Str(), "%"), "A % in its URL is no longer encoded a second time.").step()
}

func (t *httpTool) refuse(err error) { t.err = cmp.Or(t.err, err) }

func (t *httpTool) caveatOnce(sentence string) {
	t.caveatIf(!slices.Contains(t.caveats, sentence), sentence)
}

func (t *httpTool) send(part requestPart) {
	t.keep("send" + part.name)
	switch t.old.Value("specify" + part.name).Str() {
	case "model":
		call := fmt.Sprintf("$fromAI('%s', 'The %s of the request, as names and values', 'json')", part.argument, strings.ToLower(part.name))
		t.text("specify"+part.name, "json").text("json"+part.name, "={{ JSON.stringify("+call+") }}")
	case "json":
		t.text("specify"+part.name, "json").set("json"+part.name, t.filledJSON(t.old.Value("json"+part.name)))
	default:
		t.set(part.list, jsontree.NewObject().Set("parameters", t.pairs(t.old.Value("parameters"+part.name, "values").Items())))
	}
}

// pairs keeps the old tool's order, in which the written values come before those that the model gives.
func (t *httpTool) pairs(entries []*jsontree.Value) *jsontree.Value {
	var written, given []*jsontree.Value
	for _, entry := range entries {
		switch name, provider := entry.Get("name").Str(), entry.Get("valueProvider").Str(); {
		case name == "":
		case provider != "fieldValue":
			given = append(given, namedValue(name, jsontree.NewString("={{ "+t.fromAI(name, provider == "modelOptional")+" }}")))
		case entry.Get("value").Text() != "":
			written = append(written, namedValue(name, t.filled(omittedIfEmpty(entry.Get("value")), t.asText)))
		}
	}
	return jsontree.NewArray(slices.Concat(written, given)...)
}

// omittedIfEmpty has an expression give nothing where its value is empty, 0 or false, as the old tool then left the pair out.
func omittedIfEmpty(value *jsontree.Value) *jsontree.Value {
	template := js.ParseTemplate(catalog.Literal(value))
	if !catalog.IsComputed(value) || !template.Single || template.Parts[0].Script == nil {
		return value
	}
	script := template.Parts[0].Script
	if script.Expression() == nil {
		return value
	}
	return jsontree.NewString("={{ (" + script.Text(script.Expression()) + ") || undefined }}")
}

func (t *httpTool) asText(_, name string) string {
	if t.typeOf(name) == "string" {
		return t.fromAI(name, false)
	}
	return "String(" + t.fromAI(name, false) + ")"
}

func namedValue(name string, value *jsontree.Value) *jsontree.Value {
	return jsontree.NewObject().Set("name", jsontree.NewString(name)).Set("value", value)
}

// filledJSON fills the placeholders so that whatever the model gives stays one value.
func (t *httpTool) filledJSON(text *jsontree.Value) *jsontree.Value {
	if !catalog.IsComputed(text) {
		if _, err := jsontree.ParseText(placeholderPattern().ReplaceAllString(catalog.Literal(text), "0")); err != nil {
			t.refuse(errors.New("its JSON is not valid, and its successor does not repair that"))
		}
	}
	inString := false
	return t.filled(text, func(since, name string) string {
		if strings.Count(escapePattern().ReplaceAllString(since, ""), `"`)%2 == 1 {
			inString = !inString
		}
		call := "JSON.stringify(" + t.fromAI(name, false) + ")"
		switch kind := t.typeOf(name); {
		case inString && kind == "string":
			return call + ".slice(1, -1)"
		case inString:
			return "JSON.stringify(" + call + ").slice(1, -1)"
		case kind == "string" && t.defined[name].Get("type").Str() != "string":
			t.caveatOnce(fmt.Sprintf("The placeholder %s has no type, and is now always sent as text.", name))
		}
		return call
	})
}

var (
	placeholderPattern = lazy.Regexp(`\{[\w-]+\}`)
	escapePattern      = lazy.Regexp(`\\.`)
	notInKeyPattern    = lazy.Regexp(`[^\w-]`)
)

// filled replaces each placeholder of a text by the expression that fill gives. since is the plain text after the one before.
func (t *httpTool) filled(value *jsontree.Value, fill func(since, name string) string) *jsontree.Value {
	text := catalog.Literal(value)
	// plain is the text with its expressions blanked out.
	plain := []byte(text)
	if catalog.IsExpression(value) {
		for _, part := range js.ParseTemplate(text).Parts {
			if slices.ContainsFunc(placeholderPattern().FindAllString(part.Source, -1), t.isDefined) {
				t.refuse(errors.New("it has a placeholder inside an expression"))
			}
			copy(plain[part.Offset-len("{{"):], strings.Repeat(" ", len("{{")+len(part.Source)))
		}
	}
	found := placeholderPattern().FindAllIndex(plain, -1)
	if len(found) == 0 {
		return value.Clone()
	}
	if strings.Contains(string(plain), "{{") {
		t.refuse(errors.New("it has a placeholder beside double braces that are no expression"))
	}
	var out strings.Builder
	done := 0
	for _, at := range found {
		out.WriteString(text[done:at[0]] + "{{ " + fill(string(plain[done:at[0]]), text[at[0]+1:at[1]-1]) + " }}")
		done = at[1]
	}
	return jsontree.NewString("=" + out.String() + text[done:])
}

func (t *httpTool) isDefined(placeholder string) bool {
	return t.defined[strings.Trim(placeholder, "{}")] != nil
}

func (t *httpTool) typeOf(name string) string {
	if kind := t.defined[name].Get("type").Str(); slices.Contains([]string{"number", "boolean", "json"}, kind) {
		return kind
	}
	return "string"
}

// descriptionEscapes keep a description one string inside an expression. n8n reads it with a parser of its own, which knows no \n.
var descriptionEscapes = strings.NewReplacer(`\`, `\\`, `'`, `\'`, "\n", " ", "\r", "", "{", "{ ", "}", " }")

// fromAI is the expression for an argument that the model gives.
func (t *httpTool) fromAI(name string, optional bool) string {
	const longestKey = 64
	key := notInKeyPattern().ReplaceAllString(name, "_")
	if earlier, taken := t.named[key]; taken && earlier != name || len(key) > longestKey {
		t.refuse(fmt.Errorf("no key for $fromAI can be made of the name %q", name))
	}
	t.named[key] = name
	description := t.defined[name].Get("description")
	if catalog.IsComputed(description) || catalog.IsComputed(jsontree.NewString(name)) {
		t.refuse(fmt.Errorf("an expression names or describes its placeholder %s, which $fromAI does not take", name))
	}
	call := fmt.Sprintf("$fromAI('%s', '%s', '%s'", key, descriptionEscapes.Replace(catalog.Literal(description)), t.typeOf(name))
	switch {
	case optional && t.typeOf(name) == "string":
		return call + ", '') || undefined"
	case optional:
		t.caveatOnce(fmt.Sprintf("The model must now always give %s.", name))
	}
	return call + ")"
}
