//go:build !linux || race

package sandbox

func addressSpace() int64 { return 0 }

// limitAddressSpace leaves the work to the memoryGuard. Other systems do not
// enforce such a limit, and the race detector's shadow memory would use it up.
func limitAddressSpace(int64) {}
