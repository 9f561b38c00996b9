package local

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"
)

// pageOut asks the kernel to take back the pages of badger's files in dir that this process has mapped.
// No call waits for it. It is only advice, and changes no data even if an address has since been
// given to something else, which MADV_DONTNEED would.
func pageOut(dir string) {
	dir, _ = filepath.EvalSymlinks(dir)
	maps, _ := os.ReadFile("/proc/self/maps")
	for line := range strings.Lines(string(maps)) {
		isBulk := strings.HasSuffix(line, valueLogExt+"\n") || strings.HasSuffix(line, tableExt+"\n")
		if !isBulk || !strings.Contains(line, dir) {
			continue
		}
		var start, end uintptr
		if _, err := fmt.Sscanf(line, "%x-%x", &start, &end); err == nil {
			_, _, _ = unix.Syscall(unix.SYS_MADVISE, start, end-start, unix.MADV_PAGEOUT)
		}
	}
}
