package audit_test

import (
	"database/sql"
	"path/filepath"
	"testing"

	"github.com/sluice-mcp/sluice/internal/audit"
	"github.com/sluice-mcp/sluice/internal/store"
)

func TestChangedOrRemovedRowBreaksTheChain(t *testing.T) {
	for tampering, firstBreak := range map[string]int64{
		`SELECT 1`: 0,
		`UPDATE audit SET actor = 'other' WHERE seq = 2`:               2,
		`UPDATE audit SET occurred_at = occurred_at + 1 WHERE seq = 3`: 3,
		`DELETE FROM audit WHERE seq = 1`:                              1,
		`DELETE FROM audit WHERE seq = 3`:                              3,
		`DELETE FROM audit`:                                            1,
		`DELETE FROM audit_tips`:                                       1,
		`UPDATE audit_tips SET sealed = 'forged'`:                      1,
	} {
		t.Run(tampering, func(t *testing.T) {
			home := t.TempDir()
			s, err := store.Open(t.Context(), store.Options{Home: home})
			if err != nil {
				t.Fatal(err)
			}
			defer s.Close()
			for range 3 {
				if err := s.Update(t.Context(), func(tx *store.Tx) error { return audit.Append(tx, audit.Event{Actor: "agent", Action: "test"}) }); err != nil {
					t.Fatal(err)
				}
			}
			db, _ := sql.Open("sqlite", filepath.Join(home, "sluice.db"))
			defer db.Close()
			if _, err := db.Exec(tampering); err != nil {
				t.Fatal(err)
			}
			if v, err := store.Get(t.Context(), s, audit.Verify); err != nil || v.OK != (firstBreak == 0) || v.FirstBreak != firstBreak {
				t.Errorf("got %+v, %v; want a break at %d", v, err, firstBreak)
			}
		})
	}
}
