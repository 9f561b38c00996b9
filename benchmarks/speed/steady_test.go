package speed

import (
	"fmt"
	"os"
	"sync"
	"testing"
	"time"

	"contextweaver/internal/dev/testbed"
	"contextweaver/internal/mcp/protocol"
)

// BenchmarkSteady sends results of 1 MB without a pause, while another window on the same store makes small
// calls that must be put on record first. It shows the calls that wait for the store's upkeep.
func BenchmarkSteady(b *testing.B) {
	const results = 1000
	for name, quota := range map[string]int{"roomy": 10e9, "evicting": 250e6} {
		b.Run(name, func(b *testing.B) {
			stateDir, from := b.TempDir(), rows.fromGo(b, 1)
			config := testbed.Object{"mcpServers": testbed.Object{"s": from.server}, "store": testbed.Object{"max_bytes": quota}}
			owner := testbed.Serve(b, stateDir, config)
			owner.Execute("s.order", goWrite.args).OK()
			write := goWrite.calling(b, contextweaver, testbed.Serve(b, stateDir, config))
			var large, small []time.Duration
			var window sync.WaitGroup
			done := make(chan struct{})
			window.Go(func() {
				for ticks := time.Tick(2 * time.Millisecond); ; {
					select {
					case <-ticks:
						small = append(small, write())
					case <-done:
						return
					}
				}
			})
			for b.Loop() {
				for n := range results {
					path := fmt.Sprint(from.file, n)
					if err := os.Link(from.file, path); err != nil {
						b.Fatal(err)
					}
					params := contextweaver.params(from.tool, fmt.Sprintf(`{"path":%q}`, path))
					large = append(large, timed(func() { testbed.NewReply(b, owner.Request(protocol.CallTool, params)).Handle() })())
				}
			}
			close(done)
			window.Wait()
			fmt.Printf("\n%s, with a peak of %.0f MB\n", b.Name(), testbed.MemoryMB(b, owner.Cmd.Process.Pid, "VmHWM"))
			printTail("1 MB", large)
			printTail("small write", small)
			b.ReportMetric(0, "ns/op")
		})
	}
}

func printTail(name string, times []time.Duration) {
	at := func(share float64) string { return short(quantile(times, share)) }
	fmt.Printf("  %-12s %6d calls  median %8s  p99 %8s  p99.9 %8s  most %8s\n", name, len(times), at(0.5), at(0.99), at(0.999), at(1))
}
