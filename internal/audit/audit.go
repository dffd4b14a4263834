// Package audit keeps the record of who did what, as a hash chain. It holds no values, only names and ids.
package audit

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strings"
	"time"

	"github.com/sluice-mcp/sluice/internal/jsontree"
	"github.com/sluice-mcp/sluice/internal/store"
)

// Outcome is how an event ended.
type Outcome string

// The outcomes.
const (
	Allowed Outcome = "allowed"
	Denied  Outcome = "denied"
	Failed  Outcome = "error"
)

// Event is something to record.
type Event struct {
	Actor       string
	Action      string
	SubjectType string
	SubjectID   string
	Outcome     Outcome
	Detail      Detail
}

// Detail has a field for each thing that may be recorded, so that no value gets in by accident.
type Detail struct {
	Tool       string `json:"tool,omitempty"`
	Effect     string `json:"effect,omitempty"`
	WorkflowID string `json:"workflowId,omitempty"`
	SnapshotID int64  `json:"snapshotId,omitzero"`
	Revision   string `json:"revision,omitempty"`
	Code       string `json:"code,omitempty"`
}

var firstHash = strings.Repeat("0", 64)

// Append adds an event to the chain, in the transaction of the change that it records.
func Append(tx *store.Tx, e Event) error {
	seq, hash, err := tx.AuditTip()
	if err != nil {
		return err
	}
	detail, err := jsontree.Marshal(e.Detail)
	if err != nil {
		return err
	}
	row := &store.AuditRow{
		Seq: seq + 1, Environment: tx.Environment(), PrevHash: cmp.Or(hash, firstHash), OccurredAt: time.Now(),
		Actor: e.Actor, Action: e.Action, SubjectType: e.SubjectType, SubjectID: e.SubjectID, Outcome: string(e.Outcome), Detail: string(detail),
	}
	row.Hash = hashOf(row)
	return tx.AppendAudit(row)
}

// hashOf is the SHA-256 of a compact JSON list of the row's fields, all as strings.
func hashOf(r *store.AuditRow) string {
	fields := jsontree.NewArray()
	for _, field := range []string{
		fmt.Sprint(r.Seq), r.PrevHash, r.OccurredAt.UTC().Format("2006-01-02T15:04:05.000Z"), r.Environment,
		r.Actor, r.Action, r.SubjectType, r.SubjectID, r.Outcome, r.Detail,
	} {
		fields.Append(jsontree.NewString(field))
	}
	sum := sha256.Sum256(fields.Bytes())
	return "sha256:" + hex.EncodeToString(sum[:])
}

// Verification is the result of checking the chain.
type Verification struct {
	OK      bool  `json:"ok"`
	Entries int64 `json:"entries"`
	// FirstBreak is the number of the first row that is wrong or missing.
	FirstBreak int64  `json:"firstBreakSeq,omitzero"`
	Reason     string `json:"reason,omitempty"`
}

const pageSize = 1000

// Verify recomputes the whole chain and compares its end with the sealed tip.
func Verify(tx *store.Tx) (Verification, error) {
	var count int64
	broken := func(reason string) (Verification, error) {
		return Verification{Entries: count, FirstBreak: count + 1, Reason: reason}, nil
	}
	last := firstHash
	for {
		rows, err := tx.AuditRows(count, pageSize)
		if err != nil {
			return Verification{}, err
		}
		if len(rows) == 0 {
			break
		}
		for i := range rows {
			switch row := &rows[i]; {
			case row.Seq != count+1:
				return broken("the row is missing")
			case row.PrevHash != last || row.Hash != hashOf(row):
				return broken("the row was changed")
			default:
				count, last = row.Seq, row.Hash
			}
		}
	}
	switch seq, hash, err := tx.AuditTip(); {
	case err != nil:
		return broken(err.Error())
	case seq > count:
		return broken("the last rows are missing")
	case seq != count || cmp.Or(hash, firstHash) != last:
		return broken("the chain does not end at its sealed tip, so it was rewritten")
	}
	return Verification{OK: true, Entries: count}, nil
}
