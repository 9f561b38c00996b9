package e2e

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"contextweaver/catalogs"
	"contextweaver/internal/dev/testbed"
)

func TestPythonTimeServer(t *testing.T) {
	config := object{"mcpServers": object{"time": testbed.PythonServer(t, "time", "--local-timezone", "UTC")}}
	noon := object{"source_timezone": "UTC", "time": "12:00", "target_timezone": "Asia/Tokyo"}

	c := testbed.Serve(t, t.TempDir(), config)
	c.Execute("time.convert_time", noon).OK("T21:00:00+09:00")
	c.Browse("convert a time between timezones").OK("time.convert_time(")
	c.Call("tool_execute_readonly", object{"tool_id": "time.get_current_time", "args": object{"timezone": "Asia/Kolkata"}}).OK("+05:30")
	if text := c.Execute("time.get_current_time", object{"timezone": "Mars/Olympus"}).Text(); !strings.Contains(text, "Invalid timezone") {
		t.Errorf("the server's own error became %q", text)
	}

	transparent := testbed.Serve(t, t.TempDir(), testbed.With(config, "mode", "transparent"))
	transparent.Call("time__convert_time", noon).OK("T21:00:00+09:00")

	captured, err := testbed.Command(t, "catalog", t.TempDir(), config, "snapshot").Output()
	shipped, _ := catalogs.FS.ReadFile("time.json")
	if diff := cmp.Diff(string(shipped), string(captured)); err != nil || diff != "" {
		t.Errorf("catalogs/time.json is not what `catalog snapshot` gives: %v (-shipped +captured)\n%s", err, diff)
	}
}

func TestPythonGitServer(t *testing.T) {
	repo := t.TempDir()
	server := testbed.PythonServer(t, "git", "--repository", repo)
	if output, err := exec.Command("git", "init", repo).CombinedOutput(); err != nil {
		t.Fatalf("git init: %v\n%s", err, output)
	}
	if err := os.WriteFile(filepath.Join(repo, "mail.log"), []byte(testbed.LogWithOneFailure(2000)), 0o600); err != nil {
		t.Fatal(err)
	}
	c := testbed.Serve(t, t.TempDir(), object{"mcpServers": object{"git": server}})
	here := object{"repo_path": repo}

	c.Execute("git.git_status", here).OK("mail.log")
	c.Execute("git.git_add", testbed.With(here, "files", []string{"mail.log"})).OK()
	c.Execute("git.git_commit", testbed.With(here, "message", "Keep the log from Tromsø")).OK()
	c.Execute("git.git_log", here).OK("Keep the log from Tromsø")
	shown := c.Execute("git.git_show", testbed.With(here, "revision", "HEAD"))
	if summary := shown.OK("mail.log"); len(summary) > 4000 {
		t.Errorf("the commit's summary has %d bytes", len(summary))
	}
	c.View(shown.Handle(), "grep", "FATAL").OK(fatal)
}

func TestPythonFetchServer(t *testing.T) {
	pages := map[string]string{
		"/mail.log": testbed.LogWithOneFailure(2000),
		"/status":   "<html><body><h1>Status</h1><p>The relay is <b>down</b>.</p></body></html>",
	}
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		page, ok := pages[r.URL.Path]
		if !ok {
			w.WriteHeader(http.StatusNotFound)
		}
		_, _ = io.WriteString(w, page)
	}))
	defer site.Close()
	// If it finds Node.js, the server installs packages from npm for its first page of HTML.
	server := testbed.With(testbed.PythonServer(t, "fetch", "--allow-private-ips"), "env", object{"PATH": t.TempDir(), "NO_PROXY": "127.0.0.1"})
	c := testbed.Serve(t, t.TempDir(), object{"mcpServers": object{"fetch": server}})

	c.Execute("fetch.fetch", object{"url": site.URL + "/status"}).OK("# Status", "The relay is down")
	log := c.Execute("fetch.fetch", object{"url": site.URL + "/mail.log", "max_length": 500_000})
	if summary := log.OK(fatal); len(summary) > 4000 {
		t.Errorf("the log's summary has %d bytes", len(summary))
	}
	c.View(log.Handle(), "grep", "message 1999 ").OK("delivered message 1999")
	if text := c.Execute("fetch.fetch", object{"url": site.URL + "/gone"}).Text(); !strings.Contains(text, "404") {
		t.Errorf("the server's own error became %q", text)
	}
}
