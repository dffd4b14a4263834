package check

import "github.com/sluice-mcp/sluice/internal/analysis/exposure"

var injection = &Rule{
	Code: "injection", Severity: Warning, Area: Expressions, Profile: Minimal,
	Doc: "n8n puts an expression's result into SQL or a shell command as it is. A quote in the data breaks the statement, " +
		"and whoever controls the data can run their own. Where the data comes from an open trigger, a mail, a message or a page, " +
		"also through a model or a sub-workflow, the finding names that source.",
	node: func(p *pass, _ *node) {
		if p.alone {
			reportInjections(p)
		}
	},
	workflow: reportInjections,
}

func reportInjections(p *pass) {
	for _, sink := range p.sinksOf(exposure.SQL, exposure.Command) {
		what := "SQL"
		advice := "Write a placeholder such as $1, and pass the value as a query parameter where the node has them."
		if sink.Harm == exposure.Command {
			what = "a shell command"
			advice = "Check the value against what is allowed first, or pass it in a file."
		}
		if !sink.Spliced {
			advice = "Give the node a credential that may do no more than anyone should."
		}
		f := p.reportPath(sink, allStrangers...)
		// A value that is one expression is a whole statement, made elsewhere.
		if f == nil && sink.Spliced && len(sink.Inside) == 0 {
			f = p.report(p.byName[sink.Node], sink.Parameter, "Data is spliced into %s.", what)
		}
		if f != nil {
			f.advise("%s", advice)
		}
	}
}
