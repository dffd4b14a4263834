package check

var flowRules = []*Rule{}
