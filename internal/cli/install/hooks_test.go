package install

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
)

const claudeSettings = "~/.claude/settings.json"

// newHookHome is [newHome] with a program that exists, in a folder that needs quoting, and with no client in PATH.
func newHookHome(t *testing.T, client string, files ...string) home {
	if runtime.GOOS == "windows" {
		t.Skip("the shell prefix is for sh")
	}
	h := newHome(t, files...)
	git, _ := exec.LookPath("git")
	t.Setenv("PATH", t.TempDir())
	if git != "" {
		h.must(os.Symlink(git, filepath.Join(os.Getenv("PATH"), "git")))
	}
	h.opts.From = client
	h.moveProgram("Zoë's $apps")
	return h
}

func (h *home) moveProgram(folder string) {
	_ = os.Remove(filepath.Join(h.dir, strings.TrimPrefix(h.opts.Program, h.dir))) // there is none at first
	h.opts.Program = filepath.Join(h.dir, folder, "contextweaver")
	h.write(h.opts.Program, "#!/bin/sh\n")
	h.must(os.Chmod(h.opts.Program, 0o700))
}

func (h home) client(name string) Client {
	return h.opts.Clients[slices.IndexFunc(h.opts.Clients, func(c Client) bool { return c.Name == name })]
}

func (h home) hookFile() string { return h.client(h.opts.From).hookFile(h.opts.project()) }

func (h home) replace(path, old, text string) {
	h.Helper()
	h.expect(h.read(path), "\x00", old)
	h.write(path, strings.Replace(h.read(path), old, text, 1))
}

func (h home) wantFile(path, want string) {
	h.Helper()
	if got := h.read(path); got != want {
		h.Fatalf("%s is\n%s\nwant\n%s", path, got, want)
	}
}

func (h home) wantGone(paths ...string) {
	h.Helper()
	for _, path := range paths {
		if exists(h.expand(path)) {
			h.Fatalf("%s is there: %s", path, h.read(h.expand(path)))
		}
	}
}

// status returns what doctor would say of the one client that the home has.
func (h home) status() HookStatus {
	h.Helper()
	statuses := CheckHooks(h.opts)
	if len(statuses) != 1 {
		h.Fatalf("want one status in %+v", statuses)
	}
	return statuses[0]
}

func (h home) wantHealthy() {
	h.Helper()
	if s := h.status(); !s.Installed || s.Fix != "" {
		h.Fatalf("got %+v", s)
	}
}

// Each sample has the word mine, which stands for a later edit. EVENT is the client's.
var hookSamples = map[string]string{
	"no hooks":     "{\n\t\"theme\": \"mine\",\n\t\"permissions\": {\"deny\": [\"Bash(rm:*)\"]}\n}\n",
	"one line":     `{"hooks":{"EVENT":[{"matcher":"Edit","hooks":[{"type":"command","command":"mine"}]}]},"env":{"A":"1"}}`,
	"empty lists":  "{\n  \"env\": {},\n  \"hooks\": {\"EVENT\": []},\n  \"theme\": \"mine\"\n}",
	"another tool": "{\n    \"hooks\": {\n        \"EVENT\": [\n            {\"hooks\": [{\"command\": \"mine hook CLIENT\"}]}\n        ]\n    }\n}\n",
	"comments":     "// mine\n{\n  \"hooks\": {\n    \"EVENT\": [\n      // above\n      {\"hooks\": []}, // beside\n      /* below */\n    ],\n  },\n} // the end",
	"last comment": "{\n  \"hooks\": {\n    \"EVENT\": [\n      {\"hooks\": [{\"command\": \"mine\"}]} // beside\n    ]\n  }\n}\n",
}

func TestHooksComeAndGoWithoutATrace(t *testing.T) {
	for _, client := range []string{"claude-code", "gemini"} {
		for name, sample := range hookSamples {
			for saved, text := range map[string]string{"plain": sample, "by Notepad": "\ufeff" + strings.ReplaceAll(sample+"\n", "\n", "\r\n")} {
				t.Run(client+" "+name+" "+saved, func(t *testing.T) {
					h := newHookHome(t, client)
					path := h.hookFile()
					text := strings.NewReplacer("EVENT", h.client(client).hooks.format.event, "CLIENT", client).Replace(text)
					h.write(path, text)
					h.apply(PrepareHooks(h.opts))
					h.wantHealthy()
					installed := h.read(path)
					if strings.Contains(text, "\r") && strings.Count(installed, "\n") != strings.Count(installed, "\r\n") {
						t.Errorf("line ends are mixed in %q", installed)
					}
					h.expect(h.apply(PrepareHooks(h.opts)), "  + ", "already there")
					h.wantFile(path, installed)

					h.replace(path, "mine", "edited")
					h.apply(PrepareUndo(h.opts))
					h.wantFile(path, strings.Replace(text, "mine", "edited", 1))
					h.wantGone(prefixPath(h.opts.Config))
				})
			}
		}
	}
}

