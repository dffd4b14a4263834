package mcpserver_test

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

func TestAnInsertCostsTheSameInALargeTable(t *testing.T) {
	d := fakeDesk(t)
	id := d.agentsTable("growing")
	insert := func(rows int) string {
		return fmt.Sprintf(`{"action":"insertRows","tableId":%q,"data":[%s{"a":"last"}]}`, id, strings.Repeat(`{"a":"row"},`, rows-1))
	}
	requestsForOne := func() int {
		d.n8n.Forget()
		d.Call(tableTool, "%s", insert(1)).Want("success", "true").Want("operation_id", "")
		return len(d.n8n.Requests())
	}
	small := requestsForOne()
	d.Call(tableTool, "%s", insert(800)).Want("operation_id", "")
	if large := requestsForOne(); large != small {
		t.Errorf("an insert takes %d requests in a large table, and %d in a small one", large, small)
	}
	// A change that reads every row finds them all on record.
	d.Call(tableTool, `{"action":"addColumn","tableId":%q,"columns":[{"name":"c"}]}`, id).Want("operation_id", "")

	d.n8n.SeedAt("/data-tables/"+id+"/rows", fmt.Sprintf(`{"id":5000,"a":"theirs","updatedAt":%q}`, time.Now().UTC().Format("2006-01-02T15:04:05.000Z")))
	d.warned(d.Call(tableTool, "%s", insert(2)), "1 row")
	d.onApproval(tableTool, "%s", insert(300))
	d.warned(d.Call(tableTool, "%s", insert(3)), "held work that is not Sluice's")
	d.warned(d.Call(tableTool, `{"action":"deleteTable","tableId":%q}`, id), "1 row")
}
