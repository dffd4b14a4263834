package cli

import (
	"context"
	"io"
	"os"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"github.com/sluice-mcp/sluice/internal/app"
	"github.com/sluice-mcp/sluice/internal/catalog"
	"github.com/sluice-mcp/sluice/internal/catalogsync"
)

// terminalOf returns the descriptor of a stream that is a terminal.
func terminalOf(stream any) (fd int, ok bool) {
	f, isFile := stream.(*os.File)
	if !isFile {
		return 0, false
	}
	fd = int(f.Fd())
	return fd, term.IsTerminal(fd)
}

// progress shows a sync as a bar on a terminal, and as one line a step elsewhere.
func progress(w io.Writer) (report func(catalogsync.Progress), done func()) {
	if _, ok := terminalOf(w); !ok {
		last := ""
		return func(p catalogsync.Progress) {
			if p.Message != last {
				last = p.Message
				printf(w, "%s\n", p.Message)
			}
		}, func() {}
	}
	const whole = 100
	bar := progressbar.NewOptions(whole, progressbar.OptionSetWriter(w), progressbar.OptionSetPredictTime(false), progressbar.OptionClearOnFinish())
	return func(p catalogsync.Progress) {
		bar.Describe(p.Message)
		_ = bar.Set(int(whole * p.Done / p.Total)) // only drawing can fail
	}, func() { _ = bar.Clear() }
}

// catalog returns the catalogue, showing progress if it has to be fetched first.
func (p Process) catalog(ctx context.Context, a *app.App) (*catalog.Catalog, error) {
	report, done := progress(p.Stderr)
	defer done()
	return a.Catalogs.Get(ctx, report)
}