func TestHooksInAnEmptyHomeFollowTheProgram(t *testing.T) {
	for _, client := range []string{"claude-code", "gemini", "opencode", "copilot"} {
		t.Run(client, func(t *testing.T) {
			h := newHookHome(t, client)
			h.apply(PrepareHooks(h.opts))
			h.wantHealthy()

			h.moveProgram("elsewhere")
			h.expect(h.status().Detail+h.status().Fix, "elsewhere", "Zoë's $apps/contextweaver, which is missing", "init --hooks --from "+client)
			h.expect(h.apply(PrepareHooks(h.opts)), "  + ", "brought up to date")
			h.wantHealthy()
			if text := h.read(h.hookFile()); strings.Count(text, "elsewhere") != 1 || strings.Contains(text, "apps") {
				t.Errorf("want one hook in %s", text)
			}

			h.apply(PrepareUndo(h.opts))
			h.wantGone(h.client(client).hooks.dir, prefixPath(h.opts.Config), h.opts.Config)
		})
	}
}

func TestUndoKeepsWhatTheUserAddedToOurFileAndGroup(t *testing.T) {
	h := newHookHome(t, "claude-code")
	h.apply(PrepareHooks(h.opts))
	h.replace(h.hookFile(), `"hooks": [`, `"hooks": [{"command": "mine"},`)
	h.replace(h.hookFile(), `"type": "command",`, `"type": "command", "timeout": 5,`)
	h.moveProgram("elsewhere")
	h.apply(PrepareHooks(h.opts))
	h.expect(h.read(h.hookFile()), "apps", `"timeout": 5`)
	h.apply(PrepareUndo(h.opts))
	h.expect(h.read(h.hookFile()), "contextweaver", `"command": "mine"`, "matcher")
	h.expect(h.read(h.hookFile()), envKey, "PostToolUse")
}

func TestAUsersOwnPrefixIsKept(t *testing.T) {
	const own = `{"env": {"CLAUDE_CODE_SHELL_PREFIX": "/bin/audit"}}`
	for where, files := range map[string][]string{"the environment": nil, "settings.json": {claudeSettings, own}} {
		for _, project := range []bool{false, true} {
			h := newHookHome(t, "claude-code", files...)
			h.opts.Project = project
			if files == nil {
				t.Setenv(prefixVariable, "/bin/audit")
			}
			h.expect(h.apply(PrepareHooks(h.opts)), "\x00", "your own "+prefixVariable, where, withoutPrefix)
			h.expect(h.read(h.hookFile()), "contextweaver-shell", "hook claude-code")
			h.wantHealthy()
			h.expect(h.status().Detail, "\x00", withoutPrefix)
		}
	}
}

func TestAPrefixThatTheUserSetLaterSurvivesUndo(t *testing.T) {
	h := newHookHome(t, "claude-code")
	h.apply(PrepareHooks(h.opts))
	h.replace(h.hookFile(), prefixPath(h.opts.Config), "/bin/audit")
	h.apply(PrepareUndo(h.opts))
	h.expect(h.read(h.hookFile()), "hooks", "/bin/audit")
}

func TestUndoLeavesNoSettingThatNamesADeletedScript(t *testing.T) {
	h := newHookHome(t, "claude-code", claudeSettings, `{"theme": "mine"}`)
	h.apply(PrepareHooks(h.opts))
	installed := h.read(h.hookFile())

	h.write(h.hookFile(), installed+"}")
	p, err := PrepareUndo(h.opts)
	if err != nil || p.Skipped == nil || !p.Empty() {
		t.Fatalf("with broken settings, got %v and the plan %q", err, p)
	}

	// The settings come to a new machine, where only the script is installed.
	h.write(h.hookFile(), installed)
	h.must(os.RemoveAll(filepath.Dir(h.opts.Config)))
	h.apply(PrepareHooks(h.opts))
	h.apply(PrepareUndo(h.opts))
	h.wantFile(h.hookFile(), `{"theme": "mine"}`)
}

