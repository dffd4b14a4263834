package console

import (
	"strings"

	"github.com/aymanbagabas/go-udiff/lcs"

	"github.com/sluice-mcp/sluice/internal/base/lazy"
)

// run is some lines that share their fate: added, removed, same or folded.
type run struct {
	Change string
	Lines  []line
}

// line has its numbers in the old and the new text. A number is 0 on the side that lacks the line.
type line struct {
	Old, New int
	Spans    []span
}

// span is a piece of a line, which is marked if the other side does not have it.
type span struct {
	Text   string
	Marked bool
}

// contextLines stay in view on either side of a change.
const contextLines = 3

// compare pairs the lines of two texts, and folds away those that are far from any change.
func compare(before, after []string) (runs []run) {
	add := func(change string, lines []line) {
		if len(lines) > 0 {
			runs = append(runs, run{change, lines})
		}
	}
	same := func(lines []line, first, last int) {
		end := len(lines) - last
		if end-first < contextLines {
			add("same", lines)
			return
		}
		add("same", lines[:first])
		add("folded", lines[first:end])
		add("same", lines[end:])
	}
	doneOld, doneNew, lead := 0, 0, 0
	for _, d := range lcs.DiffLines(before, after) {
		same(numbered(unmarked(before[doneOld:d.Start]), doneOld+1, doneNew+1), lead, contextLines)
		removed, added := markWords(before[d.Start:d.End], after[d.ReplStart:d.ReplEnd])
		add("removed", numbered(removed, d.Start+1, 0))
		add("added", numbered(added, 0, d.ReplStart+1))
		doneOld, doneNew, lead = d.End, d.ReplEnd, contextLines
	}
	same(numbered(unmarked(before[doneOld:]), doneOld+1, doneNew+1), lead, 0)
	return runs
}

// numbered counts the lines from the first number of each side, unless that is 0.
func numbered(lines []line, firstOld, firstNew int) []line {
	for i := range lines {
		if firstOld > 0 {
			lines[i].Old = firstOld + i
		}
		if firstNew > 0 {
			lines[i].New = firstNew + i
		}
	}
	return lines
}

func unmarked(texts []string) []line {
	lines := make([]line, len(texts))
	for i, text := range texts {
		lines[i].Spans = []span{{Text: text}}
	}
	return lines
}

// word matches a word, a run of blanks or any other character, so that the matches together are the whole text.
var word = lazy.Regexp(`(?s)[\pL\pM\pN_]+|[ \t]+|.`)

// markWords marks the words in which some lines differ from those that replace them.
// Lines that have little in common stay unmarked, as marks on nearly everything would say nothing.
func markWords(before, after []string) (removed, added []line) {
	if len(before) == 0 || len(after) == 0 {
		return unmarked(before), unmarked(after)
	}
	old := word().FindAllString(strings.Join(before, "\n"), -1)
	now := word().FindAllString(strings.Join(after, "\n"), -1)
	gone, fresh := make([]bool, len(old)), make([]bool, len(now))
	common := len(old)
	for _, d := range lcs.DiffLines(old, now) {
		common -= d.End - d.Start
		for i := d.Start; i < d.End; i++ {
			gone[i] = true
		}
		for i := d.ReplStart; i < d.ReplEnd; i++ {
			fresh[i] = true
		}
	}
	if 3*common < min(len(old), len(now)) {
		return unmarked(before), unmarked(after)
	}
	return markedLines(old, gone), markedLines(now, fresh)
}

func markedLines(words []string, marked []bool) []line {
	for i := 1; i < len(words)-1; i++ {
		if words[i] == " " && marked[i-1] && marked[i+1] {
			marked[i] = true // Words that changed together read as one phrase.
		}
	}
	lines := []line{{}}
	for start := 0; start < len(words); {
		if words[start] == "\n" {
			lines = append(lines, line{})
			start++
			continue
		}
		end := start + 1
		for end < len(words) && words[end] != "\n" && marked[end] == marked[start] {
			end++
		}
		last := &lines[len(lines)-1]
		last.Spans = append(last.Spans, span{strings.Join(words[start:end], ""), marked[start]})
		start = end
	}
	return lines
}
