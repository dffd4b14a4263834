package check

var structureRules = []*Rule{
	workflowShape,
	nodeShape,
	duplicateName,
	duplicateID,
	unknownType,
	unknownVersion,
}

var graphRules = []*Rule{
	connectionShape,
	danglingConnection,
	connectionType,
	outputIndex,
	inputIndex,
}
