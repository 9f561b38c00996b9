//go:build !race

package jq

import "syscall"

// limitMemory has the kernel refuse memory past the limit.
func limitMemory() {
	// The margin is for thread stacks and static data. The call fails where a
	// lower limit is already in force, and watchMemory runs in any case.
	const limit = memoryLimit + 64<<20
	_ = syscall.Setrlimit(syscall.RLIMIT_DATA, &syscall.Rlimit{Cur: limit, Max: limit})
}
