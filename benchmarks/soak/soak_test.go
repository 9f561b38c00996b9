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
	calls    = 50_000
	inFlight = 20
	// One call in largeEvery has a result to store. Of the rounds of calls, one in
	// killEvery sees an upstream killed.
	largeEvery = 50
	killEvery  = 40
	// A gateway takes the store over for good when its owner is killed. So several
	// short lives, each with a new owner, come before the long one that is measured.
	shortLives = 10
	shortLife  = 1000
	// The first measurement is taken after this many calls, early in the long life.
	warmedUp = (shortLives + 5) * shortLife
)

type object = testbed.Object

type soak struct {
	b       *testing.B
	random  *rand.Rand
	state   string
	journal string

	handles               map[string]int // the number of the call that made each
	succeeded             map[int]bool
	kills                 int
	goroutines, heapBytes []int // early in the long life, and at its end
}

// BenchmarkSoak fails unless each call gets exactly one reply, none runs twice,
// every handle opens, and memory and goroutines stay flat. The gateway runs in
// this process, behind pipes, so that its goroutines can be counted.
func BenchmarkSoak(b *testing.B) {
	for b.Loop() {
		s := &soak{
			b: b, random: rand.New(rand.NewPCG(1, 1)), state: b.TempDir(), journal: filepath.Join(b.TempDir(), "journal"),
			handles: map[string]int{}, succeeded: map[int]bool{},
		}
		for life := range shortLives {
			s.live(life*shortLife, (life+1)*shortLife)
		}
		s.live(shortLives*shortLife, calls)
		s.checkRuns()
		s.checkHandles()
		const first, last = 0, 1
		early, late := float64(s.heapBytes[first])/1e6, float64(s.heapBytes[last])/1e6
		if s.goroutines[last] > s.goroutines[first]+10 || late > 1.25*early+5 {
			b.Errorf("not flat: goroutines %v, heap bytes %v", s.goroutines, s.heapBytes)
		}
		for unit, value := range map[string]float64{
			"failed-calls": float64(calls - len(s.succeeded)), "kills": float64(s.kills), "handles": float64(len(s.handles)),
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
	config := testbed.Marshal(s.b, object{"mcpServers": object{"s0": mock, "s1": mock}})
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
			continue
		}
		s.succeeded[first+i] = true
		if (first+i)%largeEvery == 0 {
			s.handles[reply.Handle()] = first + i
		}
	}
}

func payload(n int) string {
	return fmt.Sprintf("call %d\n", n) + strings.Repeat("INFO all is well\n", 600)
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

func (s *soak) checkHandles() {
	reader := testbed.Serve(s.b, s.state, object{})
	defer reader.Close()
	for handle, n := range s.handles {
		reader.View(handle, "lines", "1").OK(fmt.Sprintf("call %d\n", n))
	}
}
