// Package collector lets the heap reach 16 MiB, not 4, before it is first collected, so that a start needs no collection.
//
// It is a package of its own with few imports because Go then initialises it before the libraries that fill the heap.
package collector

import (
	"os"
	"runtime"
	"runtime/debug"
)

func init() {
	if os.Getenv("GOGC") != "" {
		return
	}
	usual := debug.SetGCPercent(400)
	// The first collection finds this object unreachable.
	runtime.AddCleanup(new(*int), func(percent int) { debug.SetGCPercent(percent) }, usual)
}
