package speed

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"contextweaver/internal/dev/testbed"
	"contextweaver/internal/mcp/protocol"
)

// BenchmarkMemory sends costly requests all at once to a new gateway, and reports the memory that they take.
func BenchmarkMemory(b *testing.B) {
	for _, view := range []struct {
		of              payload
		mb, requests    int
		selector, value string
	}{
		{logText, 30, 30, "search", "expired certificate"},
		{logText, 2, 300, "search", "expired certificate"},
		{logText, 30, 30, "grep", "FATAL"},
		{rows, 30, 30, "jq", `.[] | select(.state == "lost")`},
		{rows, 30, 30, "sql", "select * from t where state = 'lost'"},
		{payload{"manual", manual, "Turn it off"}, 30, 30, "part", "Troubleshooting"},
	} {
		b.Run(fmt.Sprintf("%s/%dx%d-MB", view.selector, view.requests, view.mb), func(b *testing.B) {
			client := contextweaver.open(b, testbed.Object{"s": testbed.Mock(b)})
			file := testbed.WriteFile(b, view.of.name, view.of.generate(view.mb*1e6))
			args := testbed.Object{"handle": client.Execute("s.load", testbed.Object{"path": file}).Handle(), view.selector: view.value}
			var calls []json.RawMessage
			for range view.requests {
				calls = append(calls, testbed.Marshal(b, testbed.Object{"name": "tool_view", "arguments": args}))
			}
			atOnce(b, client, calls, view.of.finding)
		})
	}
	b.Run("yaml/10x2-MB", func(b *testing.B) {
		client := contextweaver.open(b, testbed.Object{"s": testbed.Mock(b)})
		var calls []json.RawMessage
		for range 10 {
			file := testbed.WriteFile(b, "pods", pods(2e6))
			calls = append(calls, contextweaver.params("load", fmt.Sprintf(`{"path":%q}`, file)))
		}
		atOnce(b, client, calls, "CrashLoopBackOff")
	})
}

// manual returns Markdown with many sections.
func manual(size int) string {
	var text strings.Builder
	text.WriteString("# Manual\n\n## Troubleshooting\n\nTurn it off and on again.\n")
	for n := 0; text.Len() < size; n++ {
		fmt.Fprintf(&text, "\n## Step %d\n\n%s\n", n, strings.Repeat("Check the valve, and write down the pressure that it shows. ", 20))
	}
	return text.String()
}

// pods returns a YAML list in which one item has failed.
func pods(size int) string {
	var text strings.Builder
	for n := 0; text.Len() < size; n++ {
		status := "Running"
		if n == 1000 {
			status = "CrashLoopBackOff"
		}
		fmt.Fprintf(&text, "- name: web-%d\n  status: %s\n  labels:\n    zone: z%d\n  ports:\n    - 80\n    - 443\n", n, status, n%5)
	}
	return text.String()
}

// atOnce makes all calls before it reads a reply, each of which must hold the finding.
func atOnce(b *testing.B, client *testbed.Client, calls []json.RawMessage, finding string) {
	pid := client.Cmd.Process.Pid
	peakOfAll := watchMemory(pid)
	defer peakOfAll()
	for b.Loop() {
		var ids []json.RawMessage
		for _, params := range calls {
			ids = append(ids, client.Send(protocol.CallTool, params))
		}
		for _, id := range ids {
			testbed.NewReply(b, client.Await(id).Result).OK(finding)
		}
	}
	own := testbed.MemoryMB(b, pid, "VmHWM")
	b.ReportMetric(own, "gateway-MB")
	b.ReportMetric(max(own, peakOfAll()), "with-children-MB")
}

// watchMemory samples the resident memory of a gateway and its sandboxes together, until peakMB is called.
func watchMemory(pid int) (peakMB func() float64) {
	stop, peak := make(chan struct{}), make(chan float64)
	go func() {
		most := 0.0
		for tick := time.Tick(10 * time.Millisecond); ; {
			select {
			case <-tick:
				most = max(most, residentMB(strconv.Itoa(pid))+sandboxesMB(pid))
			case <-stop:
				peak <- most
				return
			}
		}
	}()
	return sync.OnceValue(func() float64 {
		close(stop)
		return <-peak
	})
}

// sandboxesMB leaves out the gateway's other children, which are its servers.
// A process may end at any moment, so what cannot be read counts as nothing.
func sandboxesMB(pid int) (sum float64) {
	lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", pid))
	for _, list := range lists {
		children, _ := os.ReadFile(list)
		for child := range strings.FieldsSeq(string(children)) {
			command, _ := os.ReadFile("/proc/" + child + "/cmdline")
			if bytes.HasPrefix(command, []byte("contextweaver-")) {
				sum += residentMB(child)
			}
		}
	}
	return sum
}

func residentMB(pid string) float64 {
	statm, _ := os.ReadFile("/proc/" + pid + "/statm")
	var mapped, resident int
	_, _ = fmt.Sscan(string(statm), &mapped, &resident)
	return float64(resident*os.Getpagesize()) / (1 << 20)
}
