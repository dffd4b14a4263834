// Package httpheader says what HTTP allows as the name of a header.
package httpheader

import "github.com/sluice-mcp/sluice/internal/base/lazy"

var token = lazy.Regexp("^[\\w!#$%&'*+.^`|~-]+$")

// IsName reports whether the text is a token of RFC 9110.
func IsName(text string) bool { return token().MatchString(text) }
