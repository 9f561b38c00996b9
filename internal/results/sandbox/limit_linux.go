//go:build !race

package sandbox

import (
	"fmt"
	"os"
	"syscall"
)

// limitMemory has the kernel refuse memory past the limit. It bounds the growth
// of the address space, since a data limit lets one allocation of any size into
// space that the runtime has reserved. If it fails, watchMemory is still there.
func limitMemory() {
	statm, _ := os.ReadFile("/proc/self/statm")
	var pages uint64
	if _, err := fmt.Sscan(string(statm), &pages); err != nil {
		return
	}
	limit := pages*uint64(os.Getpagesize()) + memoryLimit
	_ = syscall.Setrlimit(syscall.RLIMIT_AS, &syscall.Rlimit{Cur: limit, Max: limit})
}
