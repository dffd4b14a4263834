package check

var practiceRules = []*Rule{}
