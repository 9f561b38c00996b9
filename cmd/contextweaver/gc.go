package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"slices"
)

// delayFirstCollection lets the heap of `run` and `hook` reach 64 MB before it is first
// collected. Most end sooner, and would spend a sixth of their time collecting.
//
// It looks at the raw arguments, since to build the commands is enough to start a collection.
func delayFirstCollection() {
	isBrief := slices.Contains(os.Args, "run") || slices.Contains(os.Args, "hook")
	if !isBrief || os.Getenv("GOGC") != "" {
		return
	}
	usual := debug.SetGCPercent(1600) // The first collection comes at 4 MB for each 100.
	runtime.AddCleanup(new([32]byte), func(percent int) { debug.SetGCPercent(percent) }, usual)
}
