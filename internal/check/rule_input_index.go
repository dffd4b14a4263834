package check

var inputIndex = &Rule{
	Code: "input-index", Severity: Error, Area: Connections,
	Doc: "A node does not read an input that it does not have, so the items that are sent there are lost.",
	link: func(p *pass, l *link) {
		if !l.open() || !l.to.inputs.known {
			return
		}
		if count := l.to.inputs.count(l.Type); l.Input >= count {
			p.reportLink(l, "%q links to input %d of %q, which it does not have.", l.From, l.Input, l.To).
				advise("It has %s, counted from 0.", counted(count, "input"))
		}
	},
}
