//go:build !race

package sandbox

import (
	"fmt"
	"os"
	"syscall"
)

// addressSpace returns the size of this process's address space, or 0.
func addressSpace() int64 {
	statm, _ := os.ReadFile("/proc/self/statm")
	var pages int64
	_, _ = fmt.Sscan(string(statm), &pages)
	return pages * int64(os.Getpagesize())
}

// limitAddressSpace has the kernel refuse memory past the limit. A data limit
// would let one allocation of any size into space that the runtime has reserved.
// If this fails, the memoryGuard is still watching.
func limitAddressSpace(bytes int64) {
	if addressSpace() > 0 {
		_ = syscall.Setrlimit(syscall.RLIMIT_AS, &syscall.Rlimit{Cur: uint64(bytes), Max: uint64(bytes)})
	}
}
