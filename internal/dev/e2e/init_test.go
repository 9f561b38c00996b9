package e2e

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"contextweaver/internal/dev/testbed"
)

func TestInitAndUndo(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("the clients' paths are those of Linux")
	}
	home, mock := t.TempDir(), string(testbed.Marshal(t, testbed.Mock(t)))
	cursor, vscode := filepath.Join(home, ".cursor/mcp.json"), filepath.Join(home, ".config/Code/User/mcp.json")
	originals := map[string]string{
		cursor: `{"mcpServers": {"mock": ` + mock + `, "down": {"command": "no-such-program"}}}`,
		vscode: "{\r\n  \"servers\": {\r\n    // mine\r\n    \"other\": " + mock + ",\r\n    \"asks\": {\"command\": \"${input:x}\"},\r\n  },\r\n}\r\n",
	}
	for path, text := range originals {
		if os.MkdirAll(filepath.Dir(path), 0o700) != nil || os.WriteFile(path, []byte(text), 0o600) != nil {
			t.Fatal("cannot write", path)
		}
	}
	atHome := func(program string, args ...string) *exec.Cmd {
		cmd := exec.Command(program, args...)
		cmd.Env = []string{"HOME=" + home}
		return cmd
	}
	run := func(flags string, succeeds bool, parts ...string) {
		t.Helper()
		out, err := atHome(testbed.Binary(t), strings.Fields("init "+flags)...).CombinedOutput()
		t.Logf("init %s:\n%s", flags, out)
		for _, part := range parts {
			if (err == nil) != succeeds || !strings.Contains(string(out), part) {
				t.Fatalf("got error %v, want %q in the output", err, part)
			}
		}
	}
	run("", false, "pass --yes")
	run("--yes", true, "mock moves", "other moves", "asks stays", "server down is not available", "tokens before (32 tools)")
	run("--yes", true, "Nothing to move")

	var file struct {
		MCPServers map[string]struct {
			Command string
			Args    []string
		}
	}
	if data, _ := os.ReadFile(cursor); json.Unmarshal(data, &file) != nil || len(file.MCPServers) != 1 {
		t.Fatalf("want one entry in %s", data)
	}
	entry := file.MCPServers["contextweaver"]
	client := testbed.Start(t, atHome(entry.Command, entry.Args...)).Initialize(testbed.Object{})
	client.Execute("mock.say", testbed.Object{"text": "hello"}).OK("hello")
	client.Close()

	run("--undo --yes", true, "goes back")
	for path, text := range originals {
		if data, _ := os.ReadFile(path); string(data) != text {
			t.Errorf("%s is now\n%s", path, data)
		}
	}
	if err := os.WriteFile(cursor, []byte("{\n oops"), 0o600); err != nil {
		t.Fatal(err)
	}
	run("--from cursor --yes", false, cursor+":2")
}

func TestHooksForAUserWithNothingElse(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("the clients' paths are those of Linux")
	}
	home := t.TempDir()
	run := func(args string, succeeds bool, part string) {
		t.Helper()
		cmd := exec.Command(testbed.Binary(t), strings.Fields(args)...)
		cmd.Env, cmd.Dir = []string{"HOME=" + home}, home
		out, err := cmd.CombinedOutput()
		if (err == nil) != succeeds || !strings.Contains(string(out), part) {
			t.Fatalf("%s: got error %v, want %q in\n%s", args, err, part, out)
		}
	}
	run("init --hooks --from claude-code", false, "pass --yes")
	run("doctor", false, "there are no servers")
	if err := os.Mkdir(filepath.Join(home, ".claude"), 0o700); err != nil {
		t.Fatal(err)
	}
	run("init", true, "To add them: contextweaver init --hooks")
	run("init --hooks --from claude-code --yes", true, "+ PostToolUse hook")
	run("doctor", true, "installed in "+home)
	if err := os.Remove(filepath.Join(home, ".config/contextweaver/contextweaver-shell")); err != nil {
		t.Fatal(err)
	}
	run("doctor", false, "Fix: run `contextweaver init --hooks --from claude-code`")
	run("init --hooks --undo --yes", true, "settings.json is deleted")
	run("init --hooks --undo --yes", true, "Nothing to undo")
}
