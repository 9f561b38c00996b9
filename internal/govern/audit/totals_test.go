package audit

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"sync"
	"testing"
	"time"

	"contextweaver/internal/base/identity"
	"contextweaver/internal/store"
	"contextweaver/internal/store/storetest"
)

func totalsOf(tb testing.TB, l *Log, q TotalsQuery) Totals {
	tb.Helper()
	totals, err := l.Totals(tb.Context(), owner, q)
	storetest.Must(tb, err)
	return totals
}

// doubtful reports some commits as failed, before or after it has applied them.
type doubtful struct {
	store.KV
	random *rand.Rand
}

func (d doubtful) Commit(ctx context.Context, b store.Batch) error {
	fate := d.random.IntN(4)
	if fate == 0 {
		return store.ErrUnavailable
	}
	if err := d.KV.Commit(ctx, b); err != nil || fate != 1 {
		return err
	}
	return store.ErrUnavailable
}

func TestEachCallCountsOnceWhateverFails(t *testing.T) {
	const gateways, each = 3, 150
	kv, now := storetest.Open(t, t.TempDir()), time.Now()
	var running sync.WaitGroup
	for seed := range uint64(gateways) {
		running.Go(func() {
			random := rand.New(rand.NewPCG(seed, 1))
			l := NewLog(doubtful{kv, random}, Options{})
			for i := range each {
				e := smallCall
				e.Time, e.RawTokens = now.Add(-time.Duration(i)*time.Hour), 7
				if way := random.IntN(4); way < 2 {
					e.Status = []string{Started, OK}[way]
					_ = l.Commit(t.Context(), &e)
					e.Status = OK
				}
				l.Record(e)
				if random.IntN(5) == 0 {
					_, _ = l.Flush(t.Context()), l.compact(t.Context(), owner.Tenant)
				}
			}
			for try := 0; try < 200 && l.Flush(t.Context()) != nil; {
				try++
			}
		})
	}
	running.Wait()
	l := NewLog(kv, Options{})
	for range 2 {
		for hours, period := range map[int]string{1: "hour", 30: "hour", 101: "day", each: "day"} {
			got := totalsOf(t, l, TotalsQuery{Since: now.Add(-time.Duration(hours-1) * time.Hour)})
			var inPeriods int64
			for _, p := range got.ByPeriod {
				inPeriods += p.Calls
			}
			if want := int64(gateways * hours); got.Calls != want || inPeriods != want || got.RawTokens != 7*want || got.Period != period {
				t.Errorf("%d hours: %d calls, %d by %s, %d tokens; want %d calls", hours, got.Calls, inPeriods, got.Period, got.RawTokens, want)
			}
		}
		storetest.Must(t, l.compact(t.Context(), owner.Tenant))
	}
}

func TestTotalsAreNetOfLookups(t *testing.T) {
	l, read := openLog(t), identity.Source{ToolID: "fs.read"}
	for ms := range 100 {
		l.Record(Event{Type: ToolCall, Source: read, Status: OK, DurationMS: float64(ms + 1), RawTokens: 10, SentTokens: 2, Handle: "h"})
	}
	l.Record(Event{Type: Lookup, Source: read, Status: OK, SentTokens: 900, Handle: "h"})
	l.Record(Event{Type: Lookup, Source: identity.Source{ToolID: "tool_browse"}, Status: OK, SentTokens: 50})
	l.Record(Event{Type: ExecutionBlocked, Source: identity.Source{ToolID: "fs.wipe"}, Status: Refused, SentTokens: 5})
	l.Record(Event{Type: ToolCall, Source: read, Status: Started})
	l.Record(Event{Type: Step, Source: read, Status: OK, Reported: true})
	l.Record(Event{Type: ToolCall, Source: read, Status: OK, Tenant: "other"})
	got := totalsOf(t, l, TotalsQuery{})
	if got.Calls != 101 || got.Refusals != 1 || got.NetSavedTokens != -155 || len(got.ByTool) != 2 || got.ByServer[0].NetSavedTokens != -105 {
		t.Errorf("totals = %+v", got)
	}
	if tool := got.ByTool[0]; tool.Name != "fs.read" || tool.Summarized != 100 || tool.SummarizedRawTokens != 1000 || tool.ViewTokens != 900 {
		t.Errorf("first tool = %+v", tool)
	}
	for want, ms := range map[float64]float64{50.5: got.Latency.Mean, 50: got.Latency.P50, 95: got.Latency.P95, 99: got.Latency.P99} {
		if math.Abs(ms-want) > want/10 {
			t.Errorf("latency = %v, want about %v", ms, want)
		}
	}
	if _, err := l.Totals(t.Context(), &identity.Principal{Tenant: owner.Tenant}, TotalsQuery{}); err == nil {
		t.Error("totals were open without admin:read")
	}
}

