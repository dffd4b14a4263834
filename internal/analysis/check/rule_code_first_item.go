package check

import "github.com/sluice-mcp/sluice/internal/model/nodefacts"

var codeFirstItem = &Rule{
	Code: "code-first-item", Severity: Advice, Area: Expressions, Profile: AIFriendly,
	Doc: "In Code that runs once for all items, $json and $input.item are the first item. Any others are silently lost.",
	script: func(p *pass, n *node, s script) {
		if n.runtimeOf(s.text) != nodefacts.InAllItems {
			return
		}
		one := false
		all := false
		for _, u := range s.uses {
			reads := func(name string) bool { return u.Name == "$input" && len(u.Steps) > 0 && u.Steps[0].Name == name }
			one = one || u.Name == "$json" || reads("item")
			all = all || u.Name == "items" || u.Name == "$items" || reads("all")
		}
		if one && !all {
			p.report(n, s.text.path, "The code runs once for all items, but reads only the first.").
				advise(`Set mode to "runOnceForEachItem", loop over $input.all(), or write $input.first() if one is meant.`)
		}
	},
}
