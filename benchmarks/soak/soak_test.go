// Package soak makes many calls through the gateway while its servers, and the process
// that owns its store, are killed at random. Run it with `make benchmark-soak`.
package soak

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"time"

	"contextweaver/gateway"
	"contextweaver/internal/base/rawjson"
	"contextweaver/internal/dev/testbed"
	"contextweaver/internal/mcp/content"
	"contextweaver/internal/mcp/protocol"
)

func TestMain(m *testing.M) { testbed.Main(m) }

const (
	calls    = 1_000_000
	inFlight = 20
	// One call in largeEvery has a result to store. Of the rounds of calls, one in
	// killEvery sees an upstream killed.
	largeEvery = 50
	killEvery  = 200
	// A gateway takes the store over for good when its owner is killed. So several
	// short lives, each with a new owner, come before the long one that is measured.
	shortLives = 10
	shortLife  = 1000
	// The first measurement is taken after this many calls, early in the long life.
	warmedUp = calls / 10
)

var password = fmt.Sprintf("q%x", rand.Uint64()|1<<63)

type object = testbed.Object

type soak struct {
	b       *testing.B
	random  *rand.Rand
	state   string
	journal string

	// These do not grow, since they share the heap that is measured.
	handles               []string // of each large call
	succeeded             []bool
	failed, kills         int
	goroutines, heapBytes []int // early in the long life, and at its end
}

// BenchmarkSoak fails unless each call gets exactly one reply, none runs twice,
// every handle opens with its secret masked, the audit trail verifies, and memory and goroutines stay flat. The gateway runs in
// this process, behind pipes, so that its goroutines can be counted.
func BenchmarkSoak(b *testing.B) {
	for b.Loop() {
		s := &soak{
			b: b, random: rand.New(rand.NewPCG(1, 1)), state: b.TempDir(), journal: filepath.Join(b.TempDir(), "journal"),
			handles: make([]string, calls/largeEvery), succeeded: make([]bool, calls),
		}
		for life := range shortLives {
			s.live(life*shortLife, (life+1)*shortLife)
		}
		s.live(shortLives*shortLife, calls)
		s.checkRuns()
		const first, last = 0, 1
		early, late := float64(s.heapBytes[first])/1e6, float64(s.heapBytes[last])/1e6
		if s.goroutines[last] > s.goroutines[first]+10 || late > 1.25*early+5 {
			b.Errorf("not flat: goroutines %v, heap bytes %v", s.goroutines, s.heapBytes)
		}
		for unit, value := range map[string]float64{
			"failed-calls": float64(s.failed), "kills": float64(s.kills), "handles": float64(s.checkHandles()), "events": float64(s.checkTrail()),
			"goroutines-early": float64(s.goroutines[first]), "goroutines-late": float64(s.goroutines[last]), "heap-MB-early": early, "heap-MB-late": late,
		} {
			b.ReportMetric(value, unit)
		}
	}
}

// live makes the calls numbered from first up to last.
func (s *soak) live(first, last int) {
	owner := testbed.Serve(s.b, s.state, object{})
	defer owner.Close()
	owner.View("artifact:none", "lines", "1").Refused("ARTIFACT_NOT_FOUND") // now it has the store

	mock := testbed.Mock(s.b, "-journal", s.journal)
	config := testbed.Marshal(s.b, object{
		"mcpServers": object{"s0": mock, "s1": mock},
		"builtins":   []string{"context", "episodes"},
		"guard":      object{"secrets": "mask", "changed_tools": "hold", "labels": object{"private": []string{"s0.*"}, "outbound": []string{"s1.*"}}},
		"policies":   []object{{"name": "No leaks", "when": `"outbound" in tool.labels && "private" in seen && "untrusted" in args`, "decision": "block"}},
	})
	g, err := gateway.Open(s.b.Context(), gateway.Options{Config: string(config), StateDir: s.state})
	if err != nil {
		s.b.Fatal(err)
	}
	defer g.Close()
	client := testbed.Connect(s.b, g.Serve).Initialize(object{})
	defer client.Close()

	ownerDies := first + inFlight*s.random.IntN(shortLife/inFlight)
	for n := first; n < last; n += inFlight {
		var victim *os.Process
		if n == ownerDies {
			victim = owner.Cmd.Process
		} else if s.random.IntN(killEvery) == 0 {
			victim = s.anUpstream(client)
		}
		s.round(client, n, victim)
		done := n + inFlight
		if done == warmedUp || done == calls {
			s.measure()
		}
	}
	client.Request(protocol.Ping, object{})
	if client.Unclaimed() > 0 {
		s.b.Errorf("%d replies too many", client.Unclaimed())
	}
}