func TestTotalsAreBoundedAndExpire(t *testing.T) {
	now := time.Now()
	l := NewLog(storetest.Open(t, t.TempDir()), Options{Now: func() time.Time { return now }})
	for i := range 2000 {
		l.Record(Event{Type: ToolCall, Source: identity.Source{ToolID: fmt.Sprint("made.up", i)}, Status: Refused, Code: "RATE_LIMITED"})
	}
	l.Record(smallCall)
	storetest.Must(t, l.Flush(t.Context()))
	storetest.Must(t, l.compact(t.Context(), owner.Tenant))
	if got := totalsOf(t, l, TotalsQuery{}); got.Calls != 2001 || len(got.ByTool) > maxRefusedNames+2 || len(got.ByServer) != 3 {
		t.Errorf("%d calls of %d tools on %d servers", got.Calls, len(got.ByTool), len(got.ByServer))
	}
	now = now.Add(defaultRetention + 2*day)
	storetest.Must(t, l.expire(t.Context()))
	left, err := l.kv.Scan(t.Context(), store.Range{Prefix: totalsSpace(owner.Tenant)})
	if err != nil || len(left) != 1 {
		t.Errorf("%d keys are left, want the guard alone: %v", len(left), err)
	}
}

func FuzzRollup(f *testing.F) {
	s := rollup{}
	s.count(&smallCall)
	f.Add(s.encode())
	f.Fuzz(func(t *testing.T, data []byte) {
		read, again := rollup{}, rollup{}
		if read.addEncoded(data, nil) != nil {
			return
		}
		storetest.Must(t, again.addEncoded(read.encode(), nil))
		for name, want := range read {
			if *again.at(name) != *want {
				t.Errorf("%q changed in a round trip", name)
			}
		}
	})
}

// The events' own rows are left out: totals never read them, and they take a minute to write.
func BenchmarkTotalsOfAMillion(b *testing.B) {
	const events = 1_000_000
	kv, start, random := storetest.Open(b, b.TempDir()), time.Now().Add(-defaultRetention+time.Hour), rand.New(rand.NewPCG(1, 2))
	logs := []*Log{NewLog(kv, Options{}), NewLog(kv, Options{}), NewLog(kv, Options{})}
	var added additions
	for i := range events {
		l := logs[i/100%len(logs)]
		added.add(&l.newEntry(Event{
			Type: ToolCall, Status: OK, Time: start.Add(time.Duration(i) * ((defaultRetention - time.Hour) / events)),
			Principal: fmt.Sprint("p", random.IntN(30)), Source: identity.Source{ToolID: fmt.Sprint("s", i%10, ".tool", random.IntN(30))},
			DurationMS: math.Exp(4 + random.NormFloat64()), RawTokens: random.IntN(5000), SentTokens: random.IntN(500),
		}).Event)
		if i%100 == 99 {
			var batch store.Batch
			added.writeTo(&batch)
			storetest.Must(b, kv.Commit(b.Context(), batch))
			clear(added)
		}
		if i%10_000 == 4999 {
			storetest.Must(b, l.compact(b.Context(), owner.Tenant))
		}
	}
	for b.Loop() {
		if got := totalsOf(b, logs[0], TotalsQuery{}); got.Calls != events {
			b.Fatalf("%d calls", got.Calls)
		}
	}
}
