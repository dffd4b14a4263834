package check

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/sluice-mcp/sluice/internal/transform/edit"
)

// Severity says how sure a finding is to matter.
type Severity string

// The severities. Only Error makes a workflow invalid.
const (
	// Error is something that n8n will refuse or get wrong.
	Error Severity = "error"
	// Warning is something that probably is a mistake, or a risk.
	Warning Severity = "warning"
	// Advice is a better way to do something that works.
	Advice Severity = "advice"
)

// Finding is one fault at one place.
type Finding struct {
	Code     string   `json:"code"`
	Severity Severity `json:"severity"`
	Node     string   `json:"node,omitempty"`
	// Path starts at the node if there is one, and else at the workflow.
	Path    string `json:"path,omitempty"`
	Message string `json:"message"`
	// Fix is the one right repair, where there is one.
	Fix []edit.Operation `json:"fix,omitempty"`
	// Confidence is how sure it is that Fix does what the author meant.
	Confidence Confidence `json:"confidence,omitempty"`
	// Offset is where the value lies in the parsed JSON.
	Offset int `json:"-"`

	// fault is the message without its advice, which may change with the rest of the workflow.
	fault string
	// cause is what warnings that are folded into one have in common, if that is not the fault itself.
	cause string
}

// advise adds what to do about it.
func (f *Finding) advise(format string, args ...any) *Finding {
	if advice := strings.TrimSpace(fmt.Sprintf(format, args...)); advice != "" {
		f.Message += " " + advice
	}
	return f
}

// Confidence grades a fix.
type Confidence string

// The grades.
const (
	// High is a fix that only spells out what the workflow already says.
	High Confidence = "high"
	// Medium is a fix that takes the one near match for what was meant.
	Medium Confidence = "medium"
	// Low is a fix that removes something, or that a person should look at.
	Low Confidence = "low"
)

// AtLeast compares grades. An empty one stands for Medium.
func (c Confidence) AtLeast(least Confidence) bool {
	grades := []Confidence{Low, Medium, High}
	return slices.Index(grades, c) >= slices.Index(grades, cmp.Or(least, Medium))
}

// fix sets the repair.
func (f *Finding) fix(confidence Confidence, operations ...edit.Operation) {
	f.Fix = operations
	f.Confidence = confidence
}

// warnIf lowers an error to a warning where the fault is not certain to be one.
func (f *Finding) warnIf(uncertain bool) *Finding {
	if uncertain && f.Severity == Error {
		f.Severity = Warning
	}
	return f
}