// measure first lets the store rest, since badger's buffers come and go by tens of megabytes while it writes.
func (s *soak) measure() {
	time.Sleep(12 * time.Second)
	runtime.GC()
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	s.goroutines = append(s.goroutines, runtime.NumGoroutine())
	s.heapBytes = append(s.heapBytes, int(memory.HeapAlloc))
}

func (s *soak) anUpstream(client *testbed.Client) *os.Process {
	pid, _ := strconv.Atoi(client.Execute(fmt.Sprintf("s%d.pid", s.random.IntN(2)), nil).OK())
	process, _ := os.FindProcess(pid)
	return process
}

// round sends a round of calls, kills the victim in their midst, and collects their replies.
func (s *soak) round(client *testbed.Client, first int, victim *os.Process) {
	ids := make([]json.RawMessage, inFlight)
	for i := range ids {
		n := first + i
		call := object{"tool_id": fmt.Sprintf("s%d.tally", n%2), "args": object{"n": n}}
		if n%largeEvery == 0 {
			call["args"], call["tool_id"] = object{"n": n, "text": payload(n)}, fmt.Sprintf("s%d.say", n/largeEvery%2)
		}
		ids[i] = client.Send(protocol.CallTool, object{"name": "tool_execute", "arguments": call})
		if i == inFlight/2 && victim != nil && victim.Kill() == nil {
			s.kills++
		}
	}
	for i, id := range ids {
		reply := testbed.NewReply(s.b, client.Await(id).Result)
		if content.IsError(reply.JSON) {
			reply.Refused("UPSTREAM_UNAVAILABLE")
			s.failed++
			continue
		}
		s.succeeded[first+i] = true
		if (first+i)%largeEvery == 0 {
			s.handles[(first+i)/largeEvery] = strings.Clone(reply.Handle())
		}
	}
}

func payload(n int) string {
	return fmt.Sprintf("call %d\nDB_PASSWORD=%s%[1]d\n", n, password) + strings.Repeat("INFO all is well\n", 600)
}

func (s *soak) checkRuns() {
	journal, _ := os.ReadFile(s.journal)
	runs := map[int]int{}
	for line := range bytes.Lines(journal) {
		if n, err := strconv.Atoi(string(rawjson.Get(line, "params", "arguments", "n"))); err == nil {
			runs[n]++
		}
	}
	for n := range calls {
		succeededWithoutRunning := s.succeeded[n] && runs[n] == 0
		if runs[n] > 1 || succeededWithoutRunning {
			s.b.Errorf("call %d ran %d times", n, runs[n])
		}
	}
}

// checkHandles returns how many there are.
func (s *soak) checkHandles() (count int) {
	reader := testbed.Serve(s.b, s.state, object{})
	defer reader.Close()
	for i, handle := range s.handles {
		if handle != "" {
			reader.View(handle, "lines", "1-2").OK(fmt.Sprintf("call %d\n", i*largeEvery), "DB_PASSWORD=[secret:")
			count++
		}
	}
	return count
}

// checkTrail returns how many events the audit chain vouches for.
func (s *soak) checkTrail() int {
	report, err := testbed.Command(s.b, "audit", s.state, object{}, "verify", "--json").Output()
	verified, _ := strconv.Atoi(string(rawjson.Get(report, "verified")))
	if err != nil || verified < calls {
		s.b.Errorf("audit verify: %v\n%.2000s", err, report)
	}
	return verified
}
