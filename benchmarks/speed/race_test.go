// Package speed measures the built binary over the wire, beside the same work done with no gateway,
// through a byte relay and, if FASTMCP_PYTHON names a Python that has it, through fastmcp.
//
// Each benchmark prints a table. The contenders take turns, so that changes in the machine's load affect them alike.
package speed

import (
	"cmp"
	"fmt"
	"slices"
	"testing"
	"time"

	"contextweaver/internal/dev/testbed"
)

func TestMain(m *testing.M) { testbed.Main(m) }

const (
	// A turn repeats the work for this long, and at least once. It is long enough to include the writing of events.
	turnTime = 100 * time.Millisecond
	// allowance is how long a runner may take in all. A slow one then sits out the remaining rounds.
	allowance = 30 * time.Second
)

// A runner is one way to do the work of a race.
type runner struct {
	name string
	// work does it once, and returns how long that took.
	work func() time.Duration
	// memoryMB, if set, is asked after the last round.
	memoryMB func() float64

	times []time.Duration
	turns []time.Duration // the median of each
	spent time.Duration
}

// timed returns a runner's work function that times the whole of do.
func timed(do func()) func() time.Duration {
	return func() time.Duration {
		started := time.Now()
		do()
		return time.Since(started)
	}
}

// race gives each runner a turn in every round, after a warm-up, and compares them with the first.
func race(b *testing.B, rounds int, runners ...*runner) {
	for b.Loop() {
		for _, r := range runners {
			r.turn()
			r.times, r.turns = nil, nil
		}
		for range rounds {
			for _, r := range runners {
				if r.spent < allowance || r.turns == nil {
					r.turn()
				}
			}
		}
	}
	fmt.Printf("\n%s\n  %-16s %9s %7s %-15s %9s %7s %7s\n", b.Name(), "", "median", "ratio", "(middle 80%)", "p99", "ratio", "MB")
	for _, r := range runners {
		fmt.Println(r.row(runners[0]))
	}
	b.ReportMetric(0, "ns/op")
}

func (r *runner) turn() {
	first, started := len(r.times), time.Now()
	for time.Since(started) < turnTime {
		r.times = append(r.times, r.work())
	}
	r.turns = append(r.turns, quantile(r.times[first:], 0.5))
	r.spent += time.Since(started)
}

// row gives the median and the spread of each round's ratio to base, and a p99 if there are times enough for one.
func (r *runner) row(base *runner) string {
	ratios := make([]float64, min(len(r.turns), len(base.turns)))
	for round := range ratios {
		ratios[round] = float64(r.turns[round]) / float64(base.turns[round])
	}
	spread := fmt.Sprintf("(%.1f-%.1f)", quantile(ratios, 0.1), quantile(ratios, 0.9))
	var tail, tailRatio, memory string
	if len(r.times) >= 200 && len(base.times) >= 200 {
		p99 := quantile(r.times, 0.99)
		tail, tailRatio = short(p99), fmt.Sprintf("%.1f", float64(p99)/float64(quantile(base.times, 0.99)))
	}
	if r.memoryMB != nil {
		memory = fmt.Sprintf("%.0f", r.memoryMB())
	}
	return fmt.Sprintf("  %-16s %9s %7.2f %-15s %9s %7s %7s", r.name, short(quantile(r.times, 0.5)), quantile(ratios, 0.5), spread, tail, tailRatio, memory)
}

func quantile[T cmp.Ordered](values []T, share float64) T {
	return slices.Sorted(slices.Values(values))[int(share*float64(len(values)-1)+0.5)]
}

// short rounds a time to three digits.
func short(d time.Duration) string {
	unit := time.Duration(1)
	for d/unit >= 1000 {
		unit *= 10
	}
	return d.Round(unit).String()
}
