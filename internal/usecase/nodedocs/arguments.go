package nodedocs

import (
	"slices"
	"strings"

	"github.com/sluice-mcp/sluice/internal/base/problem"
	"github.com/sluice-mcp/sluice/internal/base/suggest"
)

// maxQuery is the most bytes of a name or query.
const maxQuery = 1000

// oneOf returns the allowed spelling of an argument, or the first allowed one if it is empty.
func oneOf(argument, value string, allowed ...string) (string, error) {
	if value == "" {
		return allowed[0], nil
	}
	if i := slices.IndexFunc(allowed, func(a string) bool { return strings.EqualFold(a, value) }); i >= 0 {
		return allowed[i], nil
	}
	return "", problem.New(problem.InvalidArguments, "%s cannot be %.60q.%s", argument, value, suggest.DidYouMean(value, allowed)).
		WithHint("Use one of %s.", suggest.List(allowed))
}

// needText checks an argument that must be a short text.
func needText(argument, value, example string) error {
	switch {
	case strings.TrimSpace(value) == "":
		return problem.New(problem.InvalidArguments, "%s is empty.", argument).WithHint("Give one such as %q.", example)
	case len(value) > maxQuery:
		return problem.New(problem.InvalidArguments, "%s has %d bytes, and the limit is %d.", argument, len(value), maxQuery).
			WithHint("Give a short one such as %q.", example)
	}
	return nil
}

// limitOf checks a maximum, which is 20 unless given.
func limitOf(argument string, value int) (int, error) {
	switch {
	case value < 0:
		return 0, problem.New(problem.InvalidArguments, "%s cannot be %d.", argument, value).WithHint("Give 1 or more, or leave it out.")
	case value == 0:
		return 20, nil
	}
	return value, nil
}
