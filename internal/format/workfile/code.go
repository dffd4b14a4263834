package workfile

import (
	"bytes"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sluice-mcp/sluice/internal/base/lazy"
)

// IsScript reports whether a file's name is that of JavaScript or TypeScript.
func IsScript(path string) bool {
	return slices.Contains([]string{".js", ".mjs", ".ts", ".mts"}, strings.ToLower(filepath.Ext(path)))
}

// isCode tells code from JSON: by the file's name, and by the text where the name says neither.
func isCode(path string, text []byte) bool {
	if IsScript(path) || isJSON(path) {
		return IsScript(path)
	}
	return bytes.Contains(text, []byte("workflow(")) && bytes.IndexAny(bytes.TrimSpace(text), "{[") != 0
}

var codeSigns = lazy.Regexp(`(?ms)^[ \t]*@workflow\s*\(|^export\s+default\s+workflow\s*\(|from\s*['"]@n8n/workflow-sdk['"].*^export\s+default\b`)

// plainlyWorkflowCode tells a workflow from the other scripts in a folder.
func plainlyWorkflowCode(text []byte) bool {
	return bytes.Contains(text, []byte("workflow")) && codeSigns().Match(bytes.ReplaceAll(text, []byte("\u00a0"), []byte(" ")))
}
