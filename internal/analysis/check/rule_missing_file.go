package check

import (
	"slices"
	"strings"

	"github.com/sluice-mcp/sluice/internal/analysis/itemshape"
	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/base/suggest"
	"github.com/sluice-mcp/sluice/internal/model/nodefacts"
	"github.com/sluice-mcp/sluice/internal/transform/edit"
)

var missingFile = &Rule{
	Code: "missing-file", Severity: Error, Area: Expressions,
	Doc: "Files travel beside an item's fields, each under a name. Edit Fields without the other fields, Code that returns only json, " +
		"and most nodes that make new items drop them. A node that needs a file fails if its item has none of that name. " +
		"A request drops them too, unless it is answered with a file.",
	node: func(p *pass, n *node) {
		if !p.followsItems() || !n.inUse() {
			return
		}
		for _, file := range n.facts.FilesTaken() {
			p.checkFileAcrossRequest(n, file)
			if items := p.shapes().items(n, ""); !items.MayHaveFile(file.Name) && takesItems(n) {
				f := p.reportNoFile(n, file.Parameter, "", file.Name, items)
				if names := items.Files.Names(); len(names) == 1 && n.JSON().Find(file.Parameter).Str() == file.Name {
					f.fix(Low, edit.Set(n.name, file.Parameter, jsontree.NewString(names[0])))
				}
			}
		}
		for _, s := range p.shapes().scriptsOf(n) {
			p.checkFilesReturned(n, s)
			for _, read := range s.reads {
				if !read.File || read.Guarded {
					continue
				}
				if items := p.shapes().items(n, read.Node); !items.MayHaveFile(read.Path[0].Key) {
					p.reportNoFile(n, s.text.path, read.Node, read.Path[0].Key, items).warnIf(s.text.isCode)
					break
				}
			}
		}
	},
}

// checkFileAcrossRequest finds a file that was made just before a request which has no use for it, and so was meant for n.
func (p *pass) checkFileAcrossRequest(n *node, file nodefacts.Named) {
	from := madeBy(n)
	if from == nil || !detectsFormat(from.from) || len(from.from.facts.FilesTaken()) > 0 || readsFiles(from.from) {
		return
	}
	request := from.from
	before := madeBy(from.from)
	if before == nil || !before.from.runs() || detectsFormat(before.from) || len(before.from.out) > 1 {
		return
	}
	if given := before.from.facts.FilesGiven(); given.Known && slices.Contains(given.Made, file.Name) {
		p.report(n, file.Parameter, "The file %s from %q does not get past %q, whose answer takes its place.", quote(file.Name), before.from.name, request.name).
			warnIf(true).advise("Make the file after that request, or bring it back with a Merge.")
	}
}

// detectsFormat reports whether the node is a request that gives a file or not, depending on the answer.
func detectsFormat(n *node) bool {
	return n.runs() && n.isBuiltIn("httpRequest") && n.facts.ResponseFormat() == "autodetect"
}

func readsFiles(n *node) bool {
	return slices.ContainsFunc(n.scripts, func(s script) bool { return strings.Contains(s.Source, "binary") })
}

// checkFilesReturned finds code that puts a file's content where the object that describes the file belongs.
func (p *pass) checkFilesReturned(n *node, s *flowScript) {
	if !s.text.isCode || !n.isBuiltIn("code") {
		return
	}
	files := p.shapes().outputsOf(n).regular.Files
	for _, name := range files.Names() {
		if file := files.At(jsontree.Step{Key: name}); file.Is(jsontree.String) && isKnown(file) {
			p.report(n, s.text.path, "The code returns text as the file %s, which no node can read.", quote("binary."+name)).warnIf(true).
				advise("Write it like binary: {data: {data: base64, mimeType, fileName}}.")
			return
		}
	}
}

func (p *pass) reportNoFile(n *node, at jsontree.Path, source, name string, items itemshape.Items) *Finding {
	f := p.report(n, at, "%s have no file %s.", itemsTitle(source), quote(name)).warnIf(items.Files.Certainty != itemshape.Closed)
	if names := items.Files.Names(); len(names) > 0 {
		return f.advise("The files there are %s.", suggest.List(names))
	}
	if maker := madeBy(n); maker != nil && source == "" {
		f.advise("%q gives items without files.", maker.from.name)
	}
	return f.advise("Have the nodes in between keep the file, or bring it back with a Merge.")
}
