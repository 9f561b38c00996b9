package sandbox

import (
	"runtime/debug"
	"runtime/metrics"
	"sync/atomic"
	"time"
)

// A memoryGuard ends this process if it takes too much memory.
type memoryGuard struct {
	limit        atomic.Int64
	spaceAtStart int64 // the size of the address space, or 0 if it is unknown
}

func newMemoryGuard() *memoryGuard {
	g := &memoryGuard{spaceAtStart: addressSpace()}
	g.limit.Store(memoryLimit)
	go g.watch()
	return g
}

// setLimit may lower a limit that it has set, but not raise it.
func (g *memoryGuard) setLimit(bytes int64) {
	g.limit.Store(bytes)
	// Collect garbage hard before the limit is reached.
	debug.SetMemoryLimit(bytes * 7 / 8)
	// The runtime keeps the space that it has once used, and always needs a little more.
	const spare = 16 << 20
	limitAddressSpace(max(g.spaceAtStart+bytes, addressSpace()+spare))
}

// watch is the memory limit where the system has none. It polls, since the
// runtime gives no notice of growth, and can be late by one large copy, which
// the runtime does not interrupt.
func (g *memoryGuard) watch() {
	for range time.Tick(2 * time.Millisecond) {
		limit := g.limit.Load() // first, so that a lowered limit never meets an earlier reading
		if memoryInUse() > limit {
			die(outOfMemory)
		}
	}
}

func memoryInUse() int64 {
	samples := []metrics.Sample{
		{Name: "/memory/classes/total:bytes"},
		{Name: "/memory/classes/heap/released:bytes"},
	}
	metrics.Read(samples)
	mapped, released := samples[0].Value.Uint64(), samples[1].Value.Uint64()
	return int64(mapped - released)
}