func TestHooksAndServersAreUndoneApartOrTogether(t *testing.T) {
	const text = "{\n  \"mcpServers\": {\n    \"a\": {\"command\": \"run-a\"}\n  }\n}\n"
	for _, order := range [][]func(Options) (*Plan, error){{Prepare, PrepareHooks}, {PrepareHooks, Prepare}} {
		h := newHookHome(t, "gemini", "~/.gemini/settings.json", text)
		journal := filepath.Join(BackupDir(h.opts.Config), "journal.json")
		install := func() {
			h.apply(order[0](h.opts))
			h.apply(order[1](h.opts))
			h.expect(h.read(h.hookFile()), "run-a", "hook gemini", `"serve"`)
			h.expect(h.read(journal), "\x00", `"version": 2`)
		}
		install()
		h.apply(PrepareUndo(h.opts))
		h.wantFile(h.hookFile(), text)

		install()
		onlyHooks := h.opts
		onlyHooks.Hooks = true
		h.apply(PrepareUndo(onlyHooks))
		h.expect(h.read(h.hookFile()), "hook", `"serve"`)
		h.expect(h.read(h.opts.Config), "\x00", "run-a")
		h.expect(h.read(journal), "\x00", `"version": 1`)
		h.apply(PrepareUndo(h.opts))
		h.wantFile(h.hookFile(), text)
		h.wantGone(h.opts.Config)
	}
}

func TestAProjectsHooksGoOnlyInAFileThatIsNotShared(t *testing.T) {
	h := newHookHome(t, "", "~/.gemini/settings.json", "{}", claudeSettings, "{}", "~/work/README", "")
	if !git(h.opts.Dir, "init") {
		t.Skip("git is not installed")
	}
	h.opts.Project = true
	h.expect(h.apply(PrepareHooks(h.opts)), "\x00", "gemini: a hook names paths", "add .claude/settings.local.json to .gitignore")
	local := h.expand("~/work/.claude/settings.local.json")
	h.expect(h.read(local), "\x00", "hook claude-code", prefixVariable)
	h.wantGone("~/work/.gemini", "~/work/.claude/settings.json")
	h.wantFile(h.expand(claudeSettings), "{}")
	forUser := h.opts
	forUser.Project, forUser.Config = false, h.expand("~/user.yaml")
	h.expect(h.apply(PrepareUndo(forUser)), "deleted", "init --project --undo removes them")
	h.apply(PrepareUndo(h.opts))
	h.wantGone("~/work/.claude")

	h.write(local, "{}")
	git(h.opts.Dir, "add", "--force", local)
	h.expect(h.apply(PrepareHooks(h.opts)), "  + ", "claude-code: a hook names paths")
}

func TestHooksFollowTheClientsVariables(t *testing.T) {
	h := newHookHome(t, "")
	for _, name := range []string{"CLAUDE_CONFIG_DIR", "GEMINI_CLI_HOME", "COPILOT_HOME", "XDG_CONFIG_HOME"} {
		t.Setenv(name, filepath.Join(h.dir, name))
	}
	h.findClients()
	h.expect(h.apply(PrepareHooks(h.opts)), "  + ", "No client was found")
	for _, program := range []string{"claude", "gemini", "copilot", "opencode"} {
		h.must(os.Symlink(h.opts.Program, filepath.Join(os.Getenv("PATH"), program)))
	}
	h.write(h.path("codex"), "")
	h.expect(h.apply(PrepareHooks(h.opts)), "cursor", "codex: no hook", "contextweaver run --")
	for _, file := range []string{
		"CLAUDE_CONFIG_DIR/settings.json", "GEMINI_CLI_HOME/.gemini/settings.json",
		"COPILOT_HOME/hooks/contextweaver.json", "XDG_CONFIG_HOME/opencode/plugins/contextweaver.js",
	} {
		h.expect(h.read(filepath.Join(h.dir, file)), "\x00", "apps/contextweaver")
	}
}

func TestAFileThatCannotTakeAHookIsLeftUntouched(t *testing.T) {
	for _, test := range []struct{ client, text, why string }{
		{"claude-code", `{"env": {"TOKEN": hunter22}}`, "settings.json:1"},
		{"claude-code", `[]`, "settings.json"},
		{"claude-code", `{"hooks": []}`, "not an object"},
		{"claude-code", `{"env": "hunter22"}`, "not an object"},
		{"gemini", `{"hooks": {"AfterTool": {}}}`, "not a list"},
		{"opencode", "export const Mine = 1", "rename it"},
	} {
		h := newHookHome(t, test.client)
		h.write(h.hookFile(), test.text)
		p, err := PrepareHooks(h.opts)
		if err != nil || !p.Empty() {
			t.Fatalf("%s: got %v and the plan %q", test.text, err, p)
		}
		h.expect(fmt.Sprint(p.Skipped), "hunter22", test.why)
	}
}

