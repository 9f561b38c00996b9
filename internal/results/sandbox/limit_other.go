//go:build !linux || race

package sandbox

// limitMemory leaves the work to watchMemory. Other systems do not enforce such
// a limit, and the race detector's shadow memory would use it up.
func limitMemory() {}
