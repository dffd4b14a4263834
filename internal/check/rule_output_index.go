package check

var outputIndex = &Rule{
	Code: "output-index", Severity: Error, Area: Connections,
	Doc: "Nothing ever leaves by an output that the node does not have, so what is linked there never runs.",
	link: func(p *pass, l *link) {
		if !l.open() || !l.from.outputs.known {
			return
		}
		if count := l.from.outputs.count(l.Type); l.Output >= count {
			f := p.reportLink(l, "%q links to %q from output %d, which it does not have.", l.From, l.To, l.Output).
				advise("It has %s, counted from 0.", counted(count, "output"))
			if l.Output == count && !l.from.HasErrorOutput() {
				f.advise(`If that is meant for errors, set onError to "continueErrorOutput".`)
			}
		}
	},
}
