package audit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"contextweaver/internal/base/fault"
	"contextweaver/internal/base/identity"
	"contextweaver/internal/store"
)

// maxHourly is the longest range that is broken down by the hour.
const maxHourly = 3 * day

// A TotalsQuery is a range of time, which is widened to whole hours.
type TotalsQuery struct {
	// Since is inclusive; zero is as far back as events are kept. Until is not; zero is now.
	Since, Until time.Time
}

// Totals are the use of a tenant's gateways. The lists by name have the most called first.
type Totals struct {
	// Since and Until are the range that was counted.
	Since time.Time `json:"since"`
	Until time.Time `json:"until"`
	Usage
	// A view counts for the tool whose result it shows. Browsing and hydrating count for no tool or server.
	ByTool      []NamedUsage `json:"by_tool"`
	ByServer    []NamedUsage `json:"by_server"`
	ByPrincipal []NamedUsage `json:"by_principal"`
	// Period is "hour" for a range of up to three days, or else "day", in UTC.
	Period string `json:"period"`
	// ByPeriod has the periods with any use, oldest first.
	ByPeriod []PeriodUsage `json:"by_period"`
}

// Usage is what some calls did and cost.
type Usage struct {
	// Calls include Errors and Refusals. ErrorRate is the share of Errors, from 0 to 1.
	Calls     int64   `json:"calls"`
	Errors    int64   `json:"errors"`
	Refusals  int64   `json:"refusals"`
	ErrorRate float64 `json:"error_rate"`
	Latency   Latency `json:"latency_ms"`

	RawTokens    int64 `json:"raw_tokens"`
	SentTokens   int64 `json:"sent_tokens"`
	Lookups      int64 `json:"lookups"`
	LookupTokens int64 `json:"lookup_tokens"`
	// NetSavedTokens is RawTokens less SentTokens and LookupTokens, and may be negative.
	NetSavedTokens int64 `json:"net_saved_tokens"`
	// CappedSavedTokens is the same with each result counted as at most [ResultCap].
	// For totals that were stored in format 1, it is a lower bound.
	CappedSavedTokens int64 `json:"capped_saved_tokens"`

	// Summarized results were fetched whole anyway if ViewTokens, which are
	// among the LookupTokens, come near SummarizedRawTokens.
	Summarized          int64 `json:"summarized"`
	SummarizedRawTokens int64 `json:"summarized_raw_tokens"`
	ViewTokens          int64 `json:"view_tokens"`
}

// Latency is that of the calls which ran, in milliseconds. Percentiles are within a tenth.
type Latency struct {
	Mean float64 `json:"mean"`
	P50  float64 `json:"p50"`
	P95  float64 `json:"p95"`
	P99  float64 `json:"p99"`
}

// NamedUsage is that of a tool, a server or a principal, or of [Other].
type NamedUsage struct {
	Name string `json:"name"`
	Usage
}

// PeriodUsage is that of an hour or a day.
type PeriodUsage struct {
	Start time.Time `json:"start"`
	Usage
}

// Totals adds up the calls and lookups of who's tenant, among them all that this
// log has recorded, without reading an event. It needs admin:read.
func (l *Log) Totals(ctx context.Context, who *identity.Principal, q TotalsQuery) (Totals, error) {
	if !who.Has(identity.AdminRead) {
		return Totals{}, fault.New(fault.PermissionDenied,
			"statistics need the permission %s. Ask an operator for it.", identity.AdminRead)
	}
	if err := l.Flush(ctx); err != nil {
		return Totals{}, err
	}
	if oldest := l.oldest(); q.Since.Before(oldest) {
		q.Since = oldest
	}
	if q.Until.IsZero() {
		q.Until = l.opts.Now().Add(time.Microsecond)
	}
	totals := Totals{Since: q.Since.UTC().Truncate(time.Hour), Until: roundUp(q.Until.UTC(), time.Hour), Period: "hour"}
	period := time.Hour
	if q.Until.Sub(q.Since) > maxHourly+time.Hour {
		period, totals.Period = day, "day"
	}
	ranges := rollupRanges(who.Tenant, totals.Since, totals.Until, period)
	items, err := l.readRollups(ctx, who.Tenant, ranges)
	if err == nil {
		err = totals.addUp(who.Tenant, items, period)
	}
	if errors.Is(err, errDamaged) { // Damage is rare, so the rollups are checked one by one only now.
		items = slices.DeleteFunc(items, func(item store.Item) bool { return l.isLost(ctx, item) })
		err = totals.addUp(who.Tenant, items, period)
	}
	if err != nil {
		return Totals{}, fmt.Errorf("read totals: %w", err)
	}
	return totals, nil
}

