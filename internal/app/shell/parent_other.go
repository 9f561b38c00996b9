//go:build !linux

package shell

import "syscall"

func endWithParent() *syscall.SysProcAttr { return nil }
