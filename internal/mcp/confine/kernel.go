package confine

import (
	"errors"
	"fmt"
	"runtime"
)

// The versions of Landlock's interface that first controlled each thing.
const (
	abiTruncate    = 3 // Linux 6.2; before it, any file could be emptied
	abiTCP         = 4 // Linux 6.7
	abiIoctl       = 5
	abiScopes      = 6 // Linux 6.12
	abiUnixSockets = 9
)

// enforceable returns why a kernel cannot enforce p, or nil.
func (p *Policy) enforceable(abi int) error {
	const otherwise = "or remove sandbox to run the server unconfined"
	switch {
	case runtime.GOOS != "linux":
		return errors.New("its sandbox needs Linux; run the server in a container, " + otherwise)
	case abi < 1:
		return errors.New("its sandbox needs Landlock, which this kernel lacks or a container forbids; " +
			"use Linux 6.2 or later with landlock in its lsm= list, " + otherwise)
	case abi < abiTruncate:
		return fmt.Errorf("its sandbox needs Landlock ABI %d, and this kernel has %d; use Linux 6.2 or later, %s",
			abiTruncate, abi, otherwise)
	case p.Offline && abi < abiTCP:
		return fmt.Errorf("sandbox.network: false needs Landlock ABI %d, and this kernel has %d; "+
			"use Linux 6.7 or later, or set it to true", abiTCP, abi)
	}
	return nil
}
