//go:build !windows

package local

import "golang.org/x/sys/unix"

// freeBytes returns the space that this user may still fill on the disk of dir.
func freeBytes(dir string) (uint64, error) {
	var disk unix.Statfs_t
	if err := unix.Statfs(dir, &disk); err != nil {
		return 0, err
	}
	return disk.Bavail * uint64(disk.Bsize), nil
}
