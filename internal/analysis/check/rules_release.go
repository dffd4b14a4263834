package check

// releaseRules find what a later release of n8n removes or changes.
var releaseRules = []*Rule{
	removedNode, removedAgent, removedHelper, callForEachItem, removedSource, removedCallerPolicy,
	emptyItemBesideOutput, oldGmailTrigger, embeddedChat, unverifiedPackage,
}

// CodesFor lists the rules that a target release adds to a check.
func CodesFor(target int) []string {
	var codes []string
	for _, rule := range Rules {
		if rule.Release != 0 && rule.Release <= target {
			codes = append(codes, rule.Code)
		}
	}
	return codes
}
