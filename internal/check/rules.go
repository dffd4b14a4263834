package check

// Rules lists every rule, in the order of the manual.
var Rules = []*Rule{
	workflowShape,
	nodeShape,
	duplicateName,
	duplicateID,
	unknownType,
	unknownVersion,

	connectionShape,
	danglingConnection,
	connectionType,
	outputIndex,
	inputIndex,

	requiredParameter,
	valueType,
	invalidChoice,
}
