package process

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// command finds the program on the PATH of its own environment.
func command(opts Options) (*exec.Cmd, error) {
	path, ok := find(opts)
	if !ok {
		return nil, fmt.Errorf("the program %q was not found or cannot be run; install it, or give its full path as the command", opts.Command)
	}
	cmd := exec.Command(path, opts.Args...)
	cmd.Env, cmd.Dir = opts.Env, opts.Dir
	return cmd, prepare(cmd)
}

func find(opts Options) (path string, ok bool) {
	if filepath.Base(opts.Command) != opts.Command {
		path = opts.Command
		if !filepath.IsAbs(path) {
			path, _ = filepath.Abs(filepath.Join(opts.Dir, path))
		}
		return runnable(path)
	}
	for _, dir := range filepath.SplitList(getenv(opts.Env, "PATH")) {
		if !filepath.IsAbs(dir) {
			continue // never the working directory, which anyone's repository may be
		}
		if path, ok = runnable(filepath.Join(dir, opts.Command)); ok {
			return path, true
		}
	}
	return "", false
}

// runnable checks a path, and on Windows completes it with .exe or .cmd.
func runnable(path string) (string, bool) {
	path, err := exec.LookPath(path)
	return path, err == nil
}

func getenv(env []string, name string) string {
	for _, entry := range slices.Backward(env) {
		key, value, _ := strings.Cut(entry, "=")
		if key == name || runtime.GOOS == "windows" && strings.EqualFold(key, name) {
			return value
		}
	}
	return ""
}
