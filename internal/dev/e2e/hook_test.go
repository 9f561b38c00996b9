//go:build unix

package e2e

import (
	"encoding/json"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"contextweaver/internal/base/rawjson"
	"contextweaver/internal/cli/hook"
	"contextweaver/internal/dev/testbed"
)

const mailFailure = "certificate for mail relay has expired"

func bashEvent(t *testing.T, response object) string {
	return string(testbed.Marshal(t, object{
		"hook_event_name": "PostToolUse", "tool_name": "Bash", "tool_input": object{"command": "make"}, "tool_response": response,
	}))
}

// hook returns the output that Claude Code's hook puts in the place of a command's, with that shell prefix in force.
func (u *shellUser) hook(prefix string, response object) string {
	u.t.Helper()
	cmd := testbed.Command(u.t, "hook", u.state, u.config, "claude-code")
	cmd.Env = append(os.Environ(), "CLAUDE_CODE_SHELL_PREFIX="+prefix)
	cmd.Stdin = strings.NewReader(bashEvent(u.t, response))
	reply, err := cmd.Output()
	if err != nil || strings.Contains(string(reply), "persistedOutput") {
		u.t.Fatalf("got %s, %v", reply, err)
	}
	return rawjson.GetString(reply, "hookSpecificOutput", "updatedToolOutput", "stdout")
}

func (u *shellUser) wantCalls(want int) {
	u.t.Helper()
	var stats struct{ Calls int }
	if err := json.Unmarshal([]byte(u.cli("stats", "--json")), &stats); err != nil || stats.Calls != want {
		u.t.Errorf("%d calls are recorded, want %d: %v", stats.Calls, want, err)
	}
}

// prefix installs the shell prefix for a program, and returns its path.
func (u *shellUser) prefix(program string) string {
	path := filepath.Join(u.dir, hook.PrefixName)
	config := testbed.WriteFile(u.t, "it's a COMMAND.json", u.config)
	u.write(hook.PrefixName, hook.PrefixScript([]string{program, "--config", config, "--state-dir", u.state}))
	if err := os.Chmod(path, 0o700); err != nil {
		u.t.Fatal(err)
	}
	return path
}

func (u *shellUser) through(prefix, script string, env ...string) (output string, status int) {
	cmd := exec.Command(prefix, script)
	cmd.Dir = u.dir
	cmd.Env = append(os.Environ(), "SHELL=/bin/false", "CLAUDE_PID=")
	cmd.Env = append(cmd.Env, env...)
	text, _ := cmd.CombinedOutput()
	return string(text), cmd.ProcessState.ExitCode()
}

func asShellTool(command string) string {
	return "true && eval '" + command + "' < /dev/null && pwd -P >| /dev/null"
}

func TestHookSummarizesTheWholeOfASavedOutput(t *testing.T) {
	t.Parallel()
	u := newShellUser(t, object{})
	summary := u.hook("", object{"stdout": u.read("mail.log")[:1000], "persistedOutputPath": filepath.Join(u.dir, "mail.log")})
	wantParts(t, summary, mailFailure)
	wantParts(t, u.cli("view", handleIn(summary), "--lines", "1000"), "message 999 ")
	if small := u.hook("", object{"stdout": "fine"}); small != "" {
		t.Errorf("a small output became %q", small)
	}
	u.wantCalls(2)
}

func TestHookIsSilentAfterAnyFault(t *testing.T) {
	t.Parallel()
	large := bashEvent(t, object{"stdout": testbed.LogWithOneFailure(1000)})
	// This database takes a connection and never answers.
	silent, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer silent.Close()
	hanging := testbed.WriteFile(t, "hanging.json", object{"store": object{"url": "postgres://" + silent.Addr().String() + "/db"}})
	broken := testbed.WriteFile(t, "broken.json", "{")

	for _, c := range []struct{ args, input string }{
		{"hook claude-code", "not JSON"},
		{"hook unheard-of", large},
		{"hook", large},
		{"hook claude-code --unheard-of", large},
		{"--unheard-of hook claude-code", large},
		{"hook claude-code --log-level loud", large},
		{"hook claude-code --config " + broken, large},
		{"hook claude-code --state-dir " + broken, large},
		{"hook claude-code --config " + hanging, bashEvent(t, object{"stdout": "fine"})},
	} {
		cmd := exec.Command(testbed.Binary(t), strings.Fields(c.args)...)
		cmd.Env = append(os.Environ(), "CONTEXTWEAVER_STATE_DIR="+t.TempDir(), "CLAUDE_CODE_SHELL_PREFIX=")
		cmd.Stdin = strings.NewReader(c.input)
		if output, err := cmd.CombinedOutput(); err != nil || len(output) > 0 {
			t.Errorf("%s: %q, %v", c.args, output, err)
		}
	}
}

// The tests of the prefix are not parallel: a script cannot start while a fork elsewhere holds it open for writing.

func TestThePrefixAndTheHookRecordACommandOnce(t *testing.T) {
	u := newShellUser(t, object{})
	prefix := u.prefix(testbed.Binary(t))
	summary, status := u.through(prefix, asShellTool("cat mail.log; exit 3"))
	wantParts(t, summary, "Exit status 3", mailFailure, "artifact:")
	if again := u.hook(prefix, object{"stdout": summary}); status != 3 || again != "" {
		t.Errorf("status %d, and the summary became %q", status, again)
	}
	u.wantCalls(1)

	// The hook catches what the prefix does not know for a command.
	whole, _ := u.through(prefix, `eval "cat mail.log" && pwd -P >| /dev/null`)
	if whole != u.read("mail.log") {
		t.Errorf("got %.200q", whole)
	}
	wantParts(t, u.hook(prefix, object{"stdout": whole}), "artifact:")
	u.wantCalls(2)
}

func TestThePrefixLeavesHooksServersAndImagesAlone(t *testing.T) {
	u := newShellUser(t, object{})
	prefix := u.prefix(testbed.Binary(t))
	if output, status := u.through(prefix, "cat mail.log; exit 2", "CLAUDE_PID=1"); output != u.read("mail.log") || status != 2 {
		t.Errorf("a hook gave %.200q and status %d", output, status)
	}
	if output, _ := u.through(prefix, "printenv 'api-key'", "api-key=1"); output != "1\n" {
		t.Errorf("a server's variable is %q", output)
	}
	u.wantCalls(0)

	u.write("image", "data:image/png;base64,"+strings.Repeat("iVBORw0K", 5000))
	if output, _ := u.through(prefix, asShellTool("cat image")); output != u.read("image") {
		t.Errorf("an image became %.200q", output)
	}
}

func TestTheShellWorksOnceTheProgramIsGone(t *testing.T) {
	u := newShellUser(t, object{})
	output, status := u.through(u.prefix(filepath.Join(u.dir, "gone")), asShellTool("[[ a ]] && cat mail.log; exit 3"))
	if output != u.read("mail.log") || status != 3 {
		t.Errorf("got %.200q and status %d", output, status)
	}
}
