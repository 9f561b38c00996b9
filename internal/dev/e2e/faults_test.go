package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"contextweaver/internal/base/rawjson"
	"contextweaver/internal/dev/testbed"
	"contextweaver/internal/mcp/protocol"
)

func TestABadServerAffectsOnlyItsOwnTools(t *testing.T) {
	t.Parallel()
	c := testbed.Serve(t, t.TempDir(), object{"mcpServers": object{
		"good":     testbed.Mock(t),
		"noisy":    testbed.Mock(t, "-noisy"),
		"hangs":    testbed.Mock(t, "-unknown", "hang"),
		"exits":    testbed.Mock(t, "-unknown", "exit"),
		"endless":  testbed.Mock(t, "-endless"),
		"mute":     testbed.With(testbed.Mock(t, "-mute"), "call_timeout", "1s"),
		"absent":   object{"command": "no-such-program"},
		"broken":   object{"command": "sh", "args": []string{"-c", "echo 'Error: no licence key' >&2; exit 7"}},
		"unfilled": object{"command": "sh", "env": object{"KEY": "${NO_SUCH_VARIABLE}"}},
	}})
	for _, server := range []string{"good", "noisy", "hangs", "exits", "endless"} {
		c.Execute(server+".say", object{"text": "hi"}).OK("hi")
	}
	c.Execute("absent.say", nil).Refused("UPSTREAM_UNAVAILABLE", "no-such-program", "did not run")
	c.Execute("broken.say", nil).Refused("UPSTREAM_UNAVAILABLE", "exit status 7", "no licence key")
	c.Execute("unfilled.say", nil).Refused("UPSTREAM_UNAVAILABLE", "NO_SUCH_VARIABLE")
	c.Execute("mute.say", nil).Refused("UPSTREAM_UNAVAILABLE", "still starting")
	c.Browse("repeat a message").OK("Not available now: absent: ", "broken: ", "mute: ")
	// The mock claims prompts, and has none.
	if list := c.Request(protocol.ListPrompts, object{}); string(list) != `{"prompts":[]}` {
		t.Errorf("prompts: %s", list)
	}
	if !strings.Contains(c.Log(), "no licence key") {
		t.Error("the log lacks the server's last words")
	}
}

func TestASlowLauncherIsNotTakenForAChokedServer(t *testing.T) {
	t.Parallel()
	r := newRig(t, nil, "-slow-start", "2500ms")
	r.Execute("mock.say", object{"text": "hi"}).OK("hi")
	if len(r.received(protocol.Discover)) != 1 {
		t.Error("the server was restarted before it read anything")
	}
}

func TestACrashIsReportedOnceWithoutSecretsAndHealed(t *testing.T) {
	t.Parallel()
	const secret = "s3cr3t-Passw0rd-4711"
	r := newRig(t, object{"mock": object{"env": object{"DATABASE_PASSWORD": secret}}})
	for range 3 {
		text := r.Execute("mock.crash", nil).Refused("UPSTREAM_UNAVAILABLE", "exit status 3", "lost the database", "may have run")
		r.Execute("mock.say", object{"text": "back"}).OK("back")
		text += r.Execute("mock.fail", object{"message": "bad " + secret, "data": object{"retry": 5}}).Refused("UPSTREAM_ERROR", "-32003", `{"retry":5}`)
		if strings.Contains(text+r.Log(), secret) {
			t.Fatalf("the secret got out: %s", text)
		}
	}
	r.wantRuns("crash", 3)
}

func TestAServerThatStopsReadingIsReplaced(t *testing.T) {
	t.Parallel()
	r := newRig(t, object{"mock": object{"call_timeout": "500ms"}})
	r.Execute("mock.freeze", nil).Refused("UPSTREAM_TIMEOUT", "may have run")
	r.Execute("mock.say", object{"text": strings.Repeat("x", 1<<20)}).Refused("UPSTREAM_TIMEOUT")
	testbed.Eventually(t, "the server is replaced", func() bool { return r.Execute("mock.say", object{"text": "back"}).Text() == "back" })
	r.wantRuns("freeze", 1)
}

