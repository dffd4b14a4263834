package edit

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/sluice-mcp/sluice/internal/base/js"
	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/base/lazy"
	"github.com/sluice-mcp/sluice/internal/base/walk"
	"github.com/sluice-mcp/sluice/internal/model/nodefacts"
	"github.com/sluice-mcp/sluice/internal/model/workflow"
)

// input is a field of the new workflow's trigger.
type input struct {
	name string
	// source is the node that the value comes from, or "" for the item that enters. choice says which of its items.
	source, choice string
	// field is "" for the whole item.
	field string
}

// inputs are what the call passes to the new workflow.
type inputs struct {
	trigger string
	list    []input
}

var (
	plainName    = lazy.Regexp(`^[A-Za-z_][A-Za-z0-9_]*$`)
	notInName    = lazy.Regexp(`[^A-Za-z0-9_]+`)
	quoteEscaper = strings.NewReplacer(`\`, `\\`, `'`, `\'`, "\n", `\n`, "{", `\x7b`, "}", `\x7d`)
)

// add returns the name of the input that holds a value, which it makes if need be.
func (in *inputs) add(source, choice, field string) string {
	for _, other := range in.list {
		if other.source == source && other.choice == choice && other.field == field {
			return other.name
		}
	}
	base := cmp.Or(field, source, "item")
	if !plainName().MatchString(base) {
		base = strings.Trim(notInName().ReplaceAllString(base, "_"), "_")
	}
	if !plainName().MatchString(base) || slices.Contains(reservedNames, base) {
		base = "value" + base
	}
	name := base
	for n := 2; slices.ContainsFunc(in.list, func(other input) bool { return other.name == name }); n++ {
		name = base + strconv.Itoa(n)
	}
	in.list = append(in.list, input{name, source, choice, field})
	return name
}

// expression gives the input's value in the calling workflow. Whether a field may be missing is for the node that
// reads it to say, so the expression allows for that in the ways that rehearsals and the validator know.
func (i input) expression(absent bool) string {
	code := "$json"
	if i.source != "" {
		code = fmt.Sprintf("$('%s').%s.json", quoteEscaper.Replace(i.source), i.choice)
	}
	switch {
	case plainName().MatchString(i.field):
		code += "?." + i.field
	case i.field != "":
		code += "?.['" + quoteEscaper.Replace(i.field) + "']"
	}
	if absent {
		code += " ?? undefined"
	}
	return "={{ " + code + " }}"
}

// knownOf returns what is known of an input's value.
func (s *section) knownOf(i input, reads []FieldRead) FieldRead {
	if i.field == "" {
		return FieldRead{Present: true, Kind: jsontree.Object}
	}
	readers := s.inside
	if i.source == "" {
		// Further in, a node may have given the field another value.
		readers = walk.Reached(ends(s.entries, targetOf), s.under)
	}
	for _, read := range reads {
		if readers[read.Reader] && read.Source == i.source && read.Field == i.field {
			return read
		}
	}
	return FieldRead{}
}

// ownFields lists the fields that the section reads of the items that enter it. whole is set if a list will not do,
// because a node takes more of them than its expressions name, or they come out again.
func (s *section) ownFields() (fields []string, whole bool) {
	passers := names{}
	seeing := walk.Reached(ends(s.entries, targetOf), func(name string) []string {
		passes, understood := handling(s.factsOf(name))
		passers[name] = passes
		endsHere := name == s.exit() || len(s.out[name]) == 0 || s.factsOf(name).Decides() && s.exit() == ""
		whole = whole || !understood || len(s.subs[name]) > 0 || passes && endsHere && s.resultIsUsed()
		if passes {
			return s.within(s.after)(name)
		}
		return nil
	})
	for _, name := range s.inOrder(s.inside) {
		for _, t := range s.scriptsOf(s.byName[name][0]) {
			whole = whole || slices.ContainsFunc(t.names, func(source string) bool { return passers[source] })
			if !seeing[name] {
				continue
			}
			read, all := t.inputFields()
			whole = whole || !all || len(read) > 0 && !s.getsOnlyEnteringItems(name)
			fields = append(fields, read...)
		}
	}
	return fields, whole
}

// getsOnlyEnteringItems reports whether nothing before the node in the section makes items of its own.
func (s *section) getsOnlyEnteringItems(name string) bool {
	for other := range walk.Reached(s.within(s.before)(name), s.within(s.before)) {
		if facts := s.factsOf(other); !facts.Disabled() && facts.Items() != nodefacts.SameItems {
			return false
		}
	}
	return true
}

// handling says whether a node's items may hold the fields of its input. understood is false unless the node takes
// nothing from its input but what its expressions or its code read.
func handling(facts nodefacts.Facts) (passes, understood bool) {
	// A failed item goes on with its fields.
	passes = facts.GoesOnAfterFailure()
	switch {
	case facts.Disabled(), facts.Decides():
		return true, true
	case facts.BuildsItems():
		return passes, true
	case facts.Runtime() == nodefacts.InAllItems, facts.Runtime() == nodefacts.InEachItem:
		return passes, true
	case facts.RepeatsForEachItem() && facts.Rehearsal() == nodefacts.Requests:
		// An answer that is a file is added to the item that came in.
		format := facts.ResponseFormat()
		return passes || format != "json" && format != "text", true
	}
	return passes, facts.RepeatsForEachItem()
}

// inputFields lists the fields that the text reads of its node's input. all is false if it may take more.
func (t script) inputFields() (fields []string, all bool) {
	parts, all := t.parsed()
	for _, part := range parts {
		for _, use := range part.Uses() {
			field, takesInput := fieldOfInput(use)
			if field != "" && plainName().MatchString(field) && !slices.Contains(reservedNames, field) {
				fields = append(fields, field)
			} else if takesInput {
				all = false
			}
		}
	}
	return fields, all
}

// fieldOfInput returns the field that a use takes from the node's input, or "" if it takes none or not just one.
func fieldOfInput(use js.Use) (field string, takesInput bool) {
	switch use.Name {
	case "$json":
		return fieldAfter(use.Steps), true
	case "$input":
		if choice, rest := chosenItem(use.Steps); choice != "" {
			return fieldAfter(rest[1:]), true
		}
		return "", true
	case "$data", "$item", "$items", "$thisItem", "$binary", "items", "item", "this":
		return "", true
	}
	return "", false
}

// declare gives the trigger its inputs, and the call their values.
func (s *section) declare(in *inputs, trigger, call workflow.Node) {
	text := jsontree.NewString
	declared, values, schema := jsontree.NewArray(), jsontree.NewObject(), jsontree.NewArray()
	reads := s.fieldReads()
	for _, i := range in.list {
		known := s.knownOf(i, reads)
		// Other callers will be held to the type, so only a certain one is declared.
		kind := cmp.Or(nodefacts.TypeName(known.Kind), "any")
		declared.Append(jsontree.NewObject().Set("name", text(i.name)).Set("type", text(kind)))
		values.Set(i.name, text(i.expression(known.Absent)))
		column := jsontree.MustParse(`{"id":"","displayName":"","required":false,"defaultMatch":false,"display":true,"canBeUsedToMatch":true,"removed":false}`)
		// This call names no type, as n8n drops a null that it checks against one (validateFieldType).
		schema.Append(column.Set("id", text(i.name)).Set("displayName", text(i.name)))
	}
	if len(in.list) == 0 {
		trigger.Parameters().Set("inputSource", text("passthrough"))
	} else {
		trigger.Parameters().Set("workflowInputs", jsontree.NewObject().Set("values", declared))
	}
	mapper := jsontree.MustParse(`{"mappingMode":"defineBelow","value":{},"matchingColumns":[],"schema":[],"attemptToConvertTypes":false,"convertFieldsToString":false}`)
	call.Parameters().Set("workflowInputs", mapper.Set("value", values).Set("schema", schema))
}

// unpacking is the parameters of a Set node that turns the trigger's items back into those that entered the call.
// It keeps other fields, less the inputs, because only then does the node keep an item's files.
func (in *inputs) unpacking(item string) *jsontree.Value {
	var all []string
	for _, i := range in.list {
		all = append(all, i.name)
	}
	parameters := jsontree.MustParse(`{"mode":"raw","jsonOutput":"","includeOtherFields":true,"include":"except","excludeFields":"","options":{"dotNotation":false}}`)
	return parameters.Set("jsonOutput", jsontree.NewString("={{ $json."+item+" }}")).Set("excludeFields", jsontree.NewString(strings.Join(all, ", ")))
}
