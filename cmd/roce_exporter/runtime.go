package main

import (
	"os"
	"runtime"
	"runtime/debug"
	runtimemetrics "runtime/metrics"
)

// tuneGC fits the garbage collector to the heap after each collection, unless
// GOGC or GOMEMLIMIT is set. With Go's default, a small exporter would collect
// in nearly every scrape, and a large one would hold as much garbage as data.
func tuneGC() {
	if os.Getenv("GOGC") != "" || os.Getenv("GOMEMLIMIT") != "" {
		return
	}
	live := []runtimemetrics.Sample{{Name: "/gc/heap/live:bytes"}}
	runtimemetrics.Read(live)
	debug.SetGCPercent(gcPercent(live[0].Value.Uint64()))
	// The next collection finds this unreachable. Unlike a small number, a pointer
	// shares its allocation with nothing that could keep it alive.
	runtime.AddCleanup(new(*byte), func(struct{}) { tuneGC() }, struct{}{})
}

// gcPercent allows 32 MiB of garbage, within limits.
func gcPercent(liveBytes uint64) int {
	const garbage, least, most = 32 << 20, 80, 300
	return int(min(max(100*garbage/max(liveBytes, 1), least), most))
}
