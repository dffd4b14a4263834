package cli

import (
	"io"
	"time"

	"github.com/schollz/progressbar/v3"

	"github.com/sluice-mcp/sluice/internal/base/visible"
	"github.com/sluice-mcp/sluice/internal/outside/catalogsync"
)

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
		bar.Describe(visible.Text(p.Message, ""))
		_ = bar.Set(int(whole * p.Done / p.Total)) // only drawing can fail
	}, func() { _ = bar.Clear() }
}

func (p Process) tellProgress(message string) { printf(p.Stderr, "%s\n", message) }

// sparseProgress is tellProgress for at most a line a second. That shows that long work is getting on, and short work prints none.
func (p Process) sparseProgress() func(message string) {
	told := time.Now()
	return func(message string) {
		if time.Since(told) > time.Second {
			told = time.Now()
			p.tellProgress(message)
		}
	}
}
