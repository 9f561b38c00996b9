package install

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"

	"contextweaver/internal/base/atomicfile"
)

const maxFileBytes = 16 << 20

// layout is what an edit must keep of a file's encoding.
type layout struct{ bom, newline string }

func layoutOf(data []byte) (layout, []byte) {
	text := bytes.TrimPrefix(data, []byte("\ufeff"))
	l := layout{string(data[:len(data)-len(text)]), "\n"}
	if bytes.Contains(text, []byte("\r\n")) {
		l.newline = "\r\n"
	}
	return l, text
}

// withNewlines gives new text the file's line ends.
func (l layout) withNewlines(text []byte) []byte {
	return bytes.ReplaceAll(text, []byte("\n"), []byte(l.newline))
}

// indentOf returns the blanks that start a line.
func indentOf(line []byte) string { return string(line[:len(line)-len(bytes.TrimLeft(line, " \t"))]) }

// readFile returns nil for a file that does not exist.
func readFile(path string) ([]byte, error) {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, syscall.ENOTDIR):
		return nil, nil
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular() || info.Size() > maxFileBytes:
		return nil, fmt.Errorf("%s is not a plain file of at most %d MiB", path, maxFileBytes>>20)
	}
	return os.ReadFile(path)
}

// writeFile replaces a file in one step, through any symlink. Unless private, it keeps its mode.
func writeFile(path string, data []byte, private bool) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	mode := atomicfile.OwnerOnly
	if info, err := os.Stat(path); err == nil && !private {
		mode = info.Mode().Perm()
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return atomicfile.Write(path, mode, data)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func isExecutable(path string) bool {
	_, err := exec.LookPath(path)
	return err == nil
}

// missingFolders returns the folders that writing a file would make, innermost first.
func missingFolders(path string) []string {
	return slices.DeleteFunc(enclosing(filepath.Dir(path)), exists)
}
