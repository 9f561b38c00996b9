package speed

import (
	"bytes"
	"fmt"
	"io/fs"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"contextweaver/internal/base/identity"
	"contextweaver/internal/dev/testbed"
	"contextweaver/internal/govern/audit"
	"contextweaver/internal/store"
	"contextweaver/internal/store/storetest"
)

// Lines of a log that make a small output, and one of 200 KB.
const (
	smallLines = 10
	largeLines = 2900
)

// A terminal runs commands as a client's shell tool does, each with an output that is new.
type terminal struct {
	b        *testing.B
	stateDir string
	config   testbed.Object
	commands atomic.Int64
}

func newTerminal(b *testing.B, config testbed.Object) *terminal {
	return &terminal{b: b, stateDir: b.TempDir(), config: config}
}

func (t *terminal) nextOutput(lines int) string {
	return fmt.Sprintf("build %d\n%s", t.commands.Add(1), testbed.LogWithOneFailure(lines))
}

// A cost is the time that a process took, by the clock and on all processors.
type cost struct{ elapsed, cpu time.Duration }

// execute also checks that the answer is as it should be.
func (t *terminal) execute(cmd *exec.Cmd, isRight func(stdout string) bool) cost {
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	started := time.Now()
	err := cmd.Run()
	elapsed := time.Since(started)
	if err != nil || stderr.Len() > 0 || !isRight(stdout.String()) {
		t.b.Errorf("%v: %v\n%.500s\n%s", cmd.Args, err, &stdout, &stderr)
		return cost{}
	}
	return cost{elapsed, cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()}
}

func isSummary(text string) bool {
	return strings.Contains(text, "artifact:") && strings.Contains(text, "certificate for mail relay")
}

func (t *terminal) bare(lines int) cost {
	output := t.nextOutput(lines)
	cmd := exec.Command("cat", testbed.WriteFile(t.b, "output", output))
	return t.execute(cmd, func(stdout string) bool { return stdout == output })
}

// version is what any command of the program costs.
func (t *terminal) version(int) cost {
	return t.execute(exec.Command(testbed.Binary(t.b), "version"), func(stdout string) bool { return stdout != "" })
}

func (t *terminal) run(lines int) cost {
	output := t.nextOutput(lines)
	cmd := testbed.Command(t.b, "run", t.stateDir, t.config, "--", "cat", testbed.WriteFile(t.b, "output", output))
	if lines == largeLines {
		return t.execute(cmd, isSummary)
	}
	return t.execute(cmd, func(stdout string) bool { return stdout == output })
}

// hook runs after the command, so all of its time is added.
func (t *terminal) hook(lines int) cost {
	output := t.nextOutput(lines)
	cmd := testbed.Command(t.b, "hook", t.stateDir, t.config, "copilot")
	cmd.Stdin = bytes.NewReader(testbed.Marshal(t.b, testbed.Object{
		"cwd":        t.stateDir,
		"toolName":   "bash",
		"toolArgs":   testbed.Object{"command": output[:strings.IndexByte(output, '\n')]},
		"toolResult": testbed.Object{"resultType": "success", "textResultForLlm": output},
	}))
	if lines == largeLines {
		return t.execute(cmd, isSummary)
	}
	return t.execute(cmd, func(stdout string) bool { return stdout == "" })
}

// age fills the store with the events of earlier commands.
func (t *terminal) age(events int) {
	kv := storetest.Open(t.b, t.stateDir)
	log := audit.NewLog(kv, audit.Options{})
	for n := range events {
		log.Record(audit.Event{
			Type: audit.ToolCall, Source: identity.Source{ToolID: "shell.run"}, Status: audit.OK, Sent: t.nextOutput(5),
		})
		if n%1000 == 0 {
			storetest.Must(t.b, log.Flush(t.b.Context()))
		}
	}
	storetest.Must(t.b, log.Flush(t.b.Context()))
	storetest.Must(t.b, kv.Close())
}

