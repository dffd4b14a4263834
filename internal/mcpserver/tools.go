package mcpserver

import "slices"

// Tools lists every tool that exists, in the order of the manual.
func Tools() []*Tool {
	return slices.Concat(knowledgeTools(), validationTools(), workflowTools(), templateTools(), testingTools(), suiteTools(), executionTools(), adminTools(), credentialTools(), agentTools(), registryTools(), operationTools(), oversightTools(), scanTools(), instanceTools(), identityTools())
}
