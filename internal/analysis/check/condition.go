package check

import (
	"iter"
	"math"
	"slices"
	"strings"

	"github.com/sluice-mcp/sluice/internal/base/js"
	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/model/catalog"
)

// comparison is a condition that tests a computed value against a fixed one, in a way that can be worked out here.
type comparison struct {
	// subject is the left value without its spaces, after the type.
	subject, operation string
	right              operand
}

// operand is a value that a comparison may meet. Text uses text, and numbers and booleans use number.
type operand struct {
	text   string
	number float64
}

// maxComparisons bounds the conditions that are held against each other, which takes the square of their number.
const maxComparisons = 50

// comparisonsOf returns those conditions of a filter that can be worked out, and whether that is all of them.
func comparisonsOf(filter *jsontree.Value) (comparisons []comparison, all bool) {
	conditions := filter.Get("conditions").Items()
	ignoresCase := filter.Get("options", "caseSensitive").Text() != "true"
	for _, condition := range conditions[:min(len(conditions), maxComparisons)] {
		if c, ok := comparisonOf(condition, ignoresCase); ok {
			comparisons = append(comparisons, c)
		}
	}
	return comparisons, len(comparisons) == len(conditions)
}

func comparisonOf(condition *jsontree.Value, ignoresCase bool) (c comparison, ok bool) {
	left, right := condition.Get("leftValue"), condition.Get("rightValue")
	kind := condition.Get("operator", "type").Str()
	c.operation = condition.Get("operator", "operation").Str()
	if !catalog.IsComputed(left) || strings.Contains(left.Str(), "random") {
		return c, false
	}
	c.subject = kind + " " + strings.ReplaceAll(strings.ReplaceAll(left.Str(), "{{ ", "{{"), " }}", "}}")
	fixed := !right.Absent() && !catalog.IsComputed(right)
	isEquality := c.operation == "equals" || c.operation == "notEquals"
	switch {
	// An operation without a right value is a comparison with the zero operand.
	case kind == "string" && c.operation == "empty", kind == "boolean" && c.operation == "false":
		c.operation = "equals"
		return c, true
	case kind == "string" && c.operation == "notEmpty", kind == "boolean" && c.operation == "true":
		c.operation = "notEquals"
		return c, true
	case kind == "string" && fixed && isEquality:
		c.right.text = catalog.Literal(right)
		if ignoresCase {
			c.right.text = strings.ToLower(c.right.text)
		}
		return c, right.Is(jsontree.String)
	case kind == "number" && fixed && (isEquality || slices.Contains([]string{"gt", "gte", "lt", "lte"}, c.operation)):
		c.right.number = js.ToNumber(right)
		return c, right.Text() != "" && !math.IsNaN(c.right.number)
	}
	return c, false
}

func (c comparison) holdsFor(v operand) bool {
	switch c.operation {
	case "equals":
		return v == c.right
	case "notEquals":
		return v != c.right
	case "gt":
		return v.number > c.right.number
	case "gte":
		return v.number >= c.right.number
	case "lt":
		return v.number < c.right.number
	}
	return v.number <= c.right.number
}

// someValue reports whether the test holds for some value of a subject. It is enough to try each value that the
// comparisons name, and those just beside them.
func someValue(comparisons []comparison, test func(operand) bool) bool {
	for _, c := range comparisons {
		below, above := c.right, c.right
		if strings.HasPrefix(c.subject, "string") {
			above.text += "\x00"
		} else {
			below.number = math.Nextafter(c.right.number, math.Inf(-1))
			above.number = math.Nextafter(c.right.number, math.Inf(1))
		}
		if test(c.right) || test(below) || test(above) {
			return true
		}
	}
	return false
}

func allHold(comparisons []comparison, v operand) bool {
	return !slices.ContainsFunc(comparisons, func(c comparison) bool { return !c.holdsFor(v) })
}

func anyHolds(comparisons []comparison, v operand) bool {
	return slices.ContainsFunc(comparisons, func(c comparison) bool { return c.holdsFor(v) })
}

// about returns the comparisons that have a subject.
func about(subject string, comparisons []comparison) []comparison {
	return slices.DeleteFunc(slices.Clone(comparisons), func(c comparison) bool { return c.subject != subject })
}

// conditionsOf yields the conditions that are written in a filter.
func conditionsOf(param *catalog.Param) iter.Seq2[jsontree.Path, *jsontree.Value] {
	return func(yield func(jsontree.Path, *jsontree.Value) bool) {
		if param.Type != "filter" {
			return
		}
		for i, condition := range param.Given.Get("conditions").Items() {
			if !yield(param.Path().Key("conditions").Index(i), condition) {
				return
			}
		}
	}
}

func operatorIsKnown(operator *jsontree.Value) bool {
	filterType := operator.Get("type").Str()
	operation := operator.Get("operation").Str()
	if operation == "exists" || operation == "notExists" {
		return filterType != "" // n8n answers these before it looks at the type
	}
	return slices.Contains(catalog.FilterTypes, filterType) && slices.Contains(catalog.FilterOperations(filterType), operation)
}
