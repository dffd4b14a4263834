package sample

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/sluice-mcp/sluice/internal/analysis/itemshape"
	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/base/lazy"
)

// Setting is a value for a field that a node reads.
type Setting struct {
	// Node is the node whose item has the field, or "" for the input.
	Node string
	Path jsontree.Path
	// File is set if the path starts at the item's files.
	File bool
	// Value is nil for a field that is missing.
	Value *jsontree.Value
}

// test is one condition of a node that decides, with the script of its left side.
type test struct {
	Condition
	script itemshape.Script
	// output is where an item goes if the tests with this output hold.
	output int
}

// maxWays bounds what is tried for one branch.
const maxWays = 12

// Ways lists sets of values that may send an item to one output of an If, a Filter or a Switch, likeliest first.
// A Filter's second output is the items that it drops. Only a run can tell whether a way works.
func (n *Node) Ways(output int) (ways [][]Setting) {
	var own, others []test
	for _, t := range n.tests() {
		switch {
		case t.output == output:
			own = append(own, t)
		case t.output < output || len(own) == 0:
			others = append(others, t)
		}
	}
	// Where two settings are for one field, the later counts.
	direct := slices.Concat(settingsFor(others, false), settingsFor(own, true))
	if len(direct) > 0 {
		ways = append(ways, direct)
	}
	wanted := len(own) > 0
	if !wanted {
		own = others
	}
	for _, t := range own {
		if alone := t.settings(wanted); len(alone) > 0 && len(direct) > len(alone) {
			ways = append(ways, alone)
		}
	}
	for _, t := range own {
		if both := n.bothSides(t, wanted); both != nil {
			ways = append(ways, slices.Concat(direct, both))
		}
	}
	for _, guess := range Guesses(n.Scripts, jsontree.NewNumber(output)) {
		ways = append(ways, append(slices.Clone(direct), guess))
	}
	return ways[:min(len(ways), maxWays)]
}

// bothSides has values for a test that compares one field with another. It is nil for any other test.
func (n *Node) bothSides(t test, wanted bool) []Setting {
	for _, script := range n.Scripts {
		if script.Owner != t.Value || script.Path[len(script.Path)-1].Key != "rightValue" {
			continue
		}
		reads := FieldsRead(script)
		if len(reads) == 0 {
			return nil
		}
		right := Setting{Node: reads[0].Node, Path: reads[0].Path, File: reads[0].File}
		right.Value = jsontree.NewString("the same")
		switch t.Get("operator", "type").Str() {
		case "number":
			right.Value = jsontree.NewNumber(2)
		case "dateTime":
			right.Value = jsontree.NewString(sampleTime)
		case "boolean":
			right.Value = jsontree.NewBool(true)
		}
		t.Condition = Condition{t.Pick("operator").Set("rightValue", right.Value)}
		return append(t.settings(wanted), right)
	}
	return nil
}

func settingsFor(tests []test, wanted bool) (all []Setting) {
	for _, t := range tests {
		all = append(all, t.settings(wanted)...)
	}
	return all
}

func (t test) settings(wanted bool) []Setting {
	reads := FieldsRead(t.script)
	if len(reads) == 0 {
		// An empty item is how a node that always gives one says that it found nothing.
		value, _ := t.Left("", wanted)
		if whole := strings.TrimSpace(t.script.Code); value.Is(jsontree.Object) && (whole == "$json" || whole == "$binary" && value.Len() == 0) {
			return []Setting{{Value: value, File: whole == "$binary"}}
		}
		return nil
	}
	path := reads[0].Path
	value, ok := t.Left(path[len(path)-1].Key, wanted)
	if !ok {
		return nil
	}
	if length, isNumber := value.Int(); isNumber && len(path) > 1 && path[len(path)-1].Key == "length" {
		path = path[:len(path)-1]
		value = jsontree.NewArray(slices.Repeat([]*jsontree.Value{Value(path[len(path)-1].Key, jsontree.String)}, min(max(length, 0), maxIndex))...)
	}
	return []Setting{{reads[0].Node, path, reads[0].File, value}}
}

// FieldsRead lists what a script reads, without the objects on the way to a field.
func FieldsRead(script itemshape.Script) (fields []itemshape.Read) {
	reads := itemshape.Analyse(script.Script, itemshape.Setting{}).Reads()
	for _, read := range reads {
		covers := func(other itemshape.Read) bool {
			return other.Node == read.Node && other.File == read.File && len(other.Path) >= len(read.Path) && slices.Equal(other.Path[:len(read.Path)], read.Path)
		}
		deeper := slices.ContainsFunc(reads, func(other itemshape.Read) bool { return covers(other) && len(other.Path) > len(read.Path) })
		if !deeper && !slices.ContainsFunc(fields, covers) {
			fields = append(fields, read)
		}
	}
	return fields
}

