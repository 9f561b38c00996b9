// Package atomicfile replaces a file so that readers, and a crash, leave either
// all of the old content or all of the new. Start with [Write].
package atomicfile

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"time"
)

// OwnerOnly is the mode of a file that may hold secrets.
const OwnerOnly fs.FileMode = 0o600

// Write puts data at path. A symlink there is replaced, not followed.
func Write(path string, mode fs.FileMode, data []byte) error {
	return Fill(path, mode, func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	})
}

// Fill is [Write] for what fill writes. If fill fails, nothing changes.
func Fill(path string, mode fs.FileMode, fill func(io.Writer) error) error {
	draft, err := os.CreateTemp(filepath.Dir(path), ".contextweaver-*")
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	if err := errors.Join(fill(draft), draft.Chmod(mode), draft.Sync(), draft.Close()); err != nil {
		return err
	}
	return replace(draft.Name(), path)
}

// replace renames draft to path. Windows refuses that during the moment in which another
// process reads path, and has no way to wait for the reader, so there it tries again.
func replace(draft, path string) error {
	const attempts, pause = 20, 10 * time.Millisecond
	for attempt := 1; ; attempt++ {
		err := os.Rename(draft, path)
		mayBeInUse := runtime.GOOS == "windows" && errors.Is(err, fs.ErrPermission)
		if !mayBeInUse || attempt == attempts {
			return err
		}
		time.Sleep(pause)
	}
}
