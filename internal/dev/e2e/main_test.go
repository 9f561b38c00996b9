package e2e

import (
	"bytes"
	"maps"
	"os"
	"path/filepath"
	"testing"

	"contextweaver/internal/base/rawjson"
	"contextweaver/internal/dev/testbed"
	"contextweaver/internal/mcp/protocol"
)

func TestMain(m *testing.M) { testbed.Main(m) }

type object = testbed.Object

// A rig is a gateway in front of the mock server, whose received messages can be read.
type rig struct {
	*testbed.Client
	t       *testing.T
	state   string
	config  object
	journal string
}

// newRig starts a gateway with those settings. Under "mock" they may add to the mock server's entry.
func newRig(t *testing.T, settings object, mockFlags ...string) *rig {
	t.Helper()
	r := prepareRig(t, settings, mockFlags...)
	r.Client = testbed.Serve(t, r.state, r.config)
	return r
}

func prepareRig(t *testing.T, settings object, mockFlags ...string) *rig {
	t.Helper()
	r := &rig{t: t, state: t.TempDir(), journal: filepath.Join(t.TempDir(), "journal")}
	mock := testbed.Mock(t, append([]string{"-journal", r.journal}, mockFlags...)...)
	r.config = object{"mcpServers": object{"mock": mock}}
	for key, value := range settings {
		if key == "mock" {
			maps.Copy(mock, value.(object))
		} else {
			r.config[key] = value
		}
	}
	return r
}

// received returns the messages with that method that reached the mock server.
func (r *rig) received(method string) []protocol.Message {
	journal, _ := os.ReadFile(r.journal)
	var messages []protocol.Message
	for line := range bytes.Lines(journal) {
		if m, _ := protocol.Parse(line); m.Method == method {
			messages = append(messages, m)
		}
	}
	return messages
}

// wantRuns checks how often a tool of the mock server ran.
func (r *rig) wantRuns(tool string, want int) {
	r.t.Helper()
	runs := 0
	for _, m := range r.received(protocol.CallTool) {
		if rawjson.GetString(m.Params, "name") == tool {
			runs++
		}
	}
	if runs != want {
		r.t.Errorf("%s ran %d times, want %d", tool, runs, want)
	}
}

// load has the mock server return content.
func (r *rig) load(content string) testbed.Reply {
	r.t.Helper()
	return r.Execute("mock.load", object{"path": testbed.WriteFile(r.t, "payload", content)})
}

// raw has the mock server return exactly that result.
func (r *rig) raw(result any) testbed.Reply {
	r.t.Helper()
	text, ok := result.(string)
	if !ok {
		text = string(testbed.Marshal(r.t, result))
	}
	return r.Execute("mock.raw", object{"result": text})
}
