package process

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// command finds the program on the PATH of its own environment, or else where it is usually
// installed: a desktop app gives its children a PATH that lacks those places.
func command(opts Options) (*exec.Cmd, error) {
	path, ok := find(opts)
	if !ok {
		return nil, fmt.Errorf("the program %q was not found or cannot be run; install it, or give its full path as the command", opts.Command)
	}
	cmd := exec.Command(path, opts.Args...)
	cmd.Env, cmd.Dir = withHelperPaths(opts.Env, path), opts.Dir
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
	if path, ok = search(searchPath(opts.Env), opts.Command); ok {
		return path, true
	}
	return search(usualFolders(opts.Env), opts.Command)
}

func searchPath(env []string) []string { return filepath.SplitList(getenv(env, "PATH")) }

func search(dirs []string, name string) (path string, ok bool) {
	for _, dir := range dirs {
		if !filepath.IsAbs(dir) {
			continue // never the working directory, which anyone's repository may be
		}
		if path, ok = runnable(filepath.Join(dir, name)); ok {
			return path, true
		}
	}
	return "", false
}

// withHelperPaths adds to PATH the program's folder, where its helpers are, and node's, which npx and
// the scripts that it installs run by name. They go last, so that they hide nothing.
func withHelperPaths(env []string, program string) []string {
	given := searchPath(env)
	dirs := slices.Clone(given)
	if own := filepath.Dir(program); !slices.Contains(dirs, own) {
		dirs = append(dirs, own)
	}
	if _, ok := search(dirs, "node"); !ok {
		if node, ok := search(usualFolders(env), "node"); ok {
			dirs = append(dirs, filepath.Dir(node))
		}
	}
	if len(dirs) == len(given) {
		return env
	}
	if len(given) == 0 && runtime.GOOS != "windows" {
		dirs = append(dirs, "/usr/bin", "/bin") // what programs assume when there is no PATH
	}
	return append(slices.Clip(env), "PATH="+strings.Join(dirs, string(filepath.ListSeparator)))
}

// runnable checks a path, and on Windows completes it with .exe or .cmd.
func runnable(path string) (string, bool) {
	path, err := exec.LookPath(path)
	return path, err == nil
}

func getenv(env []string, name string) string {
	for _, entry := range slices.Backward(env) {
		key, value, _ := strings.Cut(entry, "=")
		sameOnWindows := runtime.GOOS == "windows" && strings.EqualFold(key, name)
		if key == name || sameOnWindows {
			return value
		}
	}
	return ""
}
