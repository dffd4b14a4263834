package check

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/sluice-mcp/sluice/internal/base/lazy"
)

// Report is the result of a check.
type Report struct {
	Findings []Finding
	Summary  Summary
	// PublishBlockers are the codes of the rules that need not make the workflow invalid, but for which n8n
	// refuses to publish it. They are listed whether or not the profile shows their findings.
	PublishBlockers []string
}

// Summary counts what was looked at.
type Summary struct {
	TotalNodes           int `json:"totalNodes"`
	EnabledNodes         int `json:"enabledNodes"`
	TriggerNodes         int `json:"triggerNodes"`
	ValidConnections     int `json:"validConnections"`
	InvalidConnections   int `json:"invalidConnections"`
	ExpressionsValidated int `json:"expressionsValidated"`
	ErrorCount           int `json:"errorCount"`
	WarningCount         int `json:"warningCount"`
}

// Valid reports whether there is no error.
func (r *Report) Valid() bool { return r.Summary.ErrorCount == 0 }

// Errors returns the findings that make the workflow invalid.
func (r *Report) Errors() []Finding { return r.Of(Error) }

// Of returns the findings of one severity.
func (r *Report) Of(severity Severity) []Finding {
	var findings []Finding
	for _, f := range r.Findings {
		if f.Severity == severity {
			findings = append(findings, f)
		}
	}
	return findings
}

var listIndex = lazy.Regexp(`\[\d+\]`)

// Since returns the part of r that an earlier report of the same workflow did not have.
// A finding stays the same one when its node is renamed or its place in a list moves.
func (r *Report) Since(earlier *Report, renamed map[string]string) *Report {
	var pairs []string
	for old, name := range renamed {
		pairs = append(pairs, strconv.Quote(old), strconv.Quote(name))
	}
	identity := func(f Finding) string {
		path := listIndex().ReplaceAllString(f.Path, "")
		if strings.HasPrefix(path, "connections") {
			path = "" // it spells node names, and the fault names the link anyway
		}
		return fmt.Sprintf("%s %s %q %s %s", f.Code, f.Severity, f.Node, path, f.fault)
	}
	rename := strings.NewReplacer(pairs...)
	known := map[string]int{}
	for _, f := range earlier.Findings {
		known[rename.Replace(identity(f))]++
	}
	added := &Report{}
	for _, f := range r.Findings {
		if key := identity(f); known[key] > 0 {
			known[key]--
		} else {
			added.add(f)
		}
	}
	return added
}

func (r *Report) add(f Finding) {
	r.Findings = append(r.Findings, f)
	switch f.Severity {
	case Error:
		r.Summary.ErrorCount++
	case Warning:
		r.Summary.WarningCount++
	case Advice:
	}
}
