//go:build !linux

package confine

import (
	"errors"
	"os"
	"os/exec"
)

func kernelABI() int { return 0 }

func restrict(*exec.Cmd, []grant, bool, int) (*os.File, error) { return nil, errors.ErrUnsupported }
