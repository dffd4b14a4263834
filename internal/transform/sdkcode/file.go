package sdkcode

import (
	"fmt"
	"slices"
	"strings"

	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/model/catalog"
	"github.com/sluice-mcp/sluice/internal/model/workflow"
)

// headerKeys are the fields for which the language has no word. A code file starts with a comment for each.
var headerKeys = []string{"description", "tags"}

// CompileFile is Compile for a file, whose first comments may give a description and tags.
func CompileFile(source string) (*Compiled, error) {
	compiled, err := Compile(source)
	if err != nil || compiled.class != nil {
		return compiled, err
	}
	fields, err := readHeader(compiled.text)
	if err != nil {
		return nil, err
	}
	for _, field := range fields {
		compiled.Workflow.JSON().Set(field.key, field.value)
	}
	return compiled, nil
}

// headerField is a comment that gives one of the headerKeys. Its line counts from 1.
type headerField struct {
	key   string
	value *jsontree.Value
	line  int
}

// readHeader looks at all comments before the code, as a licence or an import may have been put above the fields.
// One that holds no JSON is an error among the file's first lines, and further down a person's own remark.
func readHeader(text *sourceText) (fields []headerField, err error) {
	end, atTop := 0, true
	for i, comment := range text.comments {
		// An import has been blanked but for a semicolon.
		if strings.Trim(text.parsed[end:comment.start], "; \t\n") != "" {
			break
		}
		end = comment.end
		written := text.parsed[comment.start:comment.end]
		line, column := text.place(comment.start)
		atTop = atTop && line == i+1 && column == 1 && strings.HasPrefix(written, "//")
		for _, key := range headerKeys {
			given, found := strings.CutPrefix(written, "// "+key+": ")
			if !found || column != 1 {
				continue
			}
			value, err := jsontree.ParseText(given)
			if err == nil {
				fields = append(fields, headerField{key, value, line})
			} else if atTop {
				return nil, fmt.Errorf("the comment that gives the %s must hold JSON: %w", key, err)
			}
		}
	}
	return fields, nil
}

// GenerateFile is Generate for a file, with the comments that CompileFile reads.
func GenerateFile(cat *catalog.Catalog, wf *workflow.Workflow) (string, error) {
	wf = wf.Clone()
	header := headerOf(wf)
	for _, key := range headerKeys {
		wf.JSON().Delete(key)
	}
	code, err := Generate(cat, wf)
	return header + code, err
}

func headerOf(wf *workflow.Workflow) string {
	var header strings.Builder
	for key, value := range wf.JSON().Pick(headerKeys...).Members() {
		fmt.Fprintf(&header, "// %s: %s\n", key, value)
	}
	// In JavaScript these two end a comment.
	return strings.NewReplacer("\u2028", `\u2028`, "\u2029", `\u2029`).Replace(header.String())
}

// withHeader returns a file with the workflow's description and tags in place of those that it has.
func withHeader(source string, wf *workflow.Workflow) string {
	fields, _ := readHeader(prepare(source)) // The file has compiled with these comments.
	lines, first := strings.SplitAfter(source, "\n"), 0
	for _, field := range slices.Backward(fields) {
		first = field.line - 1
		lines[first] = ""
	}
	lines[first] = headerOf(wf) + lines[first]
	return strings.Join(lines, "")
}
