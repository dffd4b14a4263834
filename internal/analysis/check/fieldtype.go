package check

import (
	"encoding/json"
	"errors"
	"math"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/sluice-mcp/sluice/internal/base/js"
	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/model/nodefacts"
)

var fieldPatterns = sync.OnceValue(func() map[string]*regexp.Regexp {
	return map[string]*regexp.Regexp{
		"string-alphanumeric": regexp.MustCompile(`^[A-Za-z_]\w*$`),
		"time":                regexp.MustCompile(`^\d\d:\d\d(:\d\d)?([-+]\d{4})?([-+]\d\d?(:\d\d)?)?$`),
		"jwt":                 regexp.MustCompile(`^[\w-]+\.[\w-]+\.[\w.+/=-]*$`),
	}
})

// converts reports whether n8n can turn a fixed value into one of its field types. In doubt it can.
func converts(v *jsontree.Value, fieldType string) bool {
	if v.Absent() {
		return true
	}
	text := strings.TrimSpace(v.Text())
	switch fieldType {
	case "number":
		return !math.IsNaN(js.ToNumber(v))
	case "boolean":
		number := js.ToNumber(v)
		return strings.EqualFold(text, "true") || strings.EqualFold(text, "false") || (text != "" || !v.Is(jsontree.String)) && (number == 0 || number == 1)
	case "dateTime":
		// JavaScript makes a date of nearly anything with a digit in it.
		return strings.ContainsAny(text, "0123456789") || v.Is(jsontree.Array)
	case "array":
		return v.Is(jsontree.Array) || strings.HasPrefix(text, "[") && (json.Valid([]byte(text)) || json.Valid([]byte(strings.ReplaceAll(text, "'", `"`))))
	case "object":
		return v.Is(jsontree.Object) || text == "null" || strings.HasPrefix(text, "{") && isJavaScriptValue(text)
	case "url":
		return isURL(text)
	case "string-alphanumeric", "time", "jwt":
		return fieldPatterns()[fieldType].MatchString(v.Text())
	}
	return true
}

// isJavaScriptValue reports whether the text may pass where n8n takes object literals as well as JSON.
func isJavaScriptValue(text string) bool {
	if json.Valid([]byte(text)) {
		return true
	}
	_, err := js.ParseCode("(" + text + "\n)")
	return err == nil || errors.Is(err, js.ErrUnsupported)
}

func isURL(text string) bool {
	scheme, rest, found := strings.Cut(text, "://")
	if !found {
		scheme, rest = "https", text
	}
	// Only the host can be wrong: JavaScript escapes whatever follows it.
	host, _, _ := strings.Cut(strings.NewReplacer("?", "/", "#", "/").Replace(strings.TrimLeft(rest, "/")), "/")
	_, err := url.Parse("//" + host)
	scheme = strings.ToLower(scheme)
	return scheme == "file" || slices.Contains([]string{"http", "https", "ftp"}, scheme) && host != "" && err == nil
}

// describeFieldType words a field type for a message.
func describeFieldType(fieldType string) string {
	if kind := nodefacts.KindOfType(fieldType); kind != jsontree.Missing {
		return kind.String()
	}
	switch fieldType {
	case "string-alphanumeric":
		return "a name of letters, digits and underscores that does not start with a digit"
	case "dateTime":
		return "a date"
	case "options":
		return "one of its choices"
	case "url", "jwt":
		return "a " + strings.ToUpper(fieldType)
	}
	return "a " + fieldType
}
