package playbook

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"contextweaver/internal/base/identity"
	"contextweaver/internal/govern/audit"
	"contextweaver/internal/memory/episode"
	"contextweaver/internal/store/storetest"
)

var (
	verbs = []string{"deploy", "migrate", "audit", "restore", "profile", "rotate", "archive", "resize"}
	nouns = []string{"database", "cluster", "certificate", "queue", "bucket"}
	teams = []string{"billing", "search", "checkout", "mobile", "payroll", "support", "growth", "ledger", "maps", "video"}
	whens = []string{"today", "before the launch", "in staging", "overnight", "for a customer", ""}
)

// A world makes tasks of 40 kinds. Each kind shares a word with 11 others, and all draw on the same 30 tools.
type world struct {
	*rand.Rand
	planted [][]string // by kind
}

func newWorld(seed uint64) *world {
	w := &world{Rand: rand.New(rand.NewPCG(seed, 0))}
	for range len(verbs) * len(nouns) {
		var tools []string
		for _, n := range w.Perm(30)[:3+w.IntN(4)] {
			tools = append(tools, fmt.Sprint("ops.tool", n))
		}
		w.planted = append(w.planted, tools)
	}
	return w
}

func (w *world) task(kind int) string {
	return fmt.Sprintf("%s the %s %s %s, ticket %d", verbs[kind%len(verbs)], teams[w.IntN(len(teams))], nouns[kind/len(verbs)], whens[w.IntN(len(whens))], w.IntN(1e5))
}

// attempt does a task the planted way (45%, of which 90% succeed), with two steps swapped or
// one skipped (40%, 10% succeed) or at random (15%, 30% succeed), with stray calls throughout.
func (w *world) attempt() (task, outcome string, steps []audit.Event) {
	kind := w.IntN(len(w.planted))
	tools, chance := slices.Clone(w.planted[kind]), 0.1
	switch way := w.Float64(); {
	case way < 0.45:
		chance = 0.9
	case way < 0.65:
		tools[1], tools[2] = tools[2], tools[1]
	case way < 0.85:
		tools = slices.Delete(tools, 1, 2)
	default:
		tools, chance = nil, 0.3
	}
	for range w.IntN(4) {
		tools = slices.Insert(tools, w.IntN(len(tools)+1), fmt.Sprint("ops.tool", w.IntN(30)))
	}
	outcome = episode.Failure
	if w.Float64() < chance {
		outcome = episode.Success
	}
	return w.task(kind), outcome, calls(tools...)
}

// plantedFirst returns the share of 200 new tasks whose playbook is exactly the planted one, and fails below 90%.
func (w *world) plantedFirst(tb testing.TB, s *Store) float64 {
	right := 0.0
	for i := range 200 {
		kind := i % len(w.planted)
		task := w.task(kind)
		if got := playbook(tb, s, owner, task); slices.Equal(got, w.planted[kind]) {
			right++
		} else {
			tb.Logf("%q: got %v, want %v", task, got, w.planted[kind])
		}
	}
	if right < 0.9*200 {
		tb.Errorf("the planted playbook is first for %v of 200 tasks, want at least 90%%", right)
	}
	return right / 200
}

func TestPlantedPlaybookIsFirst(t *testing.T) {
	s, w := New(storetest.Open(t, t.TempDir())), newWorld(1)
	for range 2000 {
		task, outcome, steps := w.attempt()
		learn(t, s, 1, task, outcome, steps)
	}
	t.Logf("planted first: %.3f", w.plantedFirst(t, s))
}

// BenchmarkHistory grows one history to 100,000 episodes. Run it with -benchtime 100x.
func BenchmarkHistory(b *testing.B) {
	ctx, kv, w := b.Context(), storetest.Open(b, b.TempDir()), newWorld(2)
	s, events := New(kv), audit.NewLog(kv, audit.Options{})
	episodes := episode.New(kv, events, episode.Options{Learn: s.Learn, Forget: s.Forget})
	// The bulk of the history hands its steps straight to Learn, to keep the set-up short.
	var bulkSteps []audit.Event
	bulk := episode.New(kv, events, episode.Options{Learn: func(ctx context.Context, who *identity.Principal, e episode.Episode, _ []audit.Event) error {
		return s.Learn(ctx, who, e, bulkSteps)
	}})
	size := 0
	begin := func(b *testing.B) (id, outcome string, steps []audit.Event) {
		task, outcome, steps := w.attempt()
		e, err := episodes.Create(ctx, owner, episode.Episode{Task: task})
		storetest.Must(b, err)
		size++
		return e.ID, outcome, steps
	}
	for _, target := range []int{2000, 100_000} {
		for size < target {
			id, outcome, steps := begin(b)
			bulkSteps = steps
			_, err := bulk.Complete(ctx, owner, id, outcome)
			storetest.Must(b, err)
		}
		b.Run(fmt.Sprint(target, "/playbook"), func(b *testing.B) {
			for b.Loop() {
				playbook(b, s, owner, w.task(w.IntN(len(w.planted))))
			}
			b.ReportMetric(100*w.plantedFirst(b, s), "%planted-first")
		})
		b.Run(fmt.Sprint(target, "/recall"), func(b *testing.B) {
			for b.Loop() {
				found, _, err := episodes.Search(ctx, owner, episode.Query{Words: w.task(w.IntN(len(w.planted))), Limit: 10})
				if err != nil || len(found) != 10 {
					b.Fatal(len(found), err)
				}
			}
		})
		b.Run(fmt.Sprint(target, "/complete"), func(b *testing.B) {
			for b.Loop() {
				b.StopTimer()
				id, outcome, steps := begin(b)
				for _, step := range steps {
					step.Episode, step.Tenant, step.Workspace, step.Principal, step.Time = id, owner.Tenant, owner.Workspace, owner.Name, time.Now()
					events.Record(step)
				}
				storetest.Must(b, events.Flush(ctx))
				b.StartTimer()
				_, err := episodes.Complete(ctx, owner, id, outcome)
				storetest.Must(b, err)
			}
		})
	}
}
