package rehearse

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/model/catalog"
	"github.com/sluice-mcp/sluice/internal/model/nodefacts"
	"github.com/sluice-mcp/sluice/internal/model/workflow"
)

// term is a piece of a node's work that may show only on data that no scenario has: a condition, an operation or a
// setting. A refactoring keeps its terms, so one that only one version has is not proved to change nothing.
type term struct {
	// key is the same for terms that do the same.
	key string
	// A term is shown by what it says, and then its code. It may have only one of them.
	code, says string
}

// termsOf lists those of one of the side's nodes.
func (s *side) termsOf(key string) []term {
	n := s.worded[key]
	if n == nil || n.Disabled() || !s.isLive[s.nodes[key].Node] {
		return nil
	}
	if all, known := s.terms[key]; known {
		return all
	}
	s.terms[key] = s.readTerms(n, s.wordingOf(key), s.inOther[key] == "")
	return s.terms[key]
}

func (s *side) readTerms(n *node, w wording, isNew bool) []term {
	// The values that a new call hands to its sub-workflow show in what the nodes there do with them.
	if s.wording.blurred && isNew && n.Entrance() == nodefacts.SubWorkflow || n.IsTrigger() && n.Entrance() != nodefacts.SubWorkflow {
		return nil
	}
	all := n.handlingTerms()
	// expressions has the forms of the parts of each parameter, and values those of the values that they put into its text.
	expressions, values := map[string][]form{}, map[string][]form{}
	for _, script := range n.Scripts {
		speller := newSpeller(script, w)
		place := parameterPath(script)
		expressions[place] = append(expressions[place], speller.of(script.Expression()))
		if s.wording.blurred && isNew && n.CallsWorkflow() {
			continue
		}
		all = append(all, speller.terms()...)
		if script.Template == "" {
			continue
		}
		field := textForm(cmp.Or(script.Owner.Get("name").Str(), script.Path[len(script.Path)-1].Key))
		for _, part := range speller.partsOfExpression(script.Expression()) {
			values[place] = append(values[place], part)
			if part.mayMislead() {
				all = append(all, term{key: placed(field, values[place])[0].text, code: script.Code})
			}
		}
	}
	return slices.Concat(all, n.unreadTerms(expressions), n.settingTerms(expressions, isNew))
}

// handlingTerms are the settings that any node has.
func (n *node) handlingTerms() (all []term) {
	add := func(applies bool, says string) {
		if applies {
			all = append(all, term{key: says, says: says})
		}
	}
	add(n.JSON().Get("executeOnce").True(), "the setting executeOnce")
	add(n.JSON().Get("alwaysOutputData").True(), "the setting alwaysOutputData")
	add(n.HasErrorOutput(), "an error output")
	add(n.GoesOnAfterFailure(), "the setting to go on after an error")
	add(n.account() != nil, "the credential "+n.account().Str())
	add(n.JSON().Get("retryOnFail").True(), n.tries())
	return all
}

// tries words how a node with Retry On Fail tries again.
func (n *node) tries() string {
	count, pause := cmp.Or(n.JSON().Get("maxTries").Text(), "3"), cmp.Or(n.JSON().Get("waitBetweenTries").Text(), "1000")
	return fmt.Sprintf("%s tries that are %s ms apart", count, pause)
}

// unreadTerms are the code and the expressions that Sluice cannot parse, as they are written.
func (n *node) unreadTerms(expressions map[string][]form) (all []term) {
	add := func(path jsontree.Path, source string) {
		all = append(all, term{key: source, says: "its wording of " + path[1:].String()})
	}
	for _, program := range n.Programs() {
		if expressions[program.Path.String()] == nil {
			add(program.Path, program.Source.Str())
		}
	}
	n.Parameters().Walk(jsontree.Keys("parameters"), func(path jsontree.Path, v *jsontree.Value) bool {
		if len(path) == 2 && n.Config != nil && n.Config.Root.Param(path[1].Key) == nil {
			return false
		}
		if catalog.IsExpression(v) && len(braces().FindAllString(v.Str(), -1)) > len(expressions[path.String()]) {
			add(path, v.Str())
		}
		return true
	})
	return all
}

// onlyCarries reports whether the node's type does nothing by itself that a scenario could miss.
func (n *node) onlyCarries() bool {
	carriers := []string{"set", "noOp", "code"}
	return n.how == nodefacts.Requests || n.AnswersCaller() || n.CallsWorkflow() || n.IsTrigger() ||
		slices.Contains(carriers, strings.TrimPrefix(n.Type(), workflow.BasePrefix))
}

