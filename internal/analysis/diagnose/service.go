package diagnose

import (
	"slices"

	"github.com/sluice-mcp/sluice/internal/base/lazy"
)

var (
	neverArrived = lazy.Regexp(`(?i)ECONNREFUSED|ENOTFOUND|EAI_AGAIN|EHOSTUNREACH|ENETUNREACH|refused the connection|connection refused`)
	brokeOff     = lazy.Regexp(`(?i)ETIMEDOUT|ECONNABORTED|ECONNRESET|EPIPE|timed out|timeout|socket hang up|connection (to the server )?(was )?(aborted|closed|terminated|reset|lost)`)
)

func (c Cause) words() string { return c.HTTPCode + " " + c.Message + " " + c.Description }

func (c Cause) hasStatus() bool {
	return len(c.HTTPCode) == 3 && '1' <= c.HTTPCode[0] && c.HTTPCode[0] <= '5'
}

// OfService reports whether the error is that of something outside which the node called.
func (c Cause) OfService() bool {
	return c.HTTPCode != "" || c.Type == "NodeApiError" || c.Line == 0 && (neverArrived().MatchString(c.words()) || brokeOff().MatchString(c.words()))
}

// Passing reports whether the same request may well succeed a moment later.
func (c Cause) Passing() bool {
	if c.hasStatus() {
		return slices.Contains([]string{"408", "429", "500", "502", "503", "504"}, c.HTTPCode)
	}
	return c.OfService() && (neverArrived().MatchString(c.words()) || brokeOff().MatchString(c.words()))
}

// MayHaveLanded reports whether the service may have acted on the request in spite of the error.
// It has not if it turned the request away, or was never reached.
func (c Cause) MayHaveLanded() bool {
	if c.hasStatus() {
		return c.HTTPCode[0] != '4' && c.HTTPCode != "501" && c.HTTPCode != "503"
	}
	return c.OfService() && !neverArrived().MatchString(c.words())
}