// tests reads the conditions of every version of If, Filter and Switch.
func (n *Node) tests() (all []test) {
	for _, script := range n.Scripts {
		path := script.Path
		switch key := path[len(path)-1].Key; {
		case key == "leftValue":
			all = append(all, test{Condition{script.Owner}, script, n.outputOf(script)})
		case key == "value1" && len(path) > 2:
			all = append(all, test{oldCondition(path[1].Key, script.Owner), script, 0})
		case key == "value1":
			version, _ := n.Version()
			for output, rule := range n.Parameters().Get("rules", "rules").Items() {
				if version < 2 {
					output, _ = rule.Get("output").Int()
				}
				all = append(all, test{oldCondition(n.Value("dataType").Str(), rule), script, output})
			}
		}
	}
	return all
}

// oldOperations gives today's names to the operations of the first versions.
var oldOperations = map[string]string{
	"equal": "equals", "notEqual": "notEquals", "larger": "gt", "largerEqual": "gte", "smaller": "lt", "smallerEqual": "lte",
	"isEmpty": "empty", "isNotEmpty": "notEmpty",
}

func oldCondition(kind string, rule *jsontree.Value) Condition {
	usual, right := "equal", jsontree.NewString("")
	switch kind {
	case "number":
		usual = "smaller"
		right = jsontree.NewNumber(0)
	case "boolean":
		right = jsontree.NewBool(false)
	case "dateTime":
		usual = "after"
	}
	operation := cmp.Or(rule.Get("operation").Str(), usual)
	operator := jsontree.NewObject().Set("type", jsontree.NewString(kind)).Set("operation", jsontree.NewString(cmp.Or(oldOperations[operation], operation)))
	return Condition{jsontree.NewObject().Set("operator", operator).Set("rightValue", cmp.Or(rule.Get("value2"), right))}
}

// comparedLiteral matches a text or a number that code compares with something, or looks for.
var comparedLiteral = lazy.Regexp(`(?:[<>]=?|[=!]==?|case|includes\(|[sS]tartsWith\(|endsWith\()\s*(?:'([^'\\\n]*)'|"([^"\\\n]*)"|(-?\d+(?:\.\d+)?))`)

// Guesses lists single values that may change what some scripts decide: first what they compare a field with,
// then the hints, and then extremes.
func Guesses(scripts []itemshape.Script, hints ...*jsontree.Value) []Setting {
	var compared, extreme []Setting
	for _, script := range scripts {
		for _, read := range FieldsRead(script) {
			path := read.Path
			values := slices.Concat(hints, extremes(path[len(path)-1].Key))
			if len(path) > 1 && path[len(path)-1].Key == "length" {
				path = path[:len(path)-1]
				values = jsontree.MustParse(`[[], ["a", "b", "c"]]`).Items()
			}
			for _, value := range ComparedWith(script.Code, path[len(path)-1].Key) {
				compared = append(compared, Setting{read.Node, path, read.File, value})
			}
			for _, value := range values {
				extreme = append(extreme, Setting{read.Node, path, read.File, value})
			}
		}
	}
	return append(compared, extreme...)
}

// ComparedWith lists the values that code compares a name with, on the lines that have it. A number comes with its two neighbours.
func ComparedWith(code, name string) (values []*jsontree.Value) {
	inSwitch := false
	for line := range strings.Lines(code) {
		_, after, found := strings.Cut(line, name)
		if found && strings.Contains(line, "switch") {
			inSwitch = true
		} else if inSwitch && strings.Contains(line, "case") {
			after = line
		}
		for _, m := range comparedLiteral().FindAllStringSubmatch(after, -1) {
			number, err := strconv.ParseFloat(m[3], 64)
			if err != nil {
				values = append(values, jsontree.NewString(m[1]+m[2]))
				continue
			}
			values = append(values, jsontree.NewNumber(number+1), jsontree.NewNumber(number), jsontree.NewNumber(number-1))
		}
	}
	return values
}

func extremes(name string) []*jsontree.Value {
	switch usual := Value(name, jsontree.Missing); {
	case usual.Str() == sampleTime:
		return append(jsontree.MustParse(`["2099-01-15T09:00:00.000Z", "1999-01-15T09:00:00.000Z"]`).Items(), nil)
	case usual.Is(jsontree.Number):
		return append(jsontree.MustParse(`[1000000, 0, -1]`).Items(), nil)
	}
	return slices.Insert(jsontree.MustParse(`["", true, false, 1000000, 0]`).Items(), 1, nil)
}
