// Package speed measures the built binary over the wire, beside the same work with no gateway.
package speed

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"slices"
	"testing"
	"time"

	"contextweaver/internal/testbed"
	"contextweaver/internal/wire"
)

func TestMain(m *testing.M) { testbed.Main(m) }

// BenchmarkSmallCall takes turns between a direct call and the same call through the gateway.
func BenchmarkSmallCall(b *testing.B) {
	b.Run("go-server", func(b *testing.B) { smallCall(b, testbed.Mock(b), "say", `{"text":"hi"}`) })
	b.Run("node-server", func(b *testing.B) { smallCall(b, testbed.RealServer(b, "everything"), "echo", `{"message":"hi"}`) })
}

// BenchmarkPolicies takes turns between a gateway with no policies and one with 100, each with a condition.
func BenchmarkPolicies(b *testing.B) {
	for _, covering := range []int{5, 100} {
		b.Run(fmt.Sprint(covering, "-cover-the-tool"), func(b *testing.B) {
			policies := make([]testbed.Object, 100)
			for n := range policies {
				tool := "s.say"
				if n >= covering {
					tool = fmt.Sprintf("server%d.*", n)
				}
				policies[n] = testbed.Object{"name": fmt.Sprint("rule ", n), "tools": []string{tool}, "when": fmt.Sprintf(`args.text == "word %d"`, n), "decision": "block"}
			}
			config := testbed.Object{"mcpServers": testbed.Object{"s": testbed.Mock(b)}}
			free, governed := testbed.Serve(b, b.TempDir(), config), testbed.Serve(b, b.TempDir(), testbed.With(config, "policies", policies))
			free.Execute("s.say", `{"text":"hi"}`).OK()
			governed.Execute("s.say", `{"text":"word 3"}`).Refused("POLICY_DENIED")
			call := json.RawMessage(`{"name":"tool_execute","arguments":{"tool_id":"s.say","args":{"text":"hi"}}}`)
			var freeTimes, governedTimes []time.Duration
			for b.Loop() {
				freeTimes, governedTimes = timeCalls(freeTimes, free, call), timeCalls(governedTimes, governed, call)
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(100*(median(governedTimes)/median(freeTimes)-1), "%-more")
		})
	}
}

func smallCall(b *testing.B, server testbed.Object, tool, args string) {
	direct := testbed.Start(b, exec.Command(server["command"].(string), server["args"].([]string)...)).Initialize(testbed.Object{})
	gateway := testbed.Serve(b, b.TempDir(), testbed.Object{"mcpServers": testbed.Object{"s": server}})
	gateway.Execute("s."+tool, args).OK("hi")
	straight := json.RawMessage(`{"name":"` + tool + `","arguments":` + args + `}`)
	through := json.RawMessage(`{"name":"tool_execute","arguments":{"tool_id":"s.` + tool + `","args":` + args + `}}`)

	var directTimes, gatewayTimes []time.Duration
	for b.Loop() {
		directTimes = timeCalls(directTimes, direct, straight)
		gatewayTimes = timeCalls(gatewayTimes, gateway, through)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(median(directTimes), "direct-µs")
	b.ReportMetric(median(gatewayTimes), "gateway-µs")
	b.ReportMetric(median(gatewayTimes)/median(directTimes), "×direct")
}

func timeCalls(times []time.Duration, client *testbed.Client, params json.RawMessage) []time.Duration {
	for range 20 {
		started := time.Now()
		client.Request(wire.CallTool, params)
		times = append(times, time.Since(started))
	}
	return times
}

func median(times []time.Duration) float64 {
	slices.Sort(times)
	return float64(times[len(times)/2]) / float64(time.Microsecond)
}
