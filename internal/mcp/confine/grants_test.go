//go:build linux

package confine

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// tree makes files in a new folder. Content that starts with "->" makes a link, and $ stands for the folder.
func tree(t *testing.T, files map[string]string) string {
	root := resolve(t.TempDir())
	for name, content := range files {
		path := filepath.Join(root, name)
		content = strings.ReplaceAll(content, "$", root)
		must(t, os.MkdirAll(filepath.Dir(path), 0o700))
		if target, isLink := strings.CutPrefix(content, "->"); isLink {
			must(t, os.Symlink(target, path))
		} else {
			must(t, os.WriteFile(path, []byte(content), 0o700))
		}
	}
	return root
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestAnInstallationNeverWidens(t *testing.T) {
	home := tree(t, map[string]string{
		"diary": "", "bin/lone": "", "bin/other": "", "lib/node_modules/x": "", "pyvenv.cfg": "",
		".local/bin/lone": "", ".local/lib/node_modules/x": "", ".local/share/keyring": "",
		".local/bin/tool": "->../share/pipx/tool/bin/tool", ".local/bin/loop": "->loop",
		".local/share/pipx/tool/bin/tool":   "#!$/.local/share/pipx/tool/bin/python\n",
		".local/share/pipx/tool/bin/python": "", ".local/share/pipx/tool/lib/site.py": "",
		".local/share/pipx/tool/pyvenv.cfg": "home = $/.pyenv/versions/3/bin\n",
		".pyenv/versions/3/bin/python3":     "", ".pyenv/versions/3/lib/python3.12/os.py": "", ".pyenv/shims/python": "",
		".nvm/v22/bin/node": "", ".nvm/v22/include/node/v8.h": "", ".nvm/v22/lib/libnode.so": "", ".nvm/alias": "",
		"app/node_modules/.bin/server": "->../server/cli.js", "app/node_modules/dep/index.js": "", "app/.env": "",
		"app/node_modules/server/cli.js": "#!/usr/bin/env -S A=1 node --flag\r\n",
		"conda/bin/python":               "", "conda/conda-meta/history": "", "conda/lib/libz.so": "", "conda/.condarc": "",
		"conda/share": "->$/app",
	})
	t.Setenv("HOME", home)
	const closed = "diary bin/other .local/share/keyring .local/lib/node_modules/x .nvm/alias app/.env conda/.condarc"
	for program, needed := range map[string]string{
		"bin/lone":                     "bin/lone",
		".local/bin/lone":              ".local/bin/lone",
		".local/bin/loop":              "",
		".local/bin/tool":              ".local/share/pipx/tool/lib/site.py .pyenv/versions/3/lib/python3.12/os.py",
		".pyenv/shims/python":          ".pyenv/versions/3/bin/python3",
		"app/node_modules/.bin/server": "app/node_modules/dep/index.js .nvm/v22/bin/node .nvm/v22/lib/libnode.so",
		"conda/bin/python":             "conda/lib/libz.so",
	} {
		cmd := &exec.Cmd{Path: filepath.Join(home, program), Env: []string{"PATH=" + home + "/.nvm/v22/bin"}}
		grants := (&Policy{}).impliedGrants(cmd)
		for name := range strings.FieldsSeq(needed + " " + closed) {
			got := slices.ContainsFunc(grants, func(g grant) bool { return holds(g.path, filepath.Join(home, name)) })
			if want := slices.Contains(strings.Fields(needed), name); got != want {
				t.Errorf("%s may read %s: %t, want %t", program, name, got, want)
			}
		}
	}
}

func TestAPrivateFileIsCutOutOfItsFolder(t *testing.T) {
	etc := tree(t, map[string]string{"hosts": "", "gateway/config": "", "gateway/notes": "", "alias": "->gateway"})
	got := without(etc, []string{etc + "/gateway/config"})
	if want := []string{etc + "/gateway/notes", etc + "/hosts"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestPathsThatCannotBeListed(t *testing.T) {
	root := tree(t, map[string]string{
		"dotfiles/config": "", "settings/config": "->../dotfiles/config", "state/db": "", "work/link": "->/usr",
	})
	for name, reason := range map[string]string{
		"absent": "cannot be found", ".": "gateway's own", "dotfiles": "gateway's own", "settings": "gateway's own",
		"state/db": "gateway's own", "work/link/bin": "could change",
	} {
		p := &Policy{Read: []string{filepath.Join(root, name)}, Write: []string{root + "/work"}}
		_, err := p.Hiding(root+"/settings/config", root+"/state", "").listedGrants()
		if err == nil || !strings.Contains(err.Error(), reason) || !strings.Contains(err.Error(), "sandbox.read") {
			t.Errorf("%s: %v, want %q", name, err, reason)
		}
	}
}

func TestAnOldKernelIsRefused(t *testing.T) {
	for abi := range 6 {
		if err := (&Policy{}).enforceable(abi); (err == nil) != (abi >= 3) {
			t.Errorf("ABI %d: %v", abi, err)
		}
		if err := (&Policy{Offline: true}).enforceable(abi); (err == nil) != (abi >= 4) {
			t.Errorf("ABI %d, offline: %v", abi, err)
		}
	}
}
