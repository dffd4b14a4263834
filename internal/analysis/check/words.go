package check

import (
	"strconv"

	"github.com/sluice-mcp/sluice/internal/base/jsontree"
)

// maxQuoted keeps a long value from swamping its message.
const maxQuoted = 60

// show spells a value for a message: a scalar as it is written, anything larger by its kind.
func show(v *jsontree.Value) string {
	switch v.Kind() {
	case jsontree.String:
		return quote(v.Str())
	case jsontree.Number, jsontree.Bool:
		return v.Text()
	default:
		return v.Kind().String()
	}
}

func quote(text string) string {
	count := 0
	for i := range text {
		count++
		if count > maxQuoted {
			return strconv.Quote(text[:i] + "…")
		}
	}
	return strconv.Quote(text)
}

// absentOr is show for a value that may be missing.
func absentOr(v *jsontree.Value) string {
	if v == nil {
		return "missing"
	}
	return show(v)
}