// settingTerms are the node's type and its parameters, but for those that are compared as what it sends.
func (n *node) settingTerms(expressions map[string][]form, isNew bool) (all []term) {
	if n.how == nodefacts.StandsIn && !n.IsTrigger() || n.Config == nil {
		return nil
	}
	// If and Filter differ only in an output, which shows as a branch.
	if !n.onlyCarries() && !n.Decides() {
		all = append(all, term{key: n.Type(), says: "a node of the type " + strconv.Quote(n.Config.Description.DisplayName)})
	}
	for p := range n.Config.All() {
		if !n.mayActUnseen(p) || isNew && p.Type == "resourceMapper" {
			continue
		}
		value := settingForm(p.Path(), p.Given, expressions)
		all = append(all, term{key: p.Path().String() + "=" + value.text, says: "its setting of " + p.Path()[1:].String()})
	}
	return all
}

func (n *node) mayActUnseen(p *catalog.Param) bool {
	isOption := slices.ContainsFunc(p.Path(), func(step jsontree.Step) bool { return step.Key == "options" })
	// An option that is left out need not have the value that the editor offers for it, unless that is "no".
	isDefault := jsontree.Equal(p.Given, p.Default) && (!isOption || p.Given.Text() == "" || p.Given.Text() == "false")
	isSent := (n.how == nodefacts.Requests && n.root == nil || n.AnswersCaller()) && !isOption && p.Name != "responseFormat"
	isCode := slices.ContainsFunc(n.Programs(), func(program nodefacts.Program) bool { return slices.Equal(program.Path, p.Path()) })
	isGroup := p.Type == "collection" || p.Type == "fixedCollection"
	// Fields that are set, and the workflow that is called, show in the items. The name of an output is only a label.
	isShown := slices.Contains([]string{"assignmentCollection", "workflowSelector"}, p.Type) ||
		slices.Contains([]string{"workflowId", "jsonOutput", "outputKey", "renameOutput"}, p.Name)
	return p.Given != nil && !p.Decorative() && !isDefault && !isSent && !isCode && !isGroup && !isShown
}

// settingForm spells a parameter's value without what only the editor needs.
func settingForm(path jsontree.Path, v *jsontree.Value, expressions map[string][]form) form {
	var parts []form
	switch {
	case catalog.IsExpression(v):
		text := textForm(braces().ReplaceAllString(v.Str()[1:], "{{}}"))
		if len(expressions[path.String()]) == 0 {
			return text
		}
		return joined(text.text, expressions[path.String()]...)
	case v.Is(jsontree.String):
		return textForm(v.Str())
	case v.Has("__rl"):
		return settingForm(path.Key("value"), v.Get("value"), expressions)
	case v.Has("mappingMode"):
		// The mapped values show in what is done with them, and how they are converted may not.
		return form{text: string(v.Pick("mappingMode", "attemptToConvertTypes", "convertFieldsToString").Canonical())}
	case v.Is(jsontree.Array):
		for i, element := range v.Items() {
			parts = append(parts, settingForm(path.Index(i), element, expressions))
		}
		if path[len(path)-1].Key == "conditions" {
			parts = sortedForms(parts)
		}
		return joined("list", parts...)
	case !v.Is(jsontree.Object):
		return form{text: v.String()}
	}
	for key, member := range v.Members() {
		if !isConditionLabel(path, v, key) {
			parts = append(parts, joined(key, settingForm(path.Key(key), member, expressions)))
		}
	}
	return joined("object", sortedForms(parts)...)
}

// isConditionLabel reports whether a member of a condition, or of its operator or options, has no part in its result.
func isConditionLabel(path jsontree.Path, holder *jsontree.Value, key string) bool {
	switch {
	case holder.Has("operator"):
		return key == "id" || key == "rightValue" && holder.Get("operator", "singleValue").True()
	case path[len(path)-1].Key == "operator":
		return key == "name"
	case holder.Has("typeValidation"):
		// The versions differ only in how they convert types.
		return key == "leftValue" || key == "version" && holder.Get("typeValidation").Str() == "strict"
	}
	return false
}

// ownTerm words a term of a node that the other version lacks, or is "". The term may have moved to or from a node
// that only one version has, but two nodes that have swapped theirs have both changed.
func (s *side) ownTerm(key string) string {
	other := s.opposite
	known := map[string]bool{}
	for _, theirs := range append(slices.Clip(other.changed), s.inOther[key]) {
		if theirs == s.inOther[key] || s.inOther[key] == "" || other.inOther[theirs] == "" {
			for _, t := range other.termsOf(theirs) {
				known[t.key] = true
			}
		}
	}
	for _, t := range s.termsOf(key) {
		switch {
		case known[t.key]:
		case t.code == "":
			return t.says
		default:
			return t.says + "`" + s.cut(strings.Join(strings.Fields(s.hiddenText(t.code)), " "), 80) + "`"
		}
	}
	return ""
}
