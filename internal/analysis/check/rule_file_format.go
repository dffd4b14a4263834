package check

import (
	"slices"

	"github.com/sluice-mcp/sluice/internal/base/jsontree"
)

var fileFormat = &Rule{
	Code: "file-format", Severity: Warning, Area: Nodes, NeedsWhole: true,
	Doc: "Extract from File fails, or gives no rows or garbled ones, if it reads a file in another format than Convert to File wrote it in.",
	node: func(p *pass, n *node) {
		if !n.isBuiltIn("extractFromFile") {
			return
		}
		from := madeBy(n)
		if from == nil || !from.from.runs() || !from.from.isBuiltIn("convertToFile") {
			return
		}
		wrote := from.from.config.Value("operation").Str()
		reads := n.config.Value("operation").Str()
		readers, known := readersOf[wrote]
		if known && !slices.Contains(readers, reads) && reads != "text" && reads != "binaryToPropery" {
			p.report(n, jsontree.Keys("parameters", "operation"), "The file is read with the operation %q, but %q wrote it with %q.", reads, from.from.name, wrote).
				advise("Use %q.", readers[0])
		}
	},
}

// readersOf lists, for an operation of Convert to File, those of Extract from File that understand its file.
// One library reads all spreadsheets, and tells their formats apart by itself.
var readersOf = map[string][]string{
	"toJson": {"fromJson"},
	"iCal":   {"fromIcs"},
	"csv":    {"csv", "xls", "xlsx", "ods", "html", "rtf"},
	"xls":    {"xls", "xlsx", "ods", "html", "rtf"},
	"xlsx":   {"xlsx", "xls", "ods", "html", "rtf"},
	"ods":    {"ods", "xls", "xlsx", "html", "rtf"},
}
