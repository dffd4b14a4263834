// Package collector paces the garbage collector so that an ordinary session's heap stays near 16 MiB.
// Left alone, it would run during the start and every few calls, and later let the heap double. GOGC turns this off.
//
// It is a package of its own with few imports because Go then initialises it before the libraries that fill the heap.
package collector

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

const budget = 16 << 20

func init() {
	if os.Getenv("GOGC") == "" {
		pace(0)
	}
}

// pace sets how far the heap may grow, and does so again after the next collection.
func pace(live uint64) {
	debug.SetGCPercent(percent(live))
	runtime.AddCleanup(new(*int), func(struct{}) {
		sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
		metrics.Read(sample)
		pace(sample[0].Value.Uint64())
	}, struct{}{})
}

// percent is Go's usual 100 for work that outgrows the budget. Go's least goal is 4 MiB times percent/100, hence the 400.
func percent(live uint64) int {
	if live >= budget {
		return 100
	}
	return int(min(max(100*(budget-live)/max(live, 1), 50), 400)) //nolint:gosec // at most 400
}
