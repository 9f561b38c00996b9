package clients

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"contextweaver/internal/dev/testbed"
)

// cause is in the middle of mail.log, where every client's own cut loses it.
const cause = "certificate for mail relay has expired"

// homeWithHooks returns a home in which `init --hooks` has run, with mail.log in its project.
func homeWithHooks(t *testing.T, client Client, servers map[string]Server) *Home {
	home := NewHome(t, client, servers)
	home.Contextweaver("init", "--yes", "--hooks", "--from", client.Name)
	if err := os.WriteFile(filepath.Join(home.Project, "mail.log"), []byte(testbed.LogWithOneFailure(3000)), 0o600); err != nil {
		t.Fatal(err)
	}
	return home
}

func TestAClientsOwnToolsPassTheFirewall(t *testing.T) {
	skipUnlessEnabled(t)
	if _, err := exec.LookPath("rg"); err != nil {
		testbed.Missing(t, "this needs ripgrep, which opencode would otherwise download")
	}
	exitStatus := regexp.MustCompile(`(?i)exit (code|status):? 3\b`)
	for _, client := range All {
		if client.Search == nil {
			continue
		}
		t.Run(client.Name, func(t *testing.T) {
			home := homeWithHooks(t, client, map[string]Server{})
			results := home.Run(
				client.Shell("cat mail.log; sh -c 'exit 3'"),
				client.Shell("cat mail.log"),
				client.Shell("printf '%d from the shell' 0x2a"),
				client.Shell(Denied+" forbidden"),
				client.Shell("head -n 160 mail.log | sed 's/$/ by way of the relay in Reykjavik/' > few.txt"),
				client.Search("Reykjavik"),
			)
			failure, success, small, search := results[0], results[1], results[2], results[5]

			wantIn(t, failure, cause)
			if !exitStatus.MatchString(failure) || len(failure) > 4000 {
				t.Errorf("want the exit status and a summary, got %d bytes:\n%.4000s", len(failure), failure)
			}
			handle := regexp.MustCompile(`artifact:\w+`).FindString(failure)
			wantIn(t, home.Contextweaver("view", handle, "--lines", "3000"), "delivered message 2999 ")

			wantIn(t, success, "artifact:")
			if strings.Contains(success, "marked as an error") { // Gemini's last resort
				t.Errorf("a success reads as an error:\n%s", success)
			}
			wantIn(t, small, "42 from the shell")
			if _, err := os.Stat(filepath.Join(home.Project, "forbidden")); err == nil {
				t.Error("a denied command ran")
			}
			wantIn(t, search, "artifact:", "few.txt")
			wantIn(t, home.Contextweaver("stats"), "shell.bash")
		})
	}
}

func TestClaudeCodesShellWorksAsBefore(t *testing.T) {
	skipUnlessEnabled(t)
	for _, name := range []string{"bash", "zsh"} {
		t.Run(name, func(t *testing.T) {
			userShell, err := exec.LookPath(name)
			if err != nil {
				testbed.Missing(t, "this needs %s", name)
			}
			// The gateway too starts through the prefix.
			home := homeWithHooks(t, claudeCode, map[string]Server{"mock": {Command: testbed.Mock(t)["command"].(string)}})
			home.env = append(home.env, "SHELL="+userShell)
			shell := claudeCode.Shell
			// These wait for a file, and not for a time.
			const untilGo, untilDone = "until [ -e go ]; do sleep 0.1; done; ", "until [ -e job ] && [ -e task ]; do sleep 0.1; done; "
			steps := []struct {
				call Call
				want string
			}{
				{shell("echo $0"), userShell},
				{shell("cat mail.log | wc -l"), "3000"},
				{shell("cat <<'END'\nit's $HOME\nEND"), "it's $HOME"},
				{shell("mkdir below && cd below && cat ../mail.log"), cause},
				{shell("pwd"), "/below"},
				{shell("(" + untilGo + "echo late; echo job > job) & echo started"), "started"},
				{Call{Tool: "Bash", Args: object{"command": untilGo + "echo task > task", "run_in_background": true}}, "background"},
				{Call{Tool: "Bash", Args: object{"command": "echo slow; " + untilGo, "timeout": 1000}}, "background"},
				{shell("echo > go; " + untilDone + "cat job task"), "job\ntask"},
				{Call{Tool: "tool_browse", Args: object{"query": "load a file"}}, "mock.load("},
			}
			var calls []Call
			for _, step := range steps {
				calls = append(calls, step.call)
			}
			for i, result := range home.Run(calls...) {
				wantIn(t, result, steps[i].want)
			}
		})
	}
}
