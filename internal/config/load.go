package config

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
)

const program = "contextweaver"

// Load reads and checks the config at path. With no path it reads the file that
// CONTEXTWEAVER_CONFIG names, or else contextweaver/config.yaml in the user's config folder, and
// returns [Default] if that one does not exist. It never looks in the working directory, because
// a config starts programs. Every error is an [*Error].
func Load(path string) (*Config, error) {
	if path = cmp.Or(path, os.Getenv("CONTEXTWEAVER_CONFIG")); path != "" {
		return loadFile(path)
	}
	dir, _ := os.UserConfigDir() // empty for a user with no home
	path = filepath.Join(dir, program, "config.yaml")
	if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) || !filepath.IsAbs(path) {
		return Default(), nil
	}
	return loadFile(path)
}

func loadFile(path string) (*Config, error) {
	abs, data, err := read(path)
	if err != nil {
		return nil, report(path, errorAt(0, "cannot read the config: %v; check --config and CONTEXTWEAVER_CONFIG", withoutPath(err)))
	}
	root, mistake := parse(path, data)
	if mistake != nil {
		return nil, report(path, mistake)
	}
	c, mistakes := decode(abs, root)
	if len(mistakes) > 0 {
		return nil, report(path, mistakes...)
	}
	return c, nil
}

// read returns a file's absolute path, and enough of its bytes to tell whether it is too large.
func read(path string) (abs string, data []byte, err error) {
	if abs, err = filepath.Abs(path); err != nil {
		return "", nil, err
	}
	f, err := os.Open(abs)
	if err != nil {
		return "", nil, err
	}
	defer f.Close()
	data, err = io.ReadAll(io.LimitReader(f, maxBytes+1))
	return abs, data, err
}

// StateDir returns the absolute path of the state directory: flag, or CONTEXTWEAVER_STATE_DIR, or
// contextweaver in the platform's folder for a user's state. It does not create it.
func StateDir(flag string) (string, error) {
	if dir := cmp.Or(flag, os.Getenv("CONTEXTWEAVER_STATE_DIR")); dir != "" {
		return filepath.Abs(dir)
	}
	dir, err := userStateDir()
	if err != nil {
		return "", fmt.Errorf("no state directory: %w; pass --state-dir or set CONTEXTWEAVER_STATE_DIR", err)
	}
	return filepath.Abs(filepath.Join(dir, program))
}

func userStateDir() (string, error) {
	switch runtime.GOOS {
	case "windows":
		return os.UserCacheDir() // %LocalAppData%, which does not roam
	case "darwin":
		return os.UserConfigDir() // ~/Library/Application Support
	}
	if dir := os.Getenv("XDG_STATE_HOME"); filepath.IsAbs(dir) {
		return dir, nil
	}
	home, err := os.UserHomeDir()
	return filepath.Join(home, ".local", "state"), err
}