// BenchmarkShell times `run` and `hook` beside the bare command.
func BenchmarkShell(b *testing.B) {
	const rounds = 40
	for _, setting := range []struct {
		name    string
		prepare func(*terminal)
	}{
		{"alone", func(*terminal) {}},
		{"alone-50000-events", func(t *terminal) { t.age(50_000) }},
		{"gateway", func(t *terminal) {
			config := testbed.Object{"mcpServers": testbed.Object{"s": testbed.Mock(t.b)}}
			testbed.Serve(t.b, t.stateDir, config).Execute("s."+goWrite.tool, goWrite.args) // It now owns the store.
		}},
	} {
		b.Run(setting.name, func(b *testing.B) {
			t := newTerminal(b, testbed.Object{})
			setting.prepare(t)
			ways := []struct {
				name  string
				do    func(lines int) cost
				lines int
				costs []cost
			}{
				{name: "version", do: t.version},
				{name: "bare, small", do: t.bare, lines: smallLines},
				{name: "run, small", do: t.run, lines: smallLines},
				{name: "hook, small", do: t.hook, lines: smallLines},
				{name: "bare, 200 KB", do: t.bare, lines: largeLines},
				{name: "run, 200 KB", do: t.run, lines: largeLines},
				{name: "hook, 200 KB", do: t.hook, lines: largeLines},
			}
			for b.Loop() {
				for range rounds {
					for i, way := range ways {
						ways[i].costs = append(ways[i].costs, way.do(way.lines))
					}
				}
			}
			printCostHeader(b)
			for _, way := range ways {
				fmt.Println(costRow(way.name, way.costs))
			}
		})
	}
}

// BenchmarkManyCommands runs 2,000 commands with no gateway, one in ten of them large, under a
// quota that they soon fill. Then it runs 20 at once, ten times. No event may be lost.
func BenchmarkManyCommands(b *testing.B) {
	for b.Loop() {
		t := newTerminal(b, testbed.Object{"store": testbed.Object{"max_bytes": 10 << 20}})
		printCostHeader(b)
		for range 4 {
			costs := map[int][]cost{}
			for n := range 500 {
				lines := linesOf(n)
				costs[lines] = append(costs[lines], t.run(lines))
			}
			fmt.Println(costRow("small", costs[smallLines]))
			fmt.Println(costRow("200 KB", costs[largeLines]), t.diskUse())
		}
		for range 10 {
			var running sync.WaitGroup
			for n := range 20 {
				running.Go(func() { t.run(linesOf(n)) })
			}
			running.Wait()
		}
		if got := t.events(); got != t.commands.Load() {
			b.Errorf("%d commands left %d events", t.commands.Load(), got)
		}
	}
}

func linesOf(command int) int {
	if command%10 == 0 {
		return largeLines
	}
	return smallLines
}

func (t *terminal) events() (count int64) {
	events := store.NewTable(storetest.Open(t.b, t.stateDir), store.TableOptions[audit.Event]{Name: "events", Format: 1})
	for _, err := range events.Scan(t.b.Context(), identity.DefaultTenant, store.Query{}) {
		storetest.Must(t.b, err)
		count++
	}
	return count
}

func (t *terminal) diskUse() string {
	var files, size int64
	storetest.Must(t.b, filepath.WalkDir(t.stateDir, func(_ string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		info, err := entry.Info()
		if err == nil {
			files++
			size += info.Size()
		}
		return err
	}))
	return fmt.Sprintf("  after %d: %d files, %.1f MB", t.commands.Load(), files, float64(size)/1e6)
}

func printCostHeader(b *testing.B) {
	fmt.Printf("\n%s\n  %-14s %9s %9s %9s %9s %11s\n", b.Name(), "", "least", "median", "p90", "most", "median CPU")
	b.ReportMetric(0, "ns/op")
}

func costRow(name string, costs []cost) string {
	var elapsed, cpu []time.Duration
	for _, c := range costs {
		elapsed, cpu = append(elapsed, c.elapsed), append(cpu, c.cpu)
	}
	at := func(share float64) string { return short(quantile(elapsed, share)) }
	return fmt.Sprintf("  %-14s %9s %9s %9s %9s %11s", name, at(0), at(0.5), at(0.9), at(1), short(quantile(cpu, 0.5)))
}
