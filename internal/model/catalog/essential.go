package catalog

// essentials lists by parameter the nodes that fail or do nothing without it, whatever their descriptions say.
var essentials = map[string][]string{
	"jsCode":        {"code", "toolCode"},
	"pythonCode":    {"code", "toolCode"},
	"query":         {"postgres", "mySql", "microsoftSql", "graphql"},
	"url":           {"httpRequest", "toolHttpRequest", "rssFeedRead"},
	"jsonBody":      {"httpRequest"},
	"jsonQuery":     {"httpRequest"},
	"jsonHeaders":   {"httpRequest"},
	"text":          {"agent"},
	"workflowId":    {"executeWorkflow", "toolWorkflow"},
	"sessionKey":    {"memoryBufferWindow", "memoryPostgresChat", "memoryRedisChat", "memoryMongoDbChat"},
	"rule":          {"scheduleTrigger"},
	"triggerTimes":  {"cron"},
	"rules":         {"switch"},
	"categories":    {"textClassifier"},
	"attributes":    {"informationExtractor"},
	"sortFieldsUi":  {"sort"},
	"toEmail":       {"emailSend"},
	"errorMessage":  {"stopAndError"},
	"mergeByFields": {"merge"},
}

// Essential reports whether the node is of no use while the parameter is empty, though n8n may not require it.
func (p *Param) Essential() bool {
	return p.Scope.Parent == nil && (p.Name == "pollTimes" || essentials[p.Name] != nil && p.Scope.config.Description.IsBuiltIn(essentials[p.Name]...))
}
