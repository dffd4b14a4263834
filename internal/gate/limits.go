package gate

import (
	"time"

	"github.com/sluice-mcp/sluice/internal/policy"
	"github.com/sluice-mcp/sluice/internal/problem"
	"github.com/sluice-mcp/sluice/internal/store"
)

// Limits are counted in the store, so that they hold across processes.

func (g *Gate) checkRates(tx *store.Tx, op *Operation) error {
	filter := store.OperationFilter{Actor: op.Actor}
	if err := checkRate(tx, filter, g.Policy.Limits.ChangesPerMinute); err != nil || op.Plan.Effect() == policy.Draft {
		return err
	}
	filter.NotEffect = policy.Draft.String()
	return checkRate(tx, filter, g.Policy.Limits.LivePerMinute)
}

func checkRate(tx *store.Tx, filter store.OperationFilter, perMinute int) error {
	filter.Since = time.Now().Add(-time.Minute)
	if fewer, err := tx.FewerOperations(filter, perMinute); err != nil || fewer {
		return err
	}
	return problem.New(problem.RateLimited, "nothing was done: the limit is %d such operations a minute", perMinute).WithHint("Wait a minute.")
}

// checkCount refuses one more operation in a state, unless some of those in it have lapsed.
func checkCount(tx *store.Tx, filter store.OperationFilter, state State, limit int) error {
	filter.States = []string{string(state)}
	if fewer, err := tx.FewerOperations(filter, limit); err != nil || fewer {
		return err
	}
	count, err := tx.CountOperations(filter)
	if err != nil {
		return err
	}
	counted, err := find(tx, filter, count)
	if err != nil {
		return err
	}
	for _, op := range counted {
		if err := op.settle(tx); err != nil {
			return err
		}
		if op.State != state {
			count--
		}
	}
	switch {
	case count < limit:
		return nil
	case state == PendingApproval:
		return problem.New(problem.RateLimited, "nothing was done: %d operations already wait for a person", count).WithHint("Cancel some, or wait for decisions.")
	default:
		return problem.New(problem.ConcurrencyLimit, "nothing was done: at most %d such operations may be under way at once", limit).WithHint("Try again when one has ended.")
	}
}
