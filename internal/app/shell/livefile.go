package shell

import (
	"os"
	"path/filepath"
	"time"
)

// A liveFile holds the output of a command that is still running. It outlasts
// a kill that gives no time to store anything.
type liveFile struct {
	*os.File
	limit int
	size  int
}

// newLiveFile makes one, and removes those that earlier runs left over retention ago.
func newLiveFile(stateDir string, limit int, retention time.Duration) (*liveFile, error) {
	dir := filepath.Join(stateDir, "running")
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	entries, _ := os.ReadDir(dir) // What is missed now is removed next time.
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > retention {
			_ = os.Remove(filepath.Join(dir, entry.Name()))
		}
	}
	file, err := os.CreateTemp(dir, "*.log")
	if err != nil {
		return nil, err
	}
	return &liveFile{File: file, limit: limit}, nil
}

// add appends data. A full file starts afresh, as a rotated log does.
func (f *liveFile) add(data []byte) error {
	if f.size > 0 && f.size+len(data) > f.limit {
		if err := f.Truncate(0); err != nil {
			return err
		}
		f.size = 0
		data = append([]byte("[contextweaver: earlier output has been removed from this file]\n"), data...)
	}
	n, err := f.WriteAt(data, int64(f.size))
	f.size += n
	return err
}

func (f *liveFile) remove() {
	_ = f.Close()
	_ = os.Remove(f.Name())
}
