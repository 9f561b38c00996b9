// Package atomicfile replaces a file so that readers, and a crash, leave either
// all of the old content or all of the new.
package atomicfile

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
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
	// Windows refuses to replace a file during the moment in which another process reads it.
	for range 20 {
		if err = os.Rename(draft.Name(), path); !errors.Is(err, fs.ErrPermission) {
			break
		}
		time.Sleep(10 * time.Millisecond)
	}
	return err
}
