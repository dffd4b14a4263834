package workflow

import "strings"

// Webhook is the type of the Webhook trigger.
const Webhook = BasePrefix + "webhook"

// WebhookPath is where a Webhook node listens, below /webhook/. ok is false for any other node.
func (n Node) WebhookPath() (path string, ok bool) {
	path, id := strings.Trim(n.Parameters().Get("path").Text(), "/"), n.value.Get("webhookId").Str()
	switch {
	case n.Type() != Webhook:
		return "", false
	case path == "":
		return id, true
	case strings.HasPrefix(path, ":") || strings.Contains(path, "/:"):
		return id + "/" + path, true
	}
	return path, true
}
