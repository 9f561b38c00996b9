package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"contextweaver/internal/base/rawjson"
	"contextweaver/internal/dev/testbed"
)

const fatal = "certificate for mail relay has expired"

func TestRealServersBehindTheGateway(t *testing.T) {
	log := testbed.LogWithOneFailure(6000)
	path := testbed.WriteFile(t, "mail.log", log)
	memory := testbed.With(testbed.RealServer(t, "memory"), "env", object{"MEMORY_FILE_PATH": filepath.Join(t.TempDir(), "graph.jsonl")})
	c := testbed.Serve(t, t.TempDir(), object{"mcpServers": object{
		"filesystem": testbed.RealServer(t, "filesystem", filepath.Dir(path)),
		"everything": testbed.RealServer(t, "everything"),
		"memory":     memory,
	}})

	reply := c.Execute("filesystem.read_text_file", object{"path": path})
	if summary := reply.OK("FATAL", fatal); len(log) < 300_000 || len(summary) > 3500 || len(reply.JSON) > 4000 {
		t.Errorf("%d bytes became %d", len(log), len(reply.JSON))
	}
	if got, want := c.View(reply.Handle(), "lines", "3001").OK(), strings.SplitAfter(log, "\n")[3000]; got != want {
		t.Errorf("line 3001 is %q, want %q", got, want)
	}
	c.View(reply.Handle(), "grep", "FATAL").OK("3001", fatal)
	if rest := c.View(reply.Handle(), "offset", len(log)-10).OK(); rest != log[len(log)-10:] {
		t.Errorf("the stored bytes end in %q", rest)
	}

	c.Execute("everything.get-sum", object{"a": "40", "b": 2}).OK("42")
	c.Execute("memory.create_entities", object{"entities": []object{{"name": "relay", "entityType": "host", "observations": []string{"expired"}}}}).OK()
	c.Call("tool_execute_readonly", object{"tool_id": "memory.read_graph"}).OK("relay")
	c.Browse("read a text file").OK("filesystem.read_text_file(")
}

func TestWhatIsNotTextSurvivesTheFirewall(t *testing.T) {
	r := newRig(t, nil)
	image := object{"type": "image", "mimeType": "image/png", "data": strings.Repeat("QUJD", 5000)}
	if reply := r.raw(object{"content": []object{image}}); strings.Contains(string(reply.JSON), "artifact:") {
		t.Errorf("an image was summarized")
	}
	reply := r.raw(object{
		"isError": true, "_meta": object{"trace": "t1"}, "structuredContent": object{"code": "E_MAIL"},
		"content": []object{{"type": "text", "text": testbed.LogWithOneFailure(500)}, image},
	})
	blocks := reply.Blocks()
	if len(blocks) != 2 || string(blocks[1]) != string(testbed.Marshal(t, image)) || rawjson.Get(reply.JSON, "structuredContent") != nil ||
		string(rawjson.Get(reply.JSON, "isError")) != "true" || rawjson.GetString(reply.JSON, "_meta", "trace") != "t1" {
		t.Errorf("got %.1500s", reply.JSON)
	}
	r.View(reply.Handle(), "grep", "E_MAIL").OK(`{"code":"E_MAIL"}`)
}

func TestTheWholeResultCanBeAskedFor(t *testing.T) {
	log := testbed.LogWithOneFailure(300)
	path := testbed.WriteFile(t, "log", log)
	r := newRig(t, nil)
	call := object{"tool_id": "mock.load", "args": object{"path": path}}
	if r.Call("tool_execute", testbed.With(call, "max_tokens", 20000)).OK() != log {
		t.Error("max_tokens did not get the whole")
	}
	r.Call("tool_execute", testbed.With(call, "max_tokens", 2000)).OK("artifact:", fatal)
	if newRig(t, object{"firewall": object{"exempt": []string{"mock.lo*"}}}).load(log).OK() != log {
		t.Error("an exempt tool was summarized")
	}
}

func TestWindowsShareAStoreAndOutliveItsOwner(t *testing.T) {
	owner := newRig(t, nil)
	handle := owner.load(testbed.LogWithOneFailure(1000)).Handle()
	other := testbed.Serve(t, owner.state, owner.config)
	other.View(handle, "lines", "501").OK(fatal)
	if err := owner.Cmd.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	other.View(handle, "lines", "501").OK(fatal)
	other.View("artifact:0123456789abcdef", "lines", "1").Refused("ARTIFACT_NOT_FOUND")
	other.View(handle, "lines", "9-2").Refused("VIEW_FAILED")
}

func TestWithNoStoreTheSummaryStillComes(t *testing.T) {
	r := prepareRig(t, nil)
	r.state = filepath.Join(r.state, "a-file")
	if err := os.WriteFile(r.state, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	r.Client = testbed.Serve(t, r.state, r.config)
	if text := r.load(testbed.LogWithOneFailure(1000)).OK(fatal, "STORE_UNAVAILABLE"); strings.Contains(text, "artifact:") {
		t.Errorf("a handle to nothing: %s", text)
	}
}
