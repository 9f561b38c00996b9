//go:build unix

package process

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestLaunchersAreFoundWithABarePath(t *testing.T) {
	const (
		launcher = "#!/usr/bin/env node\n"
		node     = "#!/bin/sh\necho \"$0\"\n"
		nvm      = ".nvm/versions/node/"
		fnm      = "Library/Application Support/fnm/aliases/default/bin/"
	)
	for want, files := range map[string]map[string]string{
		".volta/bin/": {".local/bin/launch": launcher, ".volta/bin/node": node},
		fnm:           {fnm + "launch": launcher, fnm + "node": node},
		"bare/":       {".bun/bin/launch": launcher, ".bun/bin/node": node, "bare/node": node},
		nvm + "v22.1.0/bin/": {
			".local/bin/launch": launcher, nvm + "v8.0.0/bin/node": node, nvm + "v22.1.0/bin/node": node,
		},
		nvm + "v20.1.0/bin/": {
			".local/bin/launch": launcher, nvm + "v20.1.0/bin/node": node, nvm + "v22.1.0/bin/node": node,
			".nvm/alias/default": "lts/iron\n", ".nvm/alias/lts/iron": "20\n",
		},
	} {
		home := t.TempDir()
		for name, content := range files {
			path := filepath.Join(home, name)
			if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o700)); err != nil {
				t.Fatal(err)
			}
		}
		cmd, err := command(Options{Command: "launch", Env: []string{"HOME=" + home, "PATH=" + filepath.Join(home, "bare")}})
		if err != nil {
			t.Fatal(err)
		}
		if out, err := cmd.Output(); strings.TrimSpace(string(out)) != filepath.Join(home, want, "node") {
			t.Errorf("ran %q, %v; want the node in %s", out, err, want)
		}
	}
}

func TestTheWorkingDirectoryIsNeverSearched(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := os.WriteFile("launch", nil, 0o700); err != nil {
		t.Fatal(err)
	}
	if path, ok := find(Options{Command: "launch", Env: []string{"PATH=.:", "NVM_BIN=."}}); ok {
		t.Errorf("found %s", path)
	}
}
