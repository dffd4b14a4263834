package mcpserver_test

func init() {
	walkValues["n8n_list_catalog.id"] = `""`
}
