// Package speed measures the built binary over the wire, beside the same work with no gateway.
package speed

import (
	"encoding/json"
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
