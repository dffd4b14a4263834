package cli

import (
	"fmt"
	"io"
	"strings"

	"github.com/sluice-mcp/sluice/internal/base/visible"
)

const reportFormats = "text, json, or markdown for a pull request"

// reportFormat is the value of --format for a command whose report can go into a pull request.
func reportFormat() choice { return choice{"text", []string{"text", "json", "markdown"}} }

// markup is Sluice's own words, which markdownf writes as they are.
type markup string

// markdownf is fmt.Fprintf for Markdown. Each argument but markup and a number becomes a code span,
// as only there GitHub makes nothing of links, images, HTML and @mentions.
// Spans are not safe in a table, which splits them at a |.
func markdownf(w io.Writer, format string, args ...any) {
	for i, arg := range args {
		switch arg.(type) {
		case markup, int:
		default:
			args[i] = codeSpan(fmt.Sprint(arg))
		}
	}
	_, _ = fmt.Fprintf(w, format, args...) // a closed pipe ends the process
}

func codeSpan(text string) string {
	text = visible.Text(text, "")
	fence := fenceFor(text, 1)
	if text == "" || len(fence) > 1 {
		text = " " + text + " "
	}
	return fence + text + fence
}

// codeSpans lists texts, each in a span of its own.
func codeSpans(texts []string) markup {
	spans := make([]string, len(texts))
	for i, text := range texts {
		spans[i] = codeSpan(text)
	}
	return markup(strings.Join(spans, ", "))
}

// markdownBlock writes text of several lines as a block of code. It must start a line, outside any list.
func markdownBlock(w io.Writer, text string) {
	fence := fenceFor(text, 3)
	printText(w, fence+"text\n"+strings.TrimSuffix(text, "\n")+"\n"+fence+"\n\n")
}

// fenceFor is a run of backticks that is longer than any in the text.
func fenceFor(text string, least int) string {
	length, run := least, 0
	for _, r := range text {
		run++
		if r != '`' {
			run = 0
		}
		length = max(length, run+1)
	}
	return strings.Repeat("`", length)
}
