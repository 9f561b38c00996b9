// Package telemetry shows a running gateway to its operator, as Prometheus metrics and
// OpenTelemetry spans. Both are made from audit events, and neither holds a call's arguments or result.
//
// Start with [NewMetrics]: [Metrics.Observe] counts a call, and [Metrics.Handler] serves the counts.
// A [Tracer] starts a [Span] for each call.
package telemetry

import (
	"cmp"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"contextweaver/internal/govern/audit"
)

// Bounds on label sets. Past them a call is still counted, under [overflow].
const (
	maxSeries     = 4096
	maxLabelBytes = 256
)

// Label values that stand in for a name.
const (
	unknownServer = "(unknown)"
	lookupServer  = "(lookup)"
	overflow      = "(other)"
	noDecision    = "none"
)

// bucketSeconds are the upper bounds of the duration histogram.
var bucketSeconds = [...]float64{.001, .005, .025, .1, .25, 1, 2.5, 10, 30, 120}

// MetricsOptions name the gauges, which are read at each scrape. Nil leaves one out.
type MetricsOptions struct {
	// InFlight returns the number of calls running now.
	InFlight func() int
	// Servers returns whether each upstream is up, by name.
	Servers func() map[string]bool
}

// Metrics counts calls since the process started. It is safe for concurrent use.
type Metrics struct {
	opts MetricsOptions

	mu     sync.Mutex
	series map[labels]*series
}

type labels struct {
	Tenant   string `json:"tenant"`
	Server   string `json:"server"`
	Status   string `json:"status"`
	Decision string `json:"decision"`
	// mixed marks calls of several tenants, which no single one may see.
	mixed bool
}

// A series is the running totals of one label set.
type series struct {
	labels
	Calls      uint64  `json:"calls"`
	Seconds    float64 `json:"seconds"`
	RawTokens  int64   `json:"raw_tokens"`
	SentTokens int64   `json:"sent_tokens"`
	// buckets are not cumulative; the last has calls longer than every bound.
	buckets [len(bucketSeconds) + 1]uint64
}

// NewMetrics returns metrics that are all zero.
func NewMetrics(opts MetricsOptions) *Metrics {
	return &Metrics{opts: opts, series: map[labels]*series{}}
}

// Observe counts a finished call or lookup. If its tool is not known, the id is
// the caller's invention and stays out of the labels. Only the first event of a
// label set allocates.
func (m *Metrics) Observe(e *audit.Event, known bool) {
	key := labels{Tenant: e.Tenant, Server: unknownServer, Status: e.Status, Decision: cmp.Or(e.Decision, noDecision)}
	if e.Type == audit.Lookup {
		key.Server = lookupServer
	} else if known {
		key.Server, _, _ = strings.Cut(e.ToolID, ".")
	}
	seconds := e.DurationMS / 1000
	bucket, _ := slices.BinarySearch(bucketSeconds[:], seconds)

	m.mu.Lock()
	defer m.mu.Unlock()
	s := m.seriesOf(key)
	s.Calls++
	s.Seconds += seconds
	s.buckets[bucket]++
	s.RawTokens += int64(e.RawTokens)
	s.SentTokens += int64(e.SentTokens)
}

func (m *Metrics) seriesOf(key labels) *series {
	s := m.series[key]
	if s != nil {
		return s
	}
	if len(m.series) >= maxSeries || !isLabel(key.Tenant) || !isLabel(key.Server) {
		key.Tenant, key.Server, key.mixed = overflow, overflow, true
		s = m.series[key]
	}
	if s == nil {
		s = &series{labels: key}
		m.series[key] = s
	}
	return s
}

func isLabel(value string) bool {
	return len(value) <= maxLabelBytes && utf8.ValidString(value)
}

// A snapshot is what one tenant may see of the metrics at one moment.
type snapshot struct {
	InFlight *int            `json:"calls_in_flight,omitempty"`
	Servers  map[string]bool `json:"server_up,omitempty"`
	Series   []series        `json:"series"`
}

// Snapshot returns the gateway's own numbers from [Metrics.Handler], less the
// histogram's buckets, as a value to encode as JSON.
func (m *Metrics) Snapshot(tenant string) any {
	now := m.snapshot(tenant)
	slices.SortFunc(now.Series, func(a, b series) int {
		return cmp.Or(cmp.Compare(a.Tenant, b.Tenant), cmp.Compare(a.Server, b.Server),
			cmp.Compare(a.Status, b.Status), cmp.Compare(a.Decision, b.Decision))
	})
	return now
}

func (m *Metrics) snapshot(tenant string) snapshot {
	now := snapshot{Series: []series{}}
	if m.opts.InFlight != nil {
		now.InFlight = new(m.opts.InFlight())
	}
	if m.opts.Servers != nil {
		now.Servers = m.opts.Servers()
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, s := range m.series {
		shared := s.Tenant == ""
		own := s.Tenant == tenant && !s.mixed
		if tenant == "" || shared || own {
			now.Series = append(now.Series, *s)
		}
	}
	return now
}
