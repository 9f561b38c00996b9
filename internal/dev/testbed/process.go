package testbed

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"testing"
)

// Alive reports whether a process runs. One that has ended and not been waited for does not.
func Alive(pid int) bool {
	state, err := exec.Command("ps", "-o", "stat=", "-p", strconv.Itoa(pid)).Output()
	return err == nil && !bytes.HasPrefix(bytes.TrimSpace(state), []byte("Z"))
}

// MemoryMB returns a line of a Linux process's status, such as VmRSS or its peak VmHWM, in MB.
func MemoryMB(tb testing.TB, pid int, field string) float64 {
	tb.Helper()
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	match := regexp.MustCompile(field + `:\s+(\d+)`).FindSubmatch(status)
	if match == nil {
		tb.Skip("SKIPPED: memory is only measured on Linux")
	}
	kb, _ := strconv.ParseFloat(string(match[1]), 64)
	return kb / 1024
}
