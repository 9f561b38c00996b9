package pgtest

import (
	"os/exec"
	"syscall"
)

const crash = syscall.SIGKILL

// On Windows the server runs as the current user.

func dropRoot(*exec.Cmd) error { return nil }
func handOver(...string) error { return nil }
