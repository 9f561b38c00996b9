package speed

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"contextweaver/internal/dev/testbed"
	"contextweaver/internal/mcp/protocol"
)

const smallRounds = 40

// An echo is a server with a tool that repeats a word.
type echo struct {
	name       string
	server     func(testing.TB) testbed.Object
	tool, args string
}

// The Go server does next to nothing, so its ratios are the harshest. The one from npm is what users run.
var (
	goEcho = echo{"go", mock, "say", `{"text":"hello"}`}
	// A tool that is not read-only has the decision on it committed before it runs.
	goWrite = echo{"go-write", mock, "order", `{"part":"hello","quantity":1}`}
	npmEcho = echo{"npm", func(tb testing.TB) testbed.Object { return testbed.RealServer(tb, "everything") }, "echo", `{"message":"hello"}`}
)

func mock(tb testing.TB) testbed.Object { return testbed.Mock(tb) }

type requester interface {
	Request(method string, params any) json.RawMessage
}

// calling returns the work of one small call.
func (e echo) calling(b *testing.B, c contender, client requester) func() time.Duration {
	params := c.params(e.tool, e.args)
	return timed(func() { checkEcho(b, client.Request(protocol.CallTool, params)) })
}

func checkEcho(b *testing.B, result json.RawMessage) {
	if !bytes.Contains(result, []byte("hello")) || bytes.Contains(result, []byte(`"isError":true`)) {
		b.Fatalf("not an echo: %s", result)
	}
}

func BenchmarkSmallCall(b *testing.B) {
	for _, e := range []echo{goEcho, goWrite, npmEcho} {
		b.Run("stdio/"+e.name, func(b *testing.B) {
			var runners []*runner
			for _, c := range everyone() {
				client := c.open(b, testbed.Object{"s": e.server(b)})
				runners = append(runners, &runner{name: c.name, work: e.calling(b, c, client), memoryMB: c.peakMB(b, client.Cmd.Process.Pid)})
			}
			race(b, smallRounds, runners...)
		})
	}
	// Both hops are HTTP.
	b.Run("http/go", func(b *testing.B) {
		server := testbed.StartHTTP(b, direct.command(b, "", testbed.Object{"s": testbed.Mock(b, "-http")}))
		runners := []*runner{{name: direct.name, work: goEcho.calling(b, direct, server.Client(b, "").Initialize(testbed.Object{}))}}
		for _, c := range everyone()[1:] {
			between := testbed.StartHTTP(b, c.command(b, b.TempDir(), testbed.Object{"s": testbed.Object{"url": server.URL}}))
			client := between.Client(b, "").Initialize(testbed.Object{})
			runners = append(runners, &runner{name: c.name, work: goEcho.calling(b, c, client), memoryMB: c.peakMB(b, between.PID())})
		}
		race(b, smallRounds, runners...)
	})
}

// BenchmarkInFlight times 320 calls, of which 32 are always under way.
func BenchmarkInFlight(b *testing.B) {
	const calls, inFlight = 320, 32
	for _, e := range []echo{goEcho, goWrite, npmEcho} {
		b.Run(e.name, func(b *testing.B) {
			var runners []*runner
			for _, c := range everyone() {
				client, params := c.open(b, testbed.Object{"s": e.server(b)}), c.params(e.tool, e.args)
				defer func() {
					if log := client.Log(); strings.Contains(log, "level=WARN") {
						b.Errorf("speed was bought with something, such as events: %s", log)
					}
				}()
				runners = append(runners, &runner{name: c.name, memoryMB: c.peakMB(b, client.Cmd.Process.Pid), work: timed(func() {
					var ids []json.RawMessage
					for answered := range calls {
						for len(ids) < min(answered+inFlight, calls) {
							ids = append(ids, client.Send(protocol.CallTool, params))
						}
						checkEcho(b, client.Await(ids[answered]).Result)
					}
				})})
			}
			race(b, smallRounds, runners...)
		})
	}
}

// BenchmarkPolicies compares a gateway with no policies and ones with 100, each with a condition.
func BenchmarkPolicies(b *testing.B) {
	config := testbed.Object{"mcpServers": testbed.Object{"s": testbed.Mock(b)}}
	runners := []*runner{{name: "no policies", work: goEcho.calling(b, contextweaver, testbed.Serve(b, b.TempDir(), config))}}
	for _, covering := range []int{5, 100} {
		policies := make([]testbed.Object, 100)
		for n := range policies {
			tool := "s.say"
			if n >= covering {
				tool = fmt.Sprintf("server%d.*", n)
			}
			policies[n] = testbed.Object{"name": fmt.Sprint("rule ", n), "tools": []string{tool}, "when": fmt.Sprintf(`args.text == "word %d"`, n), "decision": "block"}
		}
		governed := testbed.Serve(b, b.TempDir(), testbed.With(config, "policies", policies))
		governed.Execute("s.say", `{"text":"word 3"}`).Refused("POLICY_DENIED")
		runners = append(runners, &runner{name: fmt.Sprint(covering, " cover it"), work: goEcho.calling(b, contextweaver, governed)})
	}
	race(b, smallRounds, runners...)
}
