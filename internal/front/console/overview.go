package console

import (
	"cmp"
	"slices"

	"github.com/sluice-mcp/sluice/internal/analysis/check"
	"github.com/sluice-mcp/sluice/internal/analysis/explain"
)

// overview is what the first screen says of all of a request's parts together.
type overview struct {
	Risks folded[statement]
	// Evidence has an element for each part that has any.
	Evidence []evidence
	// Failures are what the back-tests and the suites have found.
	Failures []string
	// Cautions are the risks that the reviews themselves name.
	Cautions []string
	// Reasons are the model's own.
	Reasons []string
	// MoreHigh counts the high risks that are folded away, and Errors the validator's errors.
	MoreHigh, Errors int
	// FirstFaulty is the number of the first part with an error.
	FirstFaulty int
	// OnlyStops is set if all the risks are things that no longer happen.
	OnlyStops bool
}

// folded is a list of which only the start is in view.
type folded[T any] struct{ First, More []T }

func fold[T any](all []T, room int) folded[T] {
	if len(all) <= room+1 { // The line that offers more takes as much room as one of them.
		return folded[T]{First: all}
	}
	return folded[T]{all[:room], all[room:]}
}

const (
	// firstRisks leaves room for the evidence on the first screen of a phone.
	firstRisks = 2
	// firstOfList is for the lists further down.
	firstOfList = 6
)

func overviewOf(parts []*part) overview {
	o := overview{OnlyStops: true}
	var risks []statement
	for _, p := range parts {
		for _, s := range p.statements {
			if s.Harm != explain.Low {
				risks = append(risks, s)
				o.OnlyStops = o.OnlyStops && s.Change == explain.Removed
			}
		}
		for _, f := range p.Review.Findings {
			if f.Severity == check.Error {
				o.Errors++
				o.FirstFaulty = cmp.Or(o.FirstFaulty, p.Number)
			}
		}
		o.Failures = append(o.Failures, failuresOf(p)...)
		o.Cautions = append(o.Cautions, p.Review.Risks...)
		if len(p.Review.Evidence) > 0 {
			o.Evidence = append(o.Evidence, evidenceOf(p))
		}
		if p.Reason != "" && !slices.Contains(o.Reasons, p.Reason) {
			o.Reasons = append(o.Reasons, p.Reason)
		}
	}
	slices.SortStableFunc(risks, func(a, b statement) int { return urgency(b) - urgency(a) })
	o.Risks = fold(risks, firstRisks)
	for _, risk := range o.Risks.More {
		if risk.High() {
			o.MoreHigh++
		}
	}
	return o
}

// urgency puts what begins or changes before what stays or stops, and within each the most harmful first.
func urgency(s statement) (rank int) {
	if s.Change == explain.Added || s.Change == explain.Changed {
		rank += 2
	}
	if s.High() {
		rank++
	}
	return rank
}
