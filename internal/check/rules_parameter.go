package check

var parameterRules = []*Rule{
	requiredParameter,
	valueType,
	invalidChoice,
}
