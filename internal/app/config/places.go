package config

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
)

const program = "contextweaver"

// File returns the config's path, and whether flag or CONTEXTWEAVER_CONFIG named it. Otherwise it is
// contextweaver/config.yaml in the user's config folder, or "" for a user who has none. It is never
// looked for in the working directory, because a config starts programs.
func File(flag string) (path string, named bool) {
	if path = cmp.Or(flag, os.Getenv("CONTEXTWEAVER_CONFIG")); path != "" {
		return path, true
	}
	if dir, _ := os.UserConfigDir(); filepath.IsAbs(dir) {
		path = filepath.Join(dir, program, "config.yaml")
	}
	return path, false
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

// StateDirIsChosen reports whether flag or a variable decides [StateDir]. If so, a process with
// another environment may come to another answer.
func StateDirIsChosen(flag string) bool {
	return cmp.Or(flag, os.Getenv("CONTEXTWEAVER_STATE_DIR"), os.Getenv("XDG_STATE_HOME")) != ""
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
