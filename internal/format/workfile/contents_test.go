package workfile_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/format/workfile"
	"github.com/sluice-mcp/sluice/internal/model/workflow"
)

func TestOpenReadsAndWritesAsDecodeDoes(t *testing.T) {
	const one, two = `{"name":"A","nodes":[],"connections":{}}`, `{"name":"B ]\"","nodes":[],"connections":{}}`
	indented := string(jsontree.MustParse("[" + one + "," + two + "]").Indented("\t"))
	for _, text := range []string{
		one, "[" + one + "]", " [ " + one + " ,\n" + two + " ]\n", indented, strings.ReplaceAll(indented, "\n", "\r\n"),
		`{"data":[` + one + "," + two + "]}", "[" + one + `,{"workflow":` + two + "}]",
		"[" + one + "," + two + ",]", "[" + one + "," + two + ",3]", "[" + one + "," + two + ",{}]", "[" + one + "," + two + "] x",
		"[" + one + "," + two, "[" + one + two + "]", "[" + one + `,{"nodes":[],"nodes":[],"connections":{}}]`, "[{},{}]",
	} {
		found := workfile.Found{Path: "all.json"}
		doc, wantErr := found.Decode([]byte(text))
		contents, err := found.Open([]byte(text))
		if fmt.Sprint(err) != fmt.Sprint(wantErr) || err == nil && contents.Len() != len(doc.Entries) {
			t.Fatalf("%s: got %v, want %v", text, err, wantErr)
		}
		if err != nil {
			continue
		}
		var all []*workflow.Workflow
		for _, e := range doc.Entries {
			all = append(all, e.Workflow.Clone())
		}
		last := len(all) - 1
		changed := contents.Workflow(last).Clone()
		for _, wf := range []*workflow.Workflow{changed, all[last]} {
			wf.JSON().Set("settings", jsontree.MustParse(`{"timezone":"UTC"}`))
		}
		want, wantErr := doc.With(all)
		got, err := contents.With(map[int]*workflow.Workflow{last: changed})
		if err != nil || wantErr != nil || string(got) != string(want.Text) {
			t.Errorf("%s became %s: %v, %v", text, got, err, wantErr)
		}
	}
}
