package telemetry

import (
	"encoding/hex"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	collectorpb "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/proto"

	"contextweaver/internal/base/fault"
	"contextweaver/internal/govern/audit"
)

const endpointVariable = "OTEL_EXPORTER_OTLP_ENDPOINT"

// receiver starts an OTLP/HTTP collector, and leaves its address as the only OTEL_ variable.
func receiver(t *testing.T) chan *tracepb.ResourceSpans {
	t.Helper()
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "OTEL_") {
			t.Setenv(name, "")
		}
	}
	received := make(chan *tracepb.ResourceSpans, 16)
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		var request collectorpb.ExportTraceServiceRequest
		body, _ := io.ReadAll(r.Body)
		if err := proto.Unmarshal(body, &request); err != nil || r.URL.Path != "/v1/traces" {
			t.Errorf("%s: %v", r.URL, err)
		}
		for _, spans := range request.GetResourceSpans() {
			received <- spans
		}
	}))
	t.Cleanup(server.Close)
	t.Setenv(endpointVariable, server.URL)
	return received
}

func TestSpansReachTheCollector(t *testing.T) {
	received := receiver(t)
	t.Setenv("OTEL_SERVICE_NAME", "edge-gateway")
	t.Setenv("OTEL_EXPORTER_OTLP_PROTOCOL", "grpc")
	var log strings.Builder
	tracer := NewTracer(t.Context(), slog.New(slog.NewTextHandler(&log, nil)))

	const traceID, inHeader, inMeta = "0af7651916cd43dd8448eb211c80319c", "b7ad6b7169203331", "00f067aa0ba902b7"
	ctx := tracer.FromHeader(t.Context(), http.Header{"Traceparent": {"00-" + traceID + "-" + inHeader + "-01"}})
	unknown, view := call("acme", "bad\xff"), call("acme", "git.log")
	unknown.Status, unknown.Code, view.Type = audit.Refused, string(fault.ToolNotFound), audit.Lookup
	cases := []struct {
		meta, parent, name string
		event              *audit.Event
	}{
		{`{"traceparent":"00-` + traceID + "-" + inMeta + `-01"}`, inMeta, "tools/call git.log", call("acme", "git.log")},
		{``, inHeader, "resources/read", call("acme", "git.resources/read")},
		{`{"traceparent":"junk"}`, inHeader, "tools/call", unknown},
		{`{"traceparent":7}`, inHeader, "tools/call tool_view", view},
	}
	for _, c := range cases {
		_, span := tracer.Start(ctx, []byte(c.meta))
		span.End(c.event)
	}
	tracer.Close()

	if len(received) != 1 || !strings.Contains(log.String(), "grpc") {
		t.Fatalf("%d batches; log: %s", len(received), &log)
	}
	batch := <-received
	spans := batch.GetScopeSpans()[0].GetSpans()
	if text := batch.String(); len(spans) != len(cases) || strings.Contains(text, "private") || !strings.Contains(text, "edge-gateway") {
		t.Fatalf("batch: %s", text)
	}
	for i, c := range cases {
		span := spans[i]
		failed := span.GetStatus().GetCode() == tracepb.Status_STATUS_CODE_ERROR
		if span.GetName() != c.name || failed != (c.event == unknown) ||
			hex.EncodeToString(span.GetTraceId()) != traceID || hex.EncodeToString(span.GetParentSpanId()) != c.parent {
			t.Errorf("want %q under %s, got %v", c.name, c.parent, span)
		}
	}
}

func TestTracingIsOffUnlessAskedFor(t *testing.T) {
	for _, variable := range [][2]string{
		{endpointVariable, ""}, {endpointVariable, "not a URL"}, {"OTEL_SDK_DISABLED", "TRUE"}, {"OTEL_TRACES_EXPORTER", "none"},
	} {
		received := receiver(t)
		t.Setenv(variable[0], variable[1])
		tracer := NewTracer(t.Context(), slog.New(slog.DiscardHandler))
		if tracer != nil {
			t.Fatalf("tracing is on with %q", variable)
		}
		_, span := tracer.Start(tracer.FromHeader(t.Context(), nil), nil)
		span.End(call("acme", "git.log"))
		tracer.Close()
		if len(received) != 0 {
			t.Errorf("spans were sent with %q", variable)
		}
	}
}

func TestTheCollectorsHeadersStayOutOfTheLog(t *testing.T) {
	receiver(t)
	echo := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		http.Error(w, "refused "+r.Header.Get("Authorization"), http.StatusUnauthorized)
	}))
	defer echo.Close()
	t.Setenv(endpointVariable, echo.URL)
	t.Setenv("OTEL_EXPORTER_OTLP_HEADERS", "Authorization=Bearer%20s3cret-one,Key: s3cret-two,Key=%zzs3cret")
	var log strings.Builder
	tracer := NewTracer(t.Context(), slog.New(slog.NewTextHandler(&log, &slog.HandlerOptions{Level: slog.LevelDebug})))
	_, span := tracer.Start(t.Context(), nil)
	span.End(call("acme", "git.log"))
	tracer.Close()
	if got := log.String(); strings.Contains(got, "s3cret") || !strings.Contains(got, "refused Bearer") || !strings.Contains(got, "parse headers") {
		t.Errorf("logged %s", got)
	}
}
