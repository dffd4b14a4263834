package gate

import (
	"slices"
	"time"

	"github.com/sluice-mcp/sluice/internal/problem"
	"github.com/sluice-mcp/sluice/internal/reach"
	"github.com/sluice-mcp/sluice/internal/store"
)

// MaxGrantMinutes is the longest that an approval can stand.
const MaxGrantMinutes = 60

// Grant lets an approval stand for the same kind of action, by the same caller, on the same target.
type Grant struct {
	Minutes int `json:"minutes"`
	// WithinReach widens it from this version to any edit that keeps within the present reach.
	WithinReach bool `json:"withinReach,omitzero"`
}

// standing is a Grant in force.
type standing struct {
	Until    time.Time    `json:"until"`
	Actor    string       `json:"actor"`
	Approver string       `json:"approver"`
	Asks     []string     `json:"asks"`
	Version  string       `json:"version"`
	Reach    *reach.Reach `json:"reach,omitzero"`
	Source   string       `json:"source"`
}

const grants store.Memo[standing] = "grant"

// Grantable reports whether an approval of the operation can stand for later ones, and whether it can do so within its reach.
func (op *Operation) Grantable() (atAll, withinReach bool) {
	atAll = op.Plan.Target.ID != "" && !op.Registered() && op.Quorum() == 1 && !slices.Contains(op.Ruling.Asks, reclassify)
	return atAll, atAll && op.Plan.Reach() != nil
}

func (op *Operation) grant(tx *store.Tx, d Decision) error {
	switch atAll, withinReach := op.Grantable(); {
	case d.Grant.Minutes < 1 || d.Grant.Minutes > MaxGrantMinutes:
		return problem.New(problem.InvalidArguments, "an approval can stand for 1 to %d minutes", MaxGrantMinutes)
	case !atAll:
		return problem.New(problem.InvalidArguments, "this operation can only be approved once")
	case d.Grant.WithinReach && !withinReach:
		return problem.New(problem.InvalidArguments, "this operation has no reach to keep within")
	}
	s := standing{
		Until: d.At.Add(time.Duration(d.Grant.Minutes) * time.Minute), Actor: op.Actor, Approver: d.By, Asks: op.Ruling.Asks, Version: op.Plan.Version, Source: op.ID,
	}
	if d.Grant.WithinReach {
		s.Reach = op.Plan.Reach()
	}
	return grants.Put(tx.In(op.Environment), op.Plan.Target.key()+"\n"+op.ID, s)
}

func (s standing) covers(op *Operation) bool {
	if op.Ballot != nil && !slices.Contains(op.Ballot.Eligible, s.Approver) {
		return false // it stands only for what its giver could approve now
	}
	if s.Actor != op.Actor || slices.ContainsFunc(op.Ruling.Asks, func(ask string) bool { return !slices.Contains(s.Asks, ask) }) {
		return false
	}
	if wanted := op.Plan.Reach(); s.Reach != nil {
		return wanted != nil && wanted.Beyond(s.Reach).Empty()
	}
	return s.Version == op.Plan.Version
}

// standingDecision returns the approval that an earlier one gives to op, or nil.
func standingDecision(tx *store.Tx, op *Operation) (*Decision, error) {
	if atAll, _ := op.Grantable(); !atAll {
		return nil, nil
	}
	all, err := grants.List(tx, op.Plan.Target.key()+"\n")
	if err != nil {
		return nil, err
	}
	for _, memo := range all {
		switch s := memo.Value; {
		case time.Now().After(s.Until):
			if err := grants.Delete(tx, memo.Name); err != nil {
				return nil, err
			}
		case s.covers(op):
			return &Decision{Approved: true, By: s.Approver, Via: ViaGrant, GrantedIn: s.Source, At: now()}, nil
		}
	}
	return nil, nil
}