func TestAnUnreadableAnswerFailsItsCallAlone(t *testing.T) {
	t.Parallel()
	r := newRig(t, object{"firewall": object{"max_result_bytes": 100_000}})
	r.Execute("mock.tally", nil).OK("1")
	r.load(strings.Repeat("x", 300_000)).Refused("RESULT_TOO_LARGE", "100000", "The tool ran")
	r.raw(`{"content":[],"score":NaN}`).Refused("UPSTREAM_ERROR", "not valid JSON")
	r.raw(`null`).Refused("UPSTREAM_ERROR", "not a JSON object")
	r.Execute("mock.tally", nil).OK("2")
}

func TestCallsInFlightAreBounded(t *testing.T) {
	t.Parallel()
	r := newRig(t, nil)
	r.Execute("mock.pid", nil).OK()
	for range 512 {
		r.Send(protocol.CallTool, object{"name": "tool_execute", "arguments": object{"tool_id": "mock.wait", "args": object{"steps": 1000}}})
	}
	testbed.Eventually(t, "all have arrived", func() bool { return len(r.received(protocol.CallTool)) == 513 })
	r.Execute("mock.pid", nil).Refused("RATE_LIMITED", "512")
}

func TestToolsAreRememberedForTheNextStart(t *testing.T) {
	t.Parallel()
	gate := testbed.WriteFile(t, "gate", "")
	script := fmt.Sprintf("test -e %s || exec sleep 60; exec %s", gate, testbed.Mock(t)["command"])
	config, state := object{"mcpServers": object{"mock": object{"command": "sh", "args": []string{"-c", script}}}}, t.TempDir()
	first := testbed.Serve(t, state, config)
	first.Execute("mock.pid", nil).OK()
	first.Close()
	if err := os.Remove(gate); err != nil {
		t.Fatal(err)
	}
	testbed.Serve(t, state, config).Browse("order parts").OK("mock.order(")
}

func TestNothingOutlivesTheGateway(t *testing.T) {
	t.Parallel()
	wrappers := map[string]string{"grandchild": "%s -linger; true"}
	if _, err := exec.LookPath("setsid"); err == nil && runtime.GOOS == "linux" {
		wrappers["grandchild in a session of its own"] = "setsid -w %s -linger; true"
	}
	for name, wrapper := range wrappers {
		for _, signal := range []os.Signal{nil, syscall.SIGTERM, syscall.SIGKILL} {
			t.Run(fmt.Sprint(name, " after ", signal), func(t *testing.T) {
				t.Parallel()
				args := []string{"-c", fmt.Sprintf(wrapper, testbed.Mock(t)["command"])}
				c := testbed.Serve(t, t.TempDir(), object{"mcpServers": object{"mock": object{"command": "sh", "args": args}}})
				pid, _ := strconv.Atoi(c.Execute("mock.pid", nil).OK())
				if signal == nil {
					c.Close()
				} else if err := c.Cmd.Process.Signal(signal); err != nil {
					t.Fatal(err)
				}
				testbed.Eventually(t, "the grandchild is gone", func() bool { return !testbed.Alive(pid) })
			})
		}
	}
}

func TestOneBadSchemaHidesNothing(t *testing.T) {
	t.Parallel()
	private := testbed.WriteFile(t, "private.json", `{"const": "private words"}`)
	tools := `[{"name":"bare"}, {"description":"nameless"}, 7, {"name":"odd","inputSchema":"text","annotations":[],"description":5},
		{"name":"reads","inputSchema":{"properties":{"a":{"$ref":"file://` + private + `"}}}},
		{"name":"old","inputSchema":{"type":"object","properties":{"a":{"type":"string","nullable":true,"pattern":"^(?!x)"}}}}]`
	r := newRig(t, object{"mode": "transparent"}, "-extra-tools", testbed.WriteFile(t, "tools.json", tools))
	for _, name := range []string{"bare", "odd", "reads", "old"} {
		r.Call("mock__"+name, object{"a": nil}).OK(name + " got")
	}
	r.Call("mock__old", object{"a": "x"}).Refused("ARGS_INVALID")
	for tool := range rawjson.Elements(rawjson.Get(r.Request(protocol.ListTools, object{}), "tools")) {
		if rawjson.GetString(tool, "inputSchema", "type") != "object" {
			t.Errorf("a client would refuse %s", tool)
		}
	}
}
