package operation

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/sluice-mcp/sluice/internal/base/lazy"
	"github.com/sluice-mcp/sluice/internal/base/problem"
	"github.com/sluice-mcp/sluice/internal/base/suggest"
)

// GuardTerms say at which level of errors a publish is taken back. One of Errors and Percent is set.
// The guard ends with its time or its runs, whichever is used up first.
type GuardTerms struct {
	Errors  int `json:"errors,omitzero"`
	Percent int `json:"percent,omitzero"`
	Minutes int `json:"minutes"`
	Runs    int `json:"runs"`
}

const (
	// MaxGuardMinutes is as long as the shortest retention keeps an operation.
	MaxGuardMinutes = 24 * 60
	// MaxGuardRuns bounds what each look at n8n has to read.
	MaxGuardRuns = 1000
	// fewestForPercent keeps one early failure, which is 100% of one run, from counting as a rate.
	fewestForPercent = 3
	// NoGuard is the terms of a guard that is declined.
	NoGuard = "none"
)

var (
	levelPattern  = lazy.Regexp(`^(\d{1,6}) ?(%(?: errors)?|errors?)$`)
	windowPattern = lazy.Regexp(`^(\d{1,6}) ?(m|min|minutes?|h|hours?|d|days?|runs?)$`)
)

// ParseGuard reads terms such as "3 errors in 30m" or "20% in 50 runs or 2h". It returns nil for "" and NoGuard.
func ParseGuard(text string) (*GuardTerms, error) {
	plain := strings.ToLower(strings.Join(strings.Fields(text), " "))
	if plain == "" || plain == NoGuard {
		return nil, nil
	}
	terms := &GuardTerms{}
	level, windows, _ := strings.Cut(strings.Replace(plain, " within ", " in ", 1), " in ")
	understood := terms.readLevel(level)
	for window := range strings.SplitSeq(windows, " or ") {
		understood = understood && terms.readWindow(window)
	}
	fault := "is not understood"
	if understood {
		terms.Minutes = cmp.Or(terms.Minutes, MaxGuardMinutes)
		terms.Runs = cmp.Or(terms.Runs, MaxGuardRuns)
		fault = terms.fault()
	}
	if fault != "" {
		const examples = `"3 errors in 30m", "20% in 50 runs" or "1 error in 10 runs or 2h"`
		return nil, problem.New(problem.InvalidArguments, "the guard %q %s; write it as %s", suggest.Cut(text, 60), fault, examples)
	}
	return terms, nil
}

// countAndUnit returns 0 for a text that does not match.
func countAndUnit(pattern *regexp.Regexp, text string) (count int, unit byte) {
	match := pattern.FindStringSubmatch(text)
	if match == nil {
		return 0, 0
	}
	count, _ = strconv.Atoi(match[1]) // it is a few digits
	return count, match[2][0]
}

func (t *GuardTerms) readLevel(text string) (understood bool) {
	count, unit := countAndUnit(levelPattern(), text)
	if unit == '%' {
		t.Percent = count
	} else {
		t.Errors = count
	}
	return count > 0
}

func (t *GuardTerms) readWindow(text string) (understood bool) {
	count, unit := countAndUnit(windowPattern(), text)
	limit := &t.Minutes
	switch unit {
	case 'r':
		limit = &t.Runs
	case 'h':
		count *= 60
	case 'd':
		count *= 24 * 60
	}
	givenTwice := *limit != 0
	*limit = count
	return count > 0 && !givenTwice
}

func (t *GuardTerms) fault() string {
	switch {
	case t.Minutes > MaxGuardMinutes:
		return "lasts more than 24 hours"
	case t.Runs > MaxGuardRuns:
		return fmt.Sprintf("covers more than %d runs", MaxGuardRuns)
	case t.Percent > 100 || t.Errors > t.Runs:
		return "has a level that cannot be reached"
	case t.Percent > 0 && t.Runs < fewestForPercent:
		return fmt.Sprintf("needs at least %d runs for a percentage", fewestForPercent)
	}
	return ""
}

// String is what ParseGuard reads, and the same for equal terms. It is NoGuard for nil.
func (t *GuardTerms) String() string {
	if t == nil {
		return NoGuard
	}
	level := suggest.Count(t.Errors, "error")
	if t.Percent > 0 {
		level = fmt.Sprintf("%d%%", t.Percent)
	}
	var windows []string
	if t.Runs < MaxGuardRuns {
		windows = append(windows, suggest.Count(t.Runs, "run"))
	}
	switch {
	case t.Minutes == MaxGuardMinutes && len(windows) > 0:
	case t.Minutes%60 == 0:
		windows = append(windows, fmt.Sprintf("%dh", t.Minutes/60))
	default:
		windows = append(windows, fmt.Sprintf("%dm", t.Minutes))
	}
	return level + " in " + strings.Join(windows, " or ")
}

// Time is how long the guard lasts at most.
func (t *GuardTerms) Time() time.Duration { return time.Duration(t.Minutes) * time.Minute }

// Reached reports whether so many failures among so many runs are the level at which the publish is taken back.
func (t *GuardTerms) Reached(failed, runs int) bool {
	if t.Percent == 0 {
		return failed >= t.Errors
	}
	return failed >= fewestForPercent && failed*100 >= t.Percent*runs
}

// condition words the terms, to follow "if".
func (t *GuardTerms) condition() string {
	level := fmt.Sprintf("%d production runs of the new version fail", t.Errors)
	switch {
	case t.Percent > 0:
		level = fmt.Sprintf("at any point %d%% of the new version's production runs, and at least %d, have failed", t.Percent, fewestForPercent)
	case t.Errors == 1:
		level = "a production run of the new version fails"
	}
	period := suggest.Count(t.Minutes, "minute")
	if t.Minutes%60 == 0 {
		period = suggest.Count(t.Minutes/60, "hour")
	}
	return fmt.Sprintf("%s within %s or %s, whichever ends first", level, period, suggest.Count(t.Runs, "run"))
}
