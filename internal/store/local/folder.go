package local

import (
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"contextweaver/internal/base/atomicfile"
	"contextweaver/internal/store"
)

// format covers the files in the folder and the messages on the socket.
const format = 1

const (
	formatFile  = "format"
	lockFile    = "lock"
	dataFolder  = "data"
	socketFile  = "socket"
	addressFile = "address" // holds the socket's path when it is elsewhere
	asideFolder = "set-aside"

	// A repair fills the draft, renames it when it is complete, and moves the data
	// folder to an old one to make room for it.
	draftFolder     = "repair-draft"
	repairedFolder  = "repair-complete"
	oldFolderPrefix = "before-repair-"

	maxSocketPath = 103 // bytes, on macOS; other systems allow a few more
)

// folder is the path of the store's own directory.
type folder string

func (f folder) path(name string) string { return filepath.Join(string(f), name) }

// checkFormat only reads, and reports whether the folder has a format yet.
func (f folder) checkFormat() (marked bool, err error) {
	text, err := os.ReadFile(f.path(formatFile))
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	found, err := strconv.Atoi(strings.TrimSpace(string(text)))
	if err != nil {
		return false, store.Damaged(fmt.Errorf("%s holds no format number", f.path(formatFile)))
	}
	return true, store.RefuseNewer(string(f), found, format)
}

// prepare makes the folder, for its owner alone. It returns the path without
// links, so that all processes agree on whether a socket fits in it.
func (f folder) prepare() (folder, error) {
	if _, err := f.checkFormat(); err != nil {
		return "", err
	}
	if err := os.MkdirAll(string(f), 0o700); err != nil {
		return "", err
	}
	if err := os.Chmod(string(f), 0o700); err != nil {
		return "", err
	}
	resolved, err := filepath.EvalSymlinks(string(f))
	return folder(resolved), err
}

// markFormat writes the format file if there is none. The caller holds the lock.
func (f folder) markFormat() error {
	if marked, err := f.checkFormat(); marked || err != nil {
		return err
	}
	return f.writeFile(formatFile, strconv.Itoa(format)+"\n")
}

func (f folder) writeFile(name, text string) error {
	return atomicfile.Write(f.path(name), atomicfile.OwnerOnly, []byte(text))
}

// socket returns the path on which the owner listens.
func (f folder) socket() string {
	if path, err := os.ReadFile(f.path(addressFile)); err == nil {
		return string(path)
	}
	return f.path(socketFile)
}

// listen makes the owner's socket. Where the folder's path is too long for one, or
// its file system has none, the socket goes in a private temporary directory.
// The caller holds the lock.
func (f folder) listen() (net.Listener, error) {
	listener, err := listenIn(string(f))
	if err == nil {
		return listener, nil
	}
	for _, parent := range []string{os.TempDir(), "/tmp"} {
		if listener, err := f.listenElsewhere(parent); err == nil {
			return listener, nil
		}
	}
	return nil, err
}

// listenElsewhere listens in a new directory under parent, and leaves the
// socket's path in the folder for clients to find.
func (f folder) listenElsewhere(parent string) (net.Listener, error) {
	dir, err := os.MkdirTemp(parent, "contextweaver-")
	if err != nil {
		return nil, err
	}
	listener, err := listenIn(dir)
	if err != nil {
		return nil, errors.Join(err, os.Remove(dir))
	}
	if err := f.writeFile(addressFile, listener.Addr().String()); err != nil {
		return nil, errors.Join(err, listener.Close(), os.RemoveAll(dir))
	}
	return listener, nil
}

func listenIn(dir string) (net.Listener, error) {
	path := filepath.Join(dir, socketFile)
	if len(path) > maxSocketPath {
		return nil, fmt.Errorf("the path %s is too long for a socket", path)
	}
	listener, err := net.Listen("unix", path)
	if err != nil {
		return nil, err
	}
	_ = os.Chmod(path, 0o600) // The directory is already closed to others.
	if unix, ok := listener.(*net.UnixListener); ok {
		unix.SetUnlinkOnClose(false) // By then the path may be another owner's.
	}
	return listener, nil
}

// clearSocket removes the socket that the last owner left, as far as it can. The
// caller holds the lock.
func (f folder) clearSocket() {
	removeSocket(f.path(socketFile))
	elsewhere := f.socket()
	if os.Remove(f.path(addressFile)) != nil {
		return
	}
	// A copied state directory names the socket of the original, which may be in use.
	if live, err := net.DialTimeout("unix", elsewhere, silenceLimit); err == nil {
		_ = live.Close()
		return
	}
	removeSocket(elsewhere)
	_ = os.Remove(filepath.Dir(elsewhere))
}

func removeSocket(path string) {
	if info, err := os.Lstat(path); err == nil && info.Mode()&fs.ModeSocket != 0 {
		_ = os.Remove(path)
	}
}
