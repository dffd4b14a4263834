package resources

import (
	"context"
	"maps"

	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/control/gate"
	"github.com/sluice-mcp/sluice/internal/control/operation"
	"github.com/sluice-mcp/sluice/internal/outside/store"
)

// An insert overwrites nobody's work, and a table is often filled by many of them. So it does not read every row.
// Whatever others have added or changed since Sluice's last write is among the rows that changed last.

// latestRows is how many rows are looked at before an insert. A table with no more is read whole.
const latestRows = "250"

// sharedTables marks the tables in which Sluice's last write found the work of others, which later rows may have buried.
const sharedTables store.Memo[bool] = "shared table"

// buriedWork is the part that stands for that work.
const buriedWork = "work of others"

func noteShared(tx *store.Tx, target operation.Target, shared bool) error {
	if shared && target.Type == tableTarget {
		return sharedTables.Put(tx, target.Key(), true)
	}
	return sharedTables.Delete(tx, target.Key())
}

// partsBeforeInsert is readParts with the rows that it does not read taken to be as Sluice left them.
func partsBeforeInsert(ctx context.Context, reader reader, db *store.Store, target operation.Target, head probe, own gate.Authorship) (gate.Parts, error) {
	table, err := head.look(ctx, reader)
	if err != nil {
		return nil, err
	}
	latest, next, err := reader.Page(ctx, rowsOf(target.ID, nil, "updatedAt:desc").With("limit", latestRows))
	if err != nil {
		return nil, err
	}
	parts := headParts(table)
	for _, row := range latest {
		addRow(parts, row)
	}
	if next == "" {
		return parts, nil
	}
	rows := len(latest)
	for name, digest := range own.Written() {
		if _, read := parts[name]; isRow(name) && !read {
			parts[name] = digest
			rows++
		}
	}
	if rows > maxOwnRows {
		parts.Add(moreRows, jsontree.NewBool(true))
	}
	return parts, db.View(ctx, func(tx *store.Tx) error {
		_, shared, err := sharedTables.Get(tx, target.Key())
		if shared {
			parts.Add(buriedWork, jsontree.NewBool(true))
		}
		return err
	})
}

// partsAfterInsert returns before with the rows that are newer than the one with an id.
func partsAfterInsert(ctx context.Context, reader reader, target operation.Target, before gate.Parts, newestID int) (gate.Parts, error) {
	after := maps.Clone(before)
	for row, err := range reader.Each(ctx, rowsOf(target.ID, nil, "id:desc")) {
		if err != nil {
			return nil, err
		}
		if rowID(row) <= newestID {
			break
		}
		addRow(after, row)
	}
	return after, nil
}
