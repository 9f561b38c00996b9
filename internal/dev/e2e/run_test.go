//go:build unix

package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"contextweaver/internal/dev/testbed"
)

// A shellUser runs commands through `contextweaver run`, with its streams in files, as clients have them.
type shellUser struct {
	t      *testing.T
	dir    string
	state  string
	config object
}

func newShellUser(t *testing.T, config object) *shellUser {
	u := &shellUser{t: t, dir: t.TempDir(), state: t.TempDir(), config: config}
	u.write("mail.log", testbed.LogWithOneFailure(1000))
	return u
}

func (u *shellUser) write(name, content string) {
	if err := os.WriteFile(filepath.Join(u.dir, name), []byte(content), 0o600); err != nil {
		u.t.Fatal(err)
	}
}

func (u *shellUser) read(name string) string {
	content, _ := os.ReadFile(filepath.Join(u.dir, name))
	return string(content)
}

// start runs a script, whose output goes to the files "stdout" and "stderr".
func (u *shellUser) start(script string) *exec.Cmd {
	u.t.Helper()
	create := func(name string) *os.File {
		file, err := os.Create(filepath.Join(u.dir, name))
		if err != nil {
			u.t.Fatal(err)
		}
		u.t.Cleanup(func() { file.Close() })
		return file
	}
	cmd := testbed.Command(u.t, "run", u.state, u.config, "--", "sh", "-c", script)
	cmd.Dir = u.dir
	cmd.Env = append(os.Environ(), "CLAUDECODE=")
	cmd.Stdin = strings.NewReader("typed")
	cmd.Stdout = create("stdout")
	cmd.Stderr = create("stderr")
	if err := cmd.Start(); err != nil {
		u.t.Fatal(err)
	}
	u.t.Cleanup(func() { _ = cmd.Process.Kill() })
	return cmd
}

func (u *shellUser) run(script string) (stdout, stderr string, status int) {
	u.t.Helper()
	cmd := u.start(script)
	_ = cmd.Wait()
	return u.read("stdout"), u.read("stderr"), cmd.ProcessState.ExitCode()
}

func (u *shellUser) await(name, text string) {
	u.t.Helper()
	testbed.Eventually(u.t, name+" has "+text, func() bool { return strings.Contains(u.read(name), text) })
}

func (u *shellUser) cli(verb string, args ...string) string {
	u.t.Helper()
	output, err := testbed.Command(u.t, verb, u.state, u.config, args...).Output()
	if err != nil {
		u.t.Fatalf("%s %q: %v", verb, args, err)
	}
	return string(output)
}

func handleIn(text string) string { return regexp.MustCompile(`artifact:\w+`).FindString(text) }

func wantParts(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from %.3000q", part, text)
		}
	}
}

func TestRunLeavesSmallOutputAlone(t *testing.T) {
	t.Parallel()
	stdout, stderr, status := newShellUser(t, object{}).run(`cat; printf '\033[1m\377' >&2; exit 3`)
	if stdout != "typed" || stderr != "\033[1m\377" || status != 3 {
		t.Errorf("got %q, %q and status %d", stdout, stderr, status)
	}
}

func TestRunKeepsTheOrderOfStreamsThatMeet(t *testing.T) {
	t.Parallel()
	script := `for n in $(seq 200); do echo out; echo err >&2; done`
	output, err := testbed.Command(t, "run", t.TempDir(), object{}, "sh", "-c", script).CombinedOutput()
	if err != nil || string(output) != strings.Repeat("out\nerr\n", 200) {
		t.Errorf("got %q, %v", output, err)
	}
}

func TestRunReportsACommandThatCannotStartAsAShellDoes(t *testing.T) {
	t.Parallel()
	for program, want := range map[string]int{"no-such-program": 127, testbed.WriteFile(t, "data", "x"): 126} {
		cmd := testbed.Command(t, "run", t.TempDir(), object{}, "--", program)
		output, _ := cmd.CombinedOutput()
		if cmd.ProcessState.ExitCode() != want || !strings.Contains(string(output), program) {
			t.Errorf("%s: %v, %q", program, cmd.ProcessState, output)
		}
	}
}

func TestRunStoresLargeOutputWithoutStartingAServer(t *testing.T) {
	t.Parallel()
	started := filepath.Join(t.TempDir(), "started")
	u := newShellUser(t, object{"mcpServers": object{"any": object{"command": "touch", "args": []string{started}}}})
	const script = `cat mail.log >&2; printf 'caf\351\n' >&2; exit 3`
	summary, _, status := u.run(script)
	wantParts(t, summary, "Exit status 3.", "certificate for mail relay has expired", " view HANDLE ")
	if status != 3 || len(summary) > 3500 {
		t.Errorf("status %d, and %d bytes", status, len(summary))
	}
	wantParts(t, u.cli("view", handleIn(summary), "--lines", "1000"), "delivered message 999 ")
	if _, err := os.Stat(started); err == nil {
		t.Error("a server was started")
	}
	testbed.Serve(t, u.state, object{}).View(handleIn(summary), "grep", "FATAL").OK("has expired")

	u.write("mail.log", u.read("mail.log")+"2026-05-04T09:00:00Z ERROR relay is gone\n")
	again, _, _ := u.run(script)
	wantParts(t, again, "Changed since "+handleIn(summary), "relay is gone")

	view := fmt.Sprintf("%s view --state-dir %s %s --lines 1-300 --max-tokens 20000", testbed.Binary(t), u.state, handleIn(summary))
	if lines, _, _ := u.run(view); strings.Count(lines, "delivered") != 300 {
		t.Errorf("a view was summarized: %.300q", lines)
	}
}

