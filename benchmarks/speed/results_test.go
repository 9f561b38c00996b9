package speed

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"contextweaver/internal/dev/testbed"
	"contextweaver/internal/mcp/content"
	"contextweaver/internal/mcp/protocol"
)

const largeRounds = 11

// A payload is a kind of large result, with one thing in it that a summary must keep.
type payload struct {
	name     string
	generate func(bytes int) string
	finding  string
}

var (
	rows    = payload{"rows", shipments, "lost"}
	logText = payload{"log", func(bytes int) string { return testbed.LogWithOneFailure(bytes / 71) }, "FATAL"}
)

// shipments returns a JSON array with a row to a line.
func shipments(bytes int) string {
	random := rand.New(rand.NewPCG(1, 1))
	var text strings.Builder
	for n, separator := 0, "["; text.Len() < bytes; n, separator = n+1, "," {
		state := []string{"delivered", "delivered", "in transit"}[random.IntN(3)]
		if n == bytes/200 {
			state = "lost"
		}
		fmt.Fprintf(&text, "%s\n"+`{"id":"shp-%07d","depot":"depot-%d","state":%q,"weight_kg":%.2f,"sent":"2026-%02d-%02d"}`,
			separator, n, random.IntN(40), state, 30*random.Float64(), 1+random.IntN(12), 1+random.IntN(28))
	}
	return text.String() + "\n]\n"
}

// BenchmarkResult times a large result until the agent has its text: all of it, or from contextweaver
// the summary of one that has been stored. The Go server has its reply written out already.
func BenchmarkResult(b *testing.B) {
	compare := func(b *testing.B, from source, contenders []contender) {
		var runners []*runner
		for _, c := range contenders {
			runners = append(runners, from.reading(b, c, c.name))
		}
		race(b, largeRounds, runners...)
	}
	for _, p := range []payload{rows, logText} {
		for _, mb := range []int{1, 10, 100} {
			contenders := everyone()
			if mb == 100 { // fastmcp does not answer within a minute
				contenders = []contender{direct, relay, contextweaver}
			}
			b.Run(fmt.Sprintf("go/%s/%d-MB", p.name, mb), func(b *testing.B) { compare(b, p.fromGo(b, mb), contenders) })
		}
		b.Run(fmt.Sprintf("go/%s/growth", p.name), func(b *testing.B) {
			race(b, largeRounds, p.fromGo(b, 10).reading(b, contextweaver, "10 MB"), p.fromGo(b, 100).reading(b, contextweaver, "100 MB"))
		})
	}
	b.Run("npm/rows/10-MB", func(b *testing.B) {
		file := testbed.WriteFile(b, rows.name, rows.generate(10e6))
		compare(b, source{testbed.RealServer(b, "filesystem", filepath.Dir(file)), "read_text_file", file, rows.finding}, everyone())
	})
}

// A source is a server whose tool returns a payload, given the path of a file.
type source struct {
	server              testbed.Object
	tool, file, finding string
}

func (p payload) fromGo(b *testing.B, mb int) source {
	return source{testbed.Mock(b), "raw", testbed.WriteFile(b, p.name, string(content.Text(p.generate(mb*1e6)))), p.finding}
}

func (s source) reading(b *testing.B, c contender, name string) *runner {
	client := c.open(b, testbed.Object{"s": s.server})
	return &runner{name: name, memoryMB: c.peakMB(b, client.Cmd.Process.Pid), work: func() time.Duration {
		// Under the same arguments, the gateway would find the result stored already.
		path := fmt.Sprint(s.file, rand.Uint64())
		if err := os.Link(s.file, path); err != nil {
			b.Fatal(err)
		}
		started := time.Now()
		reply := testbed.NewReply(b, client.Request(protocol.CallTool, c.params(s.tool, fmt.Sprintf(`{"path":%q}`, path))))
		text := content.Split(reply.JSON).Payload
		took := time.Since(started)
		lacksHandle := c.name == contextweaver.name && reply.Handle() == ""
		if !bytes.Contains(text, []byte(s.finding)) || lacksHandle {
			b.Fatalf("%s lost the answer: %.500s", c.name, text)
		}
		return took
	}}
}

// BenchmarkView compares each view of a stored result with the same view of a 1 MB one.
func BenchmarkView(b *testing.B) {
	client := contextweaver.open(b, testbed.Object{"s": testbed.Mock(b)})
	sizes, handles := []int{1, 10, 100}, map[int]string{}
	for _, mb := range sizes {
		handles[mb] = client.Execute("s.load", testbed.Object{"path": testbed.WriteFile(b, "rows", shipments(mb*1e6))}).Handle()
	}
	for _, view := range []struct{ selector, value string }{
		{"lines", ""}, {"grep", `"lost"`}, {"search", "which shipment was lost"}, {"jq", `.[] | select(.state == "lost")`},
	} {
		b.Run(view.selector, func(b *testing.B) {
			var runners []*runner
			for _, mb := range sizes {
				args := testbed.Object{"handle": handles[mb], view.selector: view.value}
				if view.selector == "lines" {
					lost := mb * 1e6 / 200
					args["lines"] = fmt.Sprintf("%d-%d", lost, lost+5)
				}
				params := testbed.Marshal(b, testbed.Object{"name": "tool_view", "arguments": args})
				runners = append(runners, &runner{name: fmt.Sprint(mb, " MB"), work: timed(func() {
					testbed.NewReply(b, client.Request(protocol.CallTool, params)).OK(rows.finding)
				})})
			}
			race(b, largeRounds, runners...)
		})
	}
}
