package telemetry

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"

	"contextweaver/internal/base/identity"
	"contextweaver/internal/govern/audit"
)

func call(tenant, toolID string) *audit.Event {
	return &audit.Event{
		Type: audit.ToolCall, Tenant: tenant, Source: identity.Source{ToolID: toolID}, Status: audit.OK,
		DurationMS: 250, RawTokens: 900, SentTokens: 40, Args: `{"q":"private"}`, Sent: "private",
	}
}

// scrape returns an exposition that Prometheus's own parser accepts.
func scrape(t *testing.T, m *Metrics, tenant string) string {
	t.Helper()
	reply := httptest.NewRecorder()
	m.Handler(tenant).ServeHTTP(reply, httptest.NewRequestWithContext(t.Context(), http.MethodGet, "/metrics", nil))
	parser := expfmt.NewTextParser(model.LegacyValidation)
	if _, err := parser.TextToMetricFamilies(strings.NewReader(reply.Body.String())); err != nil || reply.Code != http.StatusOK {
		t.Fatalf("status %d, error %v", reply.Code, err)
	}
	return reply.Body.String()
}

func TestMetricsArePerTenant(t *testing.T) {
	m := NewMetrics(MetricsOptions{InFlight: func() int { return 3 }, Servers: func() map[string]bool { return map[string]bool{"git": true, "db": false} }})
	var calls sync.WaitGroup
	for range 2 {
		calls.Go(func() { m.Observe(call("acme", "git.log"), true) })
	}
	m.Observe(call("globex\"\n", "git.log"), true)
	m.Observe(call("acme", "invented.tool"), false)
	calls.Wait()

	const git = `{decision="none",server="git",status="ok",tenant="acme"`
	text := scrape(t, m, "acme")
	for _, want := range []string{
		"calls_total" + git + "} 2\n", "raw_tokens_total" + git + "} 1800\n", "sent_tokens_total" + git + "} 80\n",
		"bucket" + git + `,le="0.1"} 0`, "bucket" + git + `,le="0.25"} 2`, "bucket" + git + `,le="120"} 2`, "sum" + git + "} 0.5\n",
		`server="(unknown)"`, "calls_in_flight 3", `server_up{server="db"} 0`, `server_up{server="git"} 1`, "go_goroutines",
	} {
		if !strings.Contains(text, want) {
			t.Errorf("no %q in\n%s", want, text)
		}
	}
	if strings.Contains(text, "globex") || strings.Contains(text, "invented") {
		t.Errorf("another tenant or an invented id shows in\n%s", text)
	}
	if !strings.Contains(scrape(t, m, ""), "globex") {
		t.Error("the view of all tenants lacks one")
	}
	got, err := json.Marshal(m.Snapshot("globex\"\n"))
	const want = `{"calls_in_flight":3,"server_up":{"db":false,"git":true},"series":[` +
		`{"tenant":"globex\"\n","server":"git","status":"ok","decision":"none","calls":1,"seconds":0.25,"raw_tokens":900,"sent_tokens":40}]}`
	if err != nil || string(got) != want {
		t.Errorf("snapshot %s, error %v", got, err)
	}
}

func TestLabelSetsAreBounded(t *testing.T) {
	m := NewMetrics(MetricsOptions{})
	m.Observe(call("bad\xff", "git.log"), true)
	scrape(t, m, "")
	for i := range 2 * maxSeries {
		m.Observe(call(fmt.Sprint(i), "git.log"), true)
	}
	var calls uint64
	all := m.snapshot("").Series
	for _, s := range all {
		calls += s.Calls
	}
	if len(all) != maxSeries || calls != 2*maxSeries+1 {
		t.Errorf("%d calls in %d series", calls, len(all))
	}
	if seen := m.snapshot(overflow).Series; len(seen) != 0 {
		t.Errorf("a tenant sees others' calls: %v", seen)
	}
}

func TestCallPathDoesNotAllocate(t *testing.T) {
	m, e := NewMetrics(MetricsOptions{}), call("acme", "git.log")
	var off *Tracer
	allocs := testing.AllocsPerRun(100, func() {
		_, span := off.Start(t.Context(), nil)
		m.Observe(e, true)
		span.End(e)
	})
	if allocs != 0 {
		t.Errorf("%v allocations", allocs)
	}
}

func BenchmarkObserve(b *testing.B) {
	m, e := NewMetrics(MetricsOptions{}), call("acme", "git.log")
	b.ReportAllocs()
	for b.Loop() {
		m.Observe(e, true)
	}
}
