package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"contextweaver/internal/dev/testbed"
)

// sandboxFolders returns a folder that holds docs/plan, docs/drafts and a diary. It skips the test without Landlock.
func sandboxFolders(t *testing.T) string {
	abi, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION)
	if errno != 0 || abi < 4 {
		testbed.Missing(t, "this needs Landlock, of Linux 6.7 or later")
	}
	root := filepath.Dir(testbed.WriteFile(t, "diary", "dear diary"))
	if err := os.MkdirAll(root+"/docs/drafts", 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(root+"/docs/plan", []byte("the plan"), 0o600); err != nil {
		t.Fatal(err)
	}
	return root
}

func wantDenied(t *testing.T, reply testbed.Reply) {
	t.Helper()
	if text := reply.Text(); !strings.Contains(text, "sandbox.read") || strings.Contains(text, "dear diary") {
		t.Errorf("want a denial that names the sandbox, got %q", text)
	}
}

func isGone(path string) bool {
	_, err := os.Stat(path)
	return os.IsNotExist(err)
}

func TestSandboxConfinesTheFilesystemServerUnderNpx(t *testing.T) {
	root := sandboxFolders(t)
	modules, _ := filepath.EvalSymlinks(testbed.NodeModule(t, "."))
	// To create a file, the server lists the nearest of its own folders.
	args := []string{"--no", "mcp-server-filesystem", root, root + "/docs"}
	c := testbed.Serve(t, t.TempDir(), object{"mcpServers": object{"files": object{
		"command": "npx", "args": args, "cwd": filepath.Dir(modules),
		"sandbox": object{
			"read": []string{filepath.Dir(modules), root + "/docs"}, "write": []string{root + "/docs/drafts"}, "network": false,
		},
	}}})
	c.Execute("files.read_text_file", object{"path": root + "/docs/plan"}).OK("the plan")
	c.Execute("files.write_file", object{"path": root + "/docs/drafts/a", "content": "x"}).OK()
	c.Execute("files.move_file", object{"source": root + "/docs/drafts/a", "destination": root + "/docs/drafts/b"}).OK()
	wantDenied(t, c.Execute("files.read_text_file", object{"path": root + "/diary"}))
	wantDenied(t, c.Execute("files.list_directory", object{"path": root}))
	wantDenied(t, c.Execute("files.write_file", object{"path": root + "/docs/new", "content": "x"}))
	if !isGone(root + "/docs/new") {
		t.Error("it wrote to a folder that it may only read")
	}
}

func TestSandboxConfinesThePythonGitServer(t *testing.T) {
	root := sandboxFolders(t)
	open, closed := root+"/docs", t.TempDir()
	for _, repo := range []string{open, closed} {
		if output, err := exec.Command("git", "init", repo).CombinedOutput(); err != nil {
			t.Fatalf("git init: %v\n%s", err, output)
		}
	}
	server := testbed.With(testbed.PythonServer(t, "git"), "sandbox", object{"write": []string{open}, "network": false})
	c := testbed.Serve(t, t.TempDir(), object{"mcpServers": object{"git": server}})
	c.Execute("git.git_add", object{"repo_path": open, "files": []string{"plan"}}).OK()
	c.Execute("git.git_commit", object{"repo_path": open, "message": "Keep the plan"}).OK()
	c.Execute("git.git_log", object{"repo_path": open}).OK("Keep the plan")
	if reply := c.Execute("git.git_status", object{"repo_path": closed}); !strings.Contains(string(reply.JSON), `"isError":true`) {
		t.Errorf("it read a repository outside its sandbox: %s", reply.JSON)
	}
}

func TestSandboxFollowsAReloadAndLeavesNothingBehind(t *testing.T) {
	root := sandboxFolders(t)
	reading := func(path string) object {
		return object{"mcpServers": object{"mock": testbed.With(testbed.Mock(t), "sandbox", object{"read": []string{path}})}}
	}
	file := testbed.WriteFile(t, "config.json", reading(root))
	cmd := exec.Command(testbed.Binary(t), "serve", "--config", file, "--state-dir", t.TempDir())
	c := testbed.Start(t, cmd).Initialize(object{})
	c.Execute("mock.load", object{"path": root + "/diary"}).OK("dear diary")
	wantDenied(t, c.Execute("mock.load", object{"path": file}))
	first := c.Execute("mock.env", object{"name": "TMPDIR"}).OK()
	c.Execute("mock.save", object{"path": first + "/scratch", "content": "x"}).OK()

	if err := os.WriteFile(file, testbed.Marshal(t, reading(root+"/docs")), 0o600); err != nil {
		t.Fatal(err)
	}
	if err := cmd.Process.Signal(syscall.SIGHUP); err != nil {
		t.Fatal(err)
	}
	testbed.Eventually(t, "the old server's temporary folder is gone", func() bool { return isGone(first) })
	wantDenied(t, c.Execute("mock.load", object{"path": root + "/diary"}))
	second := c.Execute("mock.env", object{"name": "TMPDIR"}).OK()
	c.Close()
	if !isGone(second) {
		t.Errorf("%s was left behind", second)
	}
}

func TestDoctorExplainsSandboxes(t *testing.T) {
	root := sandboxFolders(t)
	mock := testbed.Mock(t)
	output, _ := testbed.Command(t, "doctor", t.TempDir(), object{"mcpServers": object{
		"good":    testbed.With(mock, "sandbox", object{"network": false}),
		"foreign": testbed.With(mock, "sandbox", true),
		"absent":  testbed.With(mock, "sandbox", object{"write": []string{root + "/absent"}}),
		"starved": object{"command": "sh", "args": []string{root + "/diary"}, "sandbox": object{}},
	}}).CombinedOutput()
	for _, want := range []string{
		"confined (read: none; write: none; network: off)", "not confined", "sandbox.write lists", "runs in a sandbox",
	} {
		if !strings.Contains(string(output), want) {
			t.Errorf("doctor does not say %q:\n%s", want, output)
		}
	}
}
