package check

var instanceRules = []*Rule{}
