package console

import (
	"embed"
	"html/template"
	"io"
	"net/http"
	"strings"
	"sync"

	"github.com/sluice-mcp/sluice/internal/base/suggest"
	"github.com/sluice-mcp/sluice/internal/base/visible"
)

//go:embed assets
var assets embed.FS

var templates = sync.OnceValue(func() *template.Template {
	functions := template.FuncMap{
		"tone": tone, "title": title, "effect": effectName, "sentence": sentence, "count": suggest.Count, "iso": iso, "when": when, "left": left,
		"workflow": workflowName, "workflowID": workflowID, "operationOf": operationOf,
	}
	return template.Must(template.New("").Funcs(functions).ParseFS(assets, "assets/*.html"))
})

// page is what every template is given.
type page struct {
	Base, Tab, Title string
	Session          *Session
	Data             any
	// Refreshes has a browser without scripts load the page again from time to time.
	Refreshes bool
}

// With is the page with other data, for a template that needs both.
func (p page) With(data any) page {
	p.Data = data
	return p
}

func (c *Console) render(w http.ResponseWriter, status int, name string, p page) error {
	p.Base = c.Base
	var out strings.Builder
	if err := templates().ExecuteTemplate(&out, name+".html", p); err != nil {
		return err
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(status)
	// Escaping leaves in the characters that reorder text, with which code can be made to read as other code.
	_, _ = io.WriteString(w, visible.Text(out.String(), "\n\t")) // the browser has left
	return nil
}