func roundUp(t time.Time, period time.Duration) time.Time { return t.Add(period - 1).Truncate(period) }

// rollupRanges returns the key ranges that cover each hour from since to until exactly once.
// If the period is a day, whole days are read from their daily rollups.
func rollupRanges(tenant string, since, until time.Time, period time.Duration) []store.Range {
	of := func(kind string, since, until time.Time) store.Range {
		return store.Range{Start: rollupKey(tenant, kind, since), End: rollupKey(tenant, kind, until)}
	}
	if !since.Before(until) {
		return nil
	}
	if period != day {
		return []store.Range{of(delta, since, until), of(hourly, since, until)}
	}
	first, last := roundUp(since, day), until.Truncate(day)
	return []store.Range{
		of(delta, since, until),
		of(hourly, since, first),
		of(daily, first, last),
		of(hourly, last, until),
	}
}

// readRollups reads the ranges. If a compaction ran meanwhile it starts again, or a delta could count twice.
func (l *Log) readRollups(ctx context.Context, tenant string, ranges []store.Range) ([]store.Item, error) {
	for {
		before, err := l.guardVersion(ctx, tenant)
		if err != nil {
			return nil, err
		}
		var all []store.Item
		for _, r := range ranges {
			items, err := l.kv.Scan(ctx, r)
			if err != nil {
				return nil, err
			}
			all = append(all, items...)
		}
		if after, err := l.guardVersion(ctx, tenant); err != nil || after == before {
			return all, err
		}
	}
}

func (t *Totals) addUp(tenant string, items []store.Item, period time.Duration) error {
	sum, periods := rollup{}, map[time.Time]*tally{}
	for _, item := range items {
		start := rollupStart(tenant, item.Key).Truncate(period)
		if periods[start] == nil {
			periods[start] = new(tally)
		}
		if err := sum.addEncoded(item.Value, periods[start]); err != nil {
			return err
		}
	}
	servers := rollup{}
	for name, tool := range sum {
		if name[:1] == ofTool {
			server, _, _ := strings.Cut(name, ".")
			servers.at(server).add(tool)
		}
	}
	t.Usage = sum.at(ofAll).usage()
	t.ByTool = sum.named(ofTool)
	t.ByServer = servers.named(ofTool)
	t.ByPrincipal = sum.named(ofPrincipal)
	t.ByPeriod = make([]PeriodUsage, 0, len(periods))
	for start, whole := range periods {
		t.ByPeriod = append(t.ByPeriod, PeriodUsage{start, whole.usage()})
	}
	slices.SortFunc(t.ByPeriod, func(a, b PeriodUsage) int { return a.Start.Compare(b.Start) })
	return nil
}

// named returns the usage of each name of one kind, the most called first.
func (s rollup) named(kind string) []NamedUsage {
	list := []NamedUsage{}
	for name, t := range s {
		if name, ok := strings.CutPrefix(name, kind); ok {
			list = append(list, NamedUsage{name, t.usage()})
		}
	}
	slices.SortFunc(list, func(a, b NamedUsage) int {
		return cmp.Or(cmp.Compare(b.Calls, a.Calls), cmp.Compare(a.Name, b.Name))
	})
	return list
}

func (t *tally) usage() Usage {
	ms := func(us float64) float64 { return math.Round(us) / 1000 }
	saved := t[rawTokens] - t[sentTokens] - t[lookupTokens]
	return Usage{
		Calls:     t[calls],
		Errors:    t[failures],
		Refusals:  t[refusals],
		ErrorRate: math.Round(float64(t[failures])/float64(max(t[calls], 1))*1e4) / 1e4,
		Latency: Latency{
			Mean: ms(float64(t[micros]) / float64(max(t[calls]-t[refusals], 1))),
			P50:  ms(t.percentile(0.5)),
			P95:  ms(t.percentile(0.95)),
			P99:  ms(t.percentile(0.99)),
		},
		RawTokens:           t[rawTokens],
		SentTokens:          t[sentTokens],
		Lookups:             t[lookups],
		LookupTokens:        t[lookupTokens],
		NetSavedTokens:      saved,
		CappedSavedTokens:   saved - t[excessTokens],
		Summarized:          t[summarized],
		SummarizedRawTokens: t[summarizedTokens],
		ViewTokens:          t[viewTokens],
	}
}
