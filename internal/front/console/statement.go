package console

import "github.com/sluice-mcp/sluice/internal/analysis/explain"

// statement is a sentence on a page.
type statement struct {
	explain.Sentence
	// Now is its text, and Was the text from before, if that was another. The words that differ are marked.
	Now, Was []span
	// Nodes are all those of which it is true.
	Nodes []nodeLink
}

// nodeLink leads to a node's entry.
type nodeLink struct{ Name, Anchor string }

func statementOf(s explain.Sentence) statement {
	if s.Before == "" {
		return statement{Sentence: s, Now: []span{{Text: s.Text}}}
	}
	was, now := markWords([]string{s.Before}, []string{s.Text}) // A sentence is one line.
	return statement{Sentence: s, Now: now[0].Spans, Was: was[0].Spans}
}

// Links has the first of its nodes. The others' entries have the sentence too.
func (s statement) Links() folded[nodeLink] { return fold(s.Nodes, 2) }

// withoutRepeats gives statements that say the same one place, which is that of the first.
func withoutRepeats(all []statement) (kept []statement) {
	places := map[explain.Sentence]int{}
	for _, s := range all {
		words := s.Sentence
		words.Node = ""
		if at, seen := places[words]; seen {
			kept[at].Nodes = append(kept[at].Nodes, s.Nodes...)
		} else {
			places[words] = len(kept)
			kept = append(kept, s)
		}
	}
	return kept
}

// High reports whether the sentence tells of great harm that can still be done afterwards.
func (s statement) High() bool { return s.Harm == explain.High && s.Change != explain.Removed }
