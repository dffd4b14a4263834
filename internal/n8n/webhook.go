package n8n

import (
	"context"
	"net/http"
	"strings"
)

// WebhookListens reports whether a production webhook is registered at the path for the method. It runs nothing.
func (r *Reader) WebhookListens(ctx context.Context, method, path string) bool {
	res, err := r.client.attempt(ctx, request{method: http.MethodOptions, path: strings.TrimPrefix(r.WebhookURL(path), r.client.root)})
	// A proxy may answer any OPTIONS, but only n8n lists just the methods that are registered.
	return err == nil && strings.Contains(res.header.Get("Access-Control-Allow-Methods"), method)
}
