package telemetry

import (
	"net/http"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

// Handler serves the Prometheus format: one tenant's series and those that have
// no tenant, or everything if tenant is "". It does not check who is asking.
func (m *Metrics) Handler(tenant string) http.Handler {
	// The registry is built for each scrape, so a gateway that nobody scrapes pays nothing for it.
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		registry := prometheus.NewRegistry()
		registry.MustRegister(
			m.snapshot(tenant),
			collectors.NewGoCollector(),
			collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}),
		)
		promhttp.HandlerFor(registry, promhttp.HandlerOpts{ErrorHandling: promhttp.ContinueOnError}).ServeHTTP(w, r)
	})
}

// Describe implements [prometheus.Collector]. Its registry is used once, so there is nothing to announce.
func (snapshot) Describe(chan<- *prometheus.Desc) {}

// Collect implements [prometheus.Collector].
func (now snapshot) Collect(out chan<- prometheus.Metric) {
	now.collectGauges(out)
	names := []string{"tenant", "server", "status", "decision"}
	calls := describe("calls_total", "Calls and lookups that have ended.", names...)
	duration := describe("call_duration_seconds", "Time from a call's arrival to its reply.", names...)
	raw := describe("raw_tokens_total", "Estimated tokens that models would have read with no gateway.", names...)
	sent := describe("sent_tokens_total", "Estimated tokens that models were sent.", names...)
	for _, s := range now.Series {
		values := []string{s.Tenant, s.Server, s.Status, s.Decision}
		out <- prometheus.MustNewConstMetric(calls, prometheus.CounterValue, float64(s.Calls), values...)
		out <- prometheus.MustNewConstHistogram(duration, s.Calls, s.Seconds, s.cumulativeBuckets(), values...)
		out <- prometheus.MustNewConstMetric(raw, prometheus.CounterValue, float64(s.RawTokens), values...)
		out <- prometheus.MustNewConstMetric(sent, prometheus.CounterValue, float64(s.SentTokens), values...)
	}
}

func (now snapshot) collectGauges(out chan<- prometheus.Metric) {
	if now.InFlight != nil {
		inFlight := describe("calls_in_flight", "Calls running now.")
		out <- prometheus.MustNewConstMetric(inFlight, prometheus.GaugeValue, float64(*now.InFlight))
	}
	serverUp := describe("server_up", "Whether an upstream server is up.", "server")
	for name, isUp := range now.Servers {
		var up float64
		if isUp {
			up = 1
		}
		if isLabel(name) {
			out <- prometheus.MustNewConstMetric(serverUp, prometheus.GaugeValue, up, name)
		}
	}
}

func describe(name, help string, labelNames ...string) *prometheus.Desc {
	return prometheus.NewDesc("contextweaver_"+name, help, labelNames, nil)
}

func (s *series) cumulativeBuckets() map[float64]uint64 {
	buckets := make(map[float64]uint64, len(bucketSeconds))
	var calls uint64
	for i, bound := range bucketSeconds {
		calls += s.buckets[i]
		buckets[bound] = calls
	}
	return buckets
}
