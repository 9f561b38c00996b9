package supervisor_test

import (
	"bufio"
	"context"
	"errors"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"contextweaver/internal/dev/testbed"
	"contextweaver/internal/mcp/protocol"
	"contextweaver/internal/mcp/supervisor"
)

func TestJSONPassesUntouchedInEveryVersion(t *testing.T) {
	const exact = `{"z":9007199254740993,"a":1.10,"region":" Zürich"}`
	statelessJSON := flavour{name: "stateless json", opts: mcp.StreamableHTTPOptions{Stateless: true, JSONResponse: true}}
	each(t, func(t *testing.T, f *fixture) {
		for _, version := range []string{"", "2024-11-05", "2025-03-26", "2025-06-18", protocol.LastLegacy, protocol.FirstModern} {
			server := connect(t.Context(), t, supervisor.Options{URL: f.URL, ProtocolVersion: version})
			expect(t.Context(), t, server, "echo", exact, exact)
		}
	}, stateful, stateless, plainJSON, statelessJSON, olderSSE)
}

func TestProgressComesInOrderBeforeTheResult(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		var caller agent
		expect(caller.context(t), t, connect(t.Context(), t, supervisor.Options{URL: f.URL}), "steps", "{}", "content")
		caller.expect(t, protocol.Progress, "progress", "1", "2", "3")
	}, stateful, stateless, olderSSE)
}

func TestQuestionsReachOnlyTheCaller(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		var standing, caller agent
		tool, questions := "elicit", 1
		if f.opts.Stateless {
			tool, questions = "rounds", 2
		}
		expect(caller.context(t), t, connect(standing.context(t), t, supervisor.Options{URL: f.URL}), tool, "{}", "Ada")
		caller.expect(t, protocol.Elicit, "message", slices.Repeat([]string{`"Who?"`}, questions)...)
		standing.expect(t, protocol.Elicit, "message")
	}, stateful, stateless, plainJSON, olderSSE)
}

func TestCancellationReachesTheServer(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		server := connect(t.Context(), t, supervisor.Options{URL: f.URL})
		ctx, cancel := context.WithCancel(t.Context())
		ended := make(chan error)
		go func() { _, err := call(ctx, server, "hang", "{}"); ended <- err }()
		testbed.Eventually(t, "the call runs", func() bool { return f.runs.Load() == 1 })
		cancel()
		if err := <-ended; !errors.Is(err, context.Canceled) {
			t.Error(err)
		}
		testbed.Eventually(t, "the server hears", func() bool { return f.cancelled.Load() == 1 })
	}, stateful, stateless, plainJSON, olderSSE)
}

func TestChangesAndSubscriptionsSurviveARestart(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		var standing agent
		server := connect(standing.context(t), t, supervisor.Options{URL: f.URL})
		if _, err := server.Call(t.Context(), protocol.Subscribe, []byte(`{"uri":"test://r"}`)); err != nil {
			t.Fatal(err)
		}
		tools := len(server.Catalog().Tools)
		for range 2 {
			updates := len(standing.values(protocol.ResourceUpdated, "uri"))
			testbed.Eventually(t, "an update comes", func() bool {
				_ = f.sdk.Load().ResourceUpdated(t.Context(), &mcp.ResourceUpdatedNotificationParams{URI: "test://r"})
				return len(standing.values(protocol.ResourceUpdated, "uri")) > updates
			})
			addTool(f.sdk.Load(), "new", f.echo)
			testbed.Eventually(t, "the new tool is listed", func() bool { return len(server.Catalog().Tools) == tools+1 })
			f.forget()
			f.CloseClientConnections()
			testbed.Eventually(t, "the new tool is gone", func() bool { return len(server.Catalog().Tools) == tools })
		}
	}, stateful, stateless, olderSSE)
}

func TestABrokenStreamIsResumed(t *testing.T) {
	f := serve(t, flavour{opts: mcp.StreamableHTTPOptions{EventStore: mcp.NewMemoryEventStore(nil)}})
	expect(t.Context(), t, connect(t.Context(), t, supervisor.Options{URL: f.URL}), "detach", `{"n":7}`, `{"n":7}`)
	if runs := f.runs.Load(); runs != 1 {
		t.Errorf("it ran %d times", runs)
	}
}

func TestClosingEndsTheSession(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		connect(t.Context(), t, supervisor.Options{URL: f.URL, ProtocolVersion: protocol.LastLegacy}).Close()
		testbed.Eventually(t, "no session is left", func() bool { return len(slices.Collect(f.sdk.Load().Sessions())) == 0 })
	}, stateful, olderSSE)
}

func TestAnOversizedResultFailsAlone(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		server := connect(t.Context(), t, supervisor.Options{URL: f.URL, MaxResultBytes: 20 << 10})
		if _, err := call(t.Context(), server, "echo", `{"x":"`+strings.Repeat("x", 100<<10)+`"}`); !errors.Is(err, supervisor.ErrTooLarge) {
			t.Error(err)
		}
		expect(t.Context(), t, server, "echo", `{"n":1}`, `{"n":1}`)
	}, stateful, stateless, plainJSON, olderSSE)
}

// onLoopback makes a Node.js server listen on a free port of loopback, and print its address.
const onLoopback = `const { Server } = require("net"), listen = Server.prototype.listen;
Server.prototype.listen = function () {
	return listen.call(this, 0, "127.0.0.1", () => console.log("http://127.0.0.1:" + this.address().port));
};`

func serveEverything(t *testing.T, mode string) string {
	script := testbed.NodeModule(t, "@modelcontextprotocol/server-everything/dist/index.js")
	cmd := exec.Command("node", "--require", testbed.WriteFile(t, "loopback.cjs", onLoopback), script, mode)
	cmd.Env = []string{"PATH=" + os.Getenv("PATH")} // one of its tools shows its environment
	out, err := cmd.StdoutPipe()
	if err != nil {
		t.Fatal(err)
	}
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cmd.Process.Kill(); _ = cmd.Wait() })
	for lines := bufio.NewScanner(out); lines.Scan(); {
		if strings.HasPrefix(lines.Text(), "http://") {
			return lines.Text()
		}
	}
	t.Fatal("the server did not start")
	return ""
}

func TestTheEverythingServerOfNPM(t *testing.T) {
	for mode, path := range map[string]string{"streamableHttp": "/mcp", "sse": "/sse"} {
		t.Run(mode, func(t *testing.T) {
			t.Parallel()
			var caller agent
			ctx := caller.context(t)
			server := connect(ctx, t, supervisor.Options{URL: serveEverything(t, mode) + path})
			expect(ctx, t, server, "echo", `{"message":"hello"}`, "Echo: hello")
			expect(ctx, t, server, "trigger-long-running-operation", `{"duration":0.1,"steps":2}`, "completed")
			caller.expect(t, protocol.Progress, "progress", "1", "2")
			expect(ctx, t, server, "trigger-elicitation-request", `{}`, "Ada")
		})
	}
}