func TestCheckHooksFindsWhatIsWrong(t *testing.T) {
	set := func(setting string) func(home) {
		return func(h home) { h.replace(h.hookFile(), "{", "{"+setting+",") }
	}
	for _, test := range []struct {
		client, cause string
		spoil         func(home)
		initMends     bool
	}{
		{"claude-code", "is gone", func(h home) { h.must(os.Remove(prefixPath(h.opts.Config))) }, true},
		{"claude-code", "shell is not executable", func(h home) { h.must(os.Chmod(prefixPath(h.opts.Config), 0o600)) }, true},
		{"claude-code", "another version", func(h home) { h.replace(prefixPath(h.opts.Config), "exec", "exec ") }, true},
		{"claude-code", "not our hook", func(h home) { h.replace(h.hookFile(), "PostToolUse", "Stop") }, true},
		{"opencode", "another version", func(h home) { h.replace(h.hookFile(), "import", "import ") }, true},
		{"gemini", "config.yaml, which is missing", func(h home) { h.must(os.Remove(h.opts.Config)) }, true},
		{"gemini", "which is not executable", func(h home) { h.must(os.Chmod(h.opts.Program, 0o600)) }, false},
		{"gemini", "settings.json:", set("oops"), false},
		{"claude-code", "disableAllHooks in", set(`"disableAllHooks": true`), false},
		{"claude-code", "settings.local.json", func(h home) {
			h.write(h.expand("~/work/.claude/settings.local.json"), `{"disableAllHooks": true}`)
		}, false},
		{"opencode", "OPENCODE_PURE", func(h home) { h.Setenv("OPENCODE_PURE", "1") }, false},
		{"copilot", "disableAllHooks in", set(`"disableAllHooks": true`), false},
		{"gemini", "hooksConfig.enabled in", set(`"hooksConfig": {"enabled": false}`), false},
		{"gemini", "hooksConfig.disabled in", set(`"hooksConfig": {"disabled": ["contextweaver"]}`), false},
	} {
		t.Run(test.client+" "+test.cause, func(t *testing.T) {
			h := newHookHome(t, test.client)
			h.opts.HookConfig = h.opts.Config
			h.apply(PrepareHooks(h.opts))
			h.wantHealthy()
			test.spoil(h)
			if s := h.status(); s.Fix == "" || !strings.Contains(s.Detail, test.cause) {
				t.Fatalf("got %+v", s)
			}
			if test.initMends {
				h.apply(PrepareHooks(h.opts))
				h.wantHealthy()
			}
		})
	}
}

func checkQuoting(t *testing.T, command ...string) {
	for _, s := range []shell{sh, powershell} {
		if got := s.split(s.join(command)); !slices.Equal(got, command) {
			t.Fatalf("%q came back from %s as %q", command, s.join(command), got)
		}
	}
}

func TestAShellReadsTheWordsThatWereJoined(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	letters := []rune("ab /'\"\\$`&;*~#!ë\n")
	words := make([]string, 300)
	for i := range words {
		for range random.IntN(8) {
			words[i] += string(letters[random.IntN(len(letters))])
		}
	}
	checkQuoting(t, words...)
	if runtime.GOOS == "windows" {
		return
	}
	out, err := exec.Command("sh", "-c", `printf '%s|' `+sh.join(words)).Output()
	if want := strings.Join(words, "|") + "|"; err != nil || string(out) != want {
		t.Errorf("got %q and %v, want %q", out, err, want)
	}
}

func FuzzCommandLine(f *testing.F) {
	f.Add("/Zoë's $apps/contextweaver", `C:\state dir`)
	f.Fuzz(func(t *testing.T, a, b string) {
		checkQuoting(t, a, b)
		sh.split(a)
		powershell.split(a)
	})
}

func FuzzHookSettings(f *testing.F) {
	for _, sample := range hookSamples {
		f.Add(strings.ReplaceAll(sample, "EVENT", "PostToolUse"))
	}
	c := claudeCode("home")
	f.Fuzz(func(t *testing.T, text string) {
		s, err := c.openHookSettings("settings.json", []byte(text), "")
		if err != nil || s.setHook("contextweaver hook claude-code") != nil {
			return
		}
		if s, err = c.openHookSettings("settings.json", s.bytes(), ""); err != nil || !s.hasOurs() {
			t.Fatalf("with a hook: %v", err)
		}
		s.removeHook()
		if s, err = c.openHookSettings("settings.json", s.bytes(), ""); err != nil || len(s.handlers()) > 0 {
			t.Fatalf("without it: %v", err)
		}
	})
}
