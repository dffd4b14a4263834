package sdkcode

import (
	"slices"
	"strconv"
	"strings"

	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/model/catalog"
	"github.com/sluice-mcp/sluice/internal/model/workflow"
)

const (
	ifType     = workflow.BasePrefix + "if"
	switchType = workflow.BasePrefix + "switch"
	mergeType  = workflow.BasePrefix + "merge"
	loopType   = workflow.BasePrefix + "splitInBatches"

	// verbatimKey, set to the node's name in its config, has the parameters taken exactly as written, as in n8n.
	verbatimKey = "_originalName"
)

// copiedKeys go from a config to the node as they are.
var copiedKeys = []string{
	"position", "webhookId", "disabled", "notes", "notesInFlow", "executeOnce", "retryOnFail", "maxTries", "waitBetweenTries",
	"alwaysOutputData", "onError", "continueOnFail", "extendsCredential", "customTelemetryTags", "color",
}

// nodeDecl is a declared node. Its config is read last, since later statements may change it.
type nodeDecl struct {
	at         int
	name, kind string
	version    value
	config     *object
	// specAt is where the object with the type, the version and the config was written, or 0.
	specAt int
	sub    bool
	// around are the nodes that a sticky note encloses.
	around []*nodeDecl
	// same is the earlier sub-node of this name, of which this one must be a copy.
	same  *nodeDecl
	added bool
	json  *jsontree.Value
}

func (n *nodeDecl) property(key string, at int) (value, bool) {
	v, ok := map[string]value{"name": textValue(at, n.name), "type": textValue(at, n.kind), "version": n.version, "config": {n.config, at}}[key]
	return v, ok
}

func (in *interpreter) declare(c invocation, kind string, sub bool) *flow {
	spec := in.fields(c.arg(0), "The argument of "+c.name+"()", "type", "version", "config", "output").values
	if kind == "" || spec["type"].data != nil {
		given := spec["type"].scalar().Str()
		if given == "" || kind != "" && given != kind {
			in.fail(c.at, "Write node({ type: 'n8n-nodes-base.set', version: 3.4, config: {} }).", "The type is missing, or does not suit %s().", c.name)
		}
		kind = in.str(spec["type"], "A type")
	}
	version := spec["version"]
	if version.scalar().Is(jsontree.String) {
		version.data, _ = jsontree.ParseText(strings.TrimPrefix(in.str(version, "A version"), "v")) // Checked below.
	}
	if !version.scalar().Is(jsontree.Number) {
		in.fail(c.at, "Add the node type's version, as in version: 2.", "%s() needs a number as its version.", c.name)
	}
	n := &nodeDecl{at: c.at, specAt: c.arg(0).at, kind: kind, version: version, config: newObject(), sub: sub}
	config := in.fields(spec["config"], "A node's config")
	for _, key := range config.keys {
		n.config.set(key, config.values[key])
	}
	if spec["output"].data != nil {
		n.config.set("output", spec["output"])
	}
	if n.config.values["name"].absent() {
		n.name = in.freeName(defaultName(kind, sub))
	}
	return in.register(n)
}

func (in *interpreter) register(n *nodeDecl) *flow {
	in.nodes = append(in.nodes, n)
	if len(in.nodes) > workflow.MaxNodes {
		in.fail(n.at, "Split it into sub-workflows.", "The workflow has more than %d nodes.", workflow.MaxNodes)
	}
	if name := n.config.values["name"]; !name.absent() {
		n.name = in.str(name, "A node's name")
		if n.name == "" {
			in.fail(name.at, "Give the node a name.", "The name is empty.")
		}
	}
	if first, taken := in.named[n.name]; taken {
		n.same = first
		if !n.sub || !first.sub {
			in.duplicate(n)
		}
	} else if n.name != "" {
		in.named[n.name] = n
	}
	return alone(n)
}

func (in *interpreter) duplicate(n *nodeDecl) {
	line, _ := in.text.place(n.same.at)
	in.fail(n.at, "Give each node its own name. To use one node twice, keep it in a const.", "The node on line %d is also named %q.", line, n.name)
}

func (in *interpreter) freeName(base string) string {
	name := base
	for in.named[name] != nil {
		in.numbered[base]++
		name = base + " " + strconv.Itoa(in.numbered[base])
	}
	return name
}

// defaultName is what n8n's builder calls a node of the type, which expressions may rely on.
func defaultName(kind string, sub bool) string {
	name := catalog.BareName(kind)
	name = textSyntax().acronymEnd.ReplaceAllString(textSyntax().wordStart.ReplaceAllString(name, "$1 $2"), "$1 $2")
	if name == "" {
		return "Node"
	}
	if name[0] >= 'a' && name[0] <= 'z' {
		name = strings.ToUpper(name[:1]) + name[1:]
	}
	acronyms := "Http Api Url Id Json Xml Sql Ssh Ftp Aws Gcp"
	if sub {
		acronyms = "Lm Llm Api"
	}
	for acronym := range strings.FieldsSeq(acronyms) {
		name = strings.ReplaceAll(name, acronym, strings.ToUpper(acronym))
	}
	return name
}

func (in *interpreter) sticky(c invocation) *flow {
	n := &nodeDecl{at: c.at, kind: workflow.StickyNote, version: in.number(c.at, 1), config: newObject(), added: true}
	settings := c.arg(1)
	if around, ok := settings.data.([]value); ok || settings.absent() {
		in.spend(c.at, len(around), 0)
		for _, item := range around {
			n.around = append(n.around, in.flow(item).tail)
		}
		settings = c.arg(2)
	} else {
		in.atMost(c, 2)
	}
	parameters := newObject()
	parameters.set("content", textValue(c.arg(0).at, in.str(c.arg(0), "A note's content")))
	config := in.fields(settings, "A note's config", "id", "name", "position", "color", "width", "height")
	for _, key := range config.keys {
		if slices.Contains([]string{"color", "width", "height"}, key) {
			parameters.set(key, config.values[key])
		} else {
			n.config.set(key, config.values[key])
		}
	}
	n.config.set("parameters", value{parameters, c.at})
	return in.register(n)
}

func (in *interpreter) loop(c invocation) *flow {
	f, ok := c.arg(0).data.(*flow)
	if !ok {
		f = in.declare(c, loopType, false)
	}
	in.expect(f.tail, c, loopType)
	branches := in.fields(c.arg(1), "A loop's branches", "done", "each").values
	in.fanOut(f.tail, 0, branches["done"], true)
	in.fanOut(f.tail, 1, branches["each"], true)
	return &flow{head: f.head, tail: f.tail, branched: true, bareLoop: len(branches) == 0}
}

// attachment is one kind of sub-node: its link, its key under subnodes, and the function that makes it.
type attachment struct{ link, key, function string }

var attachments = []attachment{
	{"ai_languageModel", "model", "languageModel"}, {"ai_memory", "memory", "memory"}, {"ai_tool", "tools", "tool"},
	{"ai_outputParser", "outputParser", "outputParser"}, {"ai_embedding", "embedding", "embedding"},
	{"ai_vectorStore", "vectorStore", "vectorStore"}, {"ai_retriever", "retriever", "retriever"},
	{"ai_document", "documentLoader", "documentLoader"}, {"ai_textSplitter", "textSplitter", "textSplitter"}, {"ai_reranker", "reranker", "reranker"},
}

// subnodeTypes has the type of link for each key of config.subnodes.
func subnodeTypes() map[string]string {
	types := map[string]string{"embeddings": "ai_embedding"} // The language has both spellings.
	for _, kind := range attachments {
		types[kind.key] = kind.link
	}
	return types
}
