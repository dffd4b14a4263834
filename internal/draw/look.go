package draw

import (
	"slices"
	"strconv"
	"strings"

	"github.com/sluice-mcp/sluice/internal/catalog"
	"github.com/sluice-mcp/sluice/internal/workflow"
)

// look is what a node's type contributes to the picture.
type look struct {
	title   string
	trigger bool
	icon    string
	// labels has an entry for each main output that is known.
	labels []string
}

// The icons, as strokes on a square of 24.
const (
	iconBolt   = "M13 2 4 14h7l-1 8 9-12h-7z"
	iconCode   = "m8 7-5 5 5 5m8-10 5 5-5 5M13.5 5l-3 14"
	iconFork   = "M2 12h6c4 0 3-6 8-6h5M8 12c4 0 3 6 8 6h5M18 3l3 3-3 3m0 6 3 3-3 3"
	iconJoin   = "M3 6h2c5 0 4 6 8 6h8M3 18h2c5 0 4-6 8-6m5-3 3 3-3 3"
	iconLoop   = "M20 12a8 8 0 1 1-3-6.2L20 8m0-5v5h-5"
	iconGlobe  = "M3 12a9 9 0 1 0 18 0 9 9 0 1 0-18 0h18M12 3c-5 5-5 13 0 18 5-5 5-13 0-18"
	iconPen    = "m4 20 1-5L16 4l4 4L9 19zm9-13 4 4"
	iconSpark  = "M12 3c1 6 3 8 9 9-6 1-8 3-9 9-1-6-3-8-9-9 6-1 8-3 9-9z"
	iconReply  = "m9 5-6 6 6 6m-6-6h11c4 0 7 3 7 8"
	iconPrompt = "m4 6 6 6-6 6m9 0h7"
)

func iconOf(nodeType string) string {
	switch strings.TrimPrefix(nodeType, workflow.BasePrefix) {
	case "code", "function", "functionItem":
		return iconCode
	case "if", "switch", "filter":
		return iconFork
	case "merge":
		return iconJoin
	case "splitInBatches":
		return iconLoop
	case "httpRequest", "httpRequestTool":
		return iconGlobe
	case "set":
		return iconPen
	case "respondToWebhook":
		return iconReply
	case "executeCommand", "ssh":
		return iconPrompt
	}
	if strings.HasPrefix(nodeType, workflow.LangChainPrefix) {
		return iconSpark
	}
	return ""
}

func lookOf(cat *catalog.Catalog, n workflow.Node) (look, error) {
	l := guess(n)
	if cat != nil {
		config, err := cat.Configure(n)
		if err != nil {
			return l, err
		}
		if config != nil {
			l.title, l.trigger = config.Description.DisplayName, config.Description.IsTrigger()
			if ports, known := config.Outputs(); known {
				l.labels = outputNames(n, catalog.OfType(ports, workflow.Main))
			}
		}
	}
	if n.HasErrorOutput() && len(l.labels) > 0 {
		l.labels = append(l.labels, "error")
	}
	if l.icon = iconOf(n.Type()); l.trigger {
		l.icon = iconBolt
	}
	return l, nil
}

// namesOwnOutputs reports whether a node's parameters decide on its outputs. Their names are then parameters too.
func namesOwnOutputs(n workflow.Node) bool {
	return slices.Contains([]string{"switch", "textClassifier", "sentimentAnalysis"}, catalog.BareName(n.Type())) || n.Type() == workflow.Webhook
}

func outputNames(n workflow.Node, ports []catalog.Port) []string {
	names := make([]string, len(ports))
	if len(ports) > 1 && !namesOwnOutputs(n) {
		for i, port := range ports {
			names[i] = strings.ToLower(port.Name)
		}
	}
	return names
}

// guess is what can be told without a description.
func guess(n workflow.Node) look {
	bare := catalog.BareName(n.Type())
	l := look{title: spaced(bare), trigger: strings.HasSuffix(bare, "Trigger") || n.Type() == workflow.Webhook}
	version, _ := n.Version()
	switch {
	case bare == "if":
		l.labels = []string{"true", "false"}
	case bare == "splitInBatches" && version == 2:
		l.labels = []string{"loop", "done"}
	case bare == "splitInBatches" && version >= 3:
		l.labels = []string{"done", "loop"}
	case !namesOwnOutputs(n) && bare != "compareDatasets":
		l.labels = []string{""}
	}
	return l
}

// label names the output by which a link leaves, or the slot that it fills.
func (l link) label() string {
	if l.kind != "" {
		return slotName(l.kind)
	}
	return l.from.outputLabel(l.output)
}

func (n *node) outputLabel(i int) string {
	switch {
	case i < len(n.labels) && n.labels[i] != "":
		return n.labels[i]
	case n.outputs < 2 || len(n.labels) == 2 && n.labels[1] == "error":
		return ""
	}
	return strconv.Itoa(i)
}

func slotName(kind string) string {
	if kind == "ai_languageModel" {
		return "model"
	}
	return strings.ToLower(spaced(strings.TrimPrefix(kind, "ai_")))
}
