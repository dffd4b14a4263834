package check

var scriptRules = []*Rule{}