func TestRunPassesEverythingOnWhenItCannotStore(t *testing.T) {
	t.Parallel()
	for name, config := range map[string]object{
		"no store":            {},
		"no store, and a lot": {"firewall": object{"max_result_bytes": 20000}},
		"over the quota":      {"store": object{"max_bytes": 1000}},
		"a wrong config":      {"firewall": "yes"},
	} {
		t.Run(name, func(t *testing.T) {
			u := newShellUser(t, config)
			if strings.HasPrefix(name, "no store") {
				u.state = filepath.Join(u.dir, "mail.log")
			}
			stdout, stderr, status := u.run(`cat mail.log mail.log; echo oops >&2; exit 4`)
			if stdout != strings.Repeat(u.read("mail.log"), 2) || status != 4 {
				t.Errorf("got %d bytes, and status %d", len(stdout), status)
			}
			wantParts(t, stderr, "oops\n")
		})
	}
}

func TestRunKeepsBothEndsOfOutputPastItsLimit(t *testing.T) {
	t.Parallel()
	u := newShellUser(t, object{"firewall": object{"max_result_bytes": 1 << 20}})
	summary, _, _ := u.run(`echo first; yes working | head -c 20000000; echo; echo ERROR last`)
	wantParts(t, summary, "It wrote 20 MB", "ERROR last")
	wantParts(t, u.cli("view", handleIn(summary), "--grep", "first|missing"), "first", "bytes are missing here")
}

func TestARunningCommandCanBeReadAndKeepsItsOutputWhenEnded(t *testing.T) {
	t.Parallel()
	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGKILL} {
		u := newShellUser(t, object{})
		cmd := u.start(`echo $$ > pid; echo listening; until [ -e go ]; do sleep 0.05; done; cat mail.log; echo ready; exec sleep 600`)
		u.await("stdout", "listening\n")
		u.write("go", "")
		u.await("stderr", ".log\n")
		live := regexp.MustCompile(`\S+\.log`).FindString(u.read("stderr"))
		isComplete := func() bool {
			content, _ := os.ReadFile(live)
			return string(content) == "listening\n"+u.read("mail.log")+"ready\n"
		}
		testbed.Eventually(t, "the file has the output", isComplete)

		_ = cmd.Process.Signal(signal)
		_ = cmd.Wait()
		if got := cmd.ProcessState.Sys().(syscall.WaitStatus).Signal(); got != signal {
			t.Errorf("after %v it ended with %v", signal, cmd.ProcessState)
		}
		if isKept := isComplete(); isKept != (signal == syscall.SIGKILL) {
			t.Errorf("after %v, that the file is kept is %v", signal, isKept)
		}
		if signal == syscall.SIGTERM {
			wantParts(t, u.read("stdout"), "Exit status 143 (signal: terminated)", "has expired")
		}
		pid, _ := strconv.Atoi(strings.TrimSpace(u.read("pid")))
		testbed.Eventually(t, "the command has ended", func() bool { return !testbed.Alive(pid) })
	}
}

func TestRunDoesNotWaitForABackgroundJobOrCutItOff(t *testing.T) {
	t.Parallel()
	u := newShellUser(t, object{})
	stdout, _, status := u.run(`(until [ -e go ] || [ ! -e mail.log ]; do sleep 0.05; done; echo later) & echo now`)
	if stdout != "now\n" || status != 0 {
		t.Errorf("got %q, and status %d", stdout, status)
	}
	u.write("go", "")
	u.await("stdout", "now\nlater\n")
}

func TestStatsCountsRunAgainstWhatAClientWouldHaveSent(t *testing.T) {
	t.Parallel()
	u := newShellUser(t, object{})
	u.run(`echo small`)
	u.run(`cat mail.log mail.log mail.log; exit 1`)
	var stats struct {
		Calls, Errors int
		RawTokens     int `json:"raw_tokens"`
	}
	if err := json.Unmarshal([]byte(u.cli("stats", "--json")), &stats); err != nil {
		t.Fatal(err)
	}
	// 10,000 bytes of this log are some 5,000 tokens, and all of it twenty times that.
	if stats.Calls != 2 || stats.Errors != 1 || stats.RawTokens < 2000 || stats.RawTokens > 7000 {
		t.Errorf("got %+v", stats)
	}
}
