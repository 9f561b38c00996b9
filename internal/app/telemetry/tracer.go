package telemetry

import (
	"cmp"
	"context"
	"encoding/json"
	"log/slog"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/go-logr/logr"
	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/sdk/resource"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"

	"contextweaver/internal/base/rawjson"
	"contextweaver/internal/base/secret"
	"contextweaver/internal/base/version"
)

const (
	// flushTimeout bounds how long a collector can delay the gateway's exit.
	flushTimeout = 2 * time.Second
)

// A Tracer sends a span for each call to an OTLP/HTTP collector. Spans queue in
// the background and are dropped when the queue is full, so no call waits for
// the collector. A nil Tracer is valid, and does nothing.
type Tracer struct {
	provider *sdktrace.TracerProvider
	tracer   trace.Tracer
	log      *slog.Logger
}

// NewTracer returns the tracer that the standard OTEL_ variables ask for: nil
// unless they name an endpoint. If they are wrong it warns, and tracing is off.
func NewTracer(ctx context.Context, log *slog.Logger) *Tracer {
	endpoint := exporterSetting("ENDPOINT")
	if endpoint == "" || envIs("OTEL_SDK_DISABLED", "true") || envIs("OTEL_TRACES_EXPORTER", "none") {
		return nil
	}
	// The exporter would fall back on an address that nobody asked for.
	u, err := url.Parse(endpoint)
	isWebURL := err == nil && u.Host != "" && (u.Scheme == "http" || u.Scheme == "https")
	if !isWebURL {
		log.Warn("tracing is off: the OTLP endpoint must be a URL such as http://localhost:4318")
		return nil
	}
	if strings.EqualFold(exporterSetting("PROTOCOL"), "grpc") {
		log.Warn("the OTLP protocol is set to grpc, but traces are sent over HTTP; point the endpoint at the collector's HTTP port, usually 4318")
	}
	// A collector's refusal is logged, and may echo the request's headers.
	log = secret.New(headerSecrets()).Logger(log)
	// The SDK reports bad settings and failed exports only through these globals.
	otel.SetLogger(logr.FromSlogHandler(log.Handler()))
	otel.SetErrorHandler(otel.ErrorHandlerFunc(func(err error) { log.Warn("tracing failed", "error", err) }))
	exporter, err := otlptracehttp.New(ctx)
	if err != nil {
		log.Warn("tracing is off: check the OTEL_EXPORTER_OTLP_ variables", "error", err)
		return nil
	}
	service, err := resource.New(ctx,
		resource.WithAttributes(attribute.String("service.name", version.Name), attribute.String("service.version", version.Number)),
		resource.WithTelemetrySDK(), resource.WithFromEnv())
	if err != nil {
		log.Warn("part of OTEL_RESOURCE_ATTRIBUTES is ignored", "error", err)
	}
	provider := sdktrace.NewTracerProvider(sdktrace.WithBatcher(exporter), sdktrace.WithResource(service))
	return &Tracer{provider: provider, tracer: provider.Tracer(version.Name), log: log}
}

func exporterSetting(name string) string {
	return cmp.Or(env("OTEL_EXPORTER_OTLP_TRACES_"+name), env("OTEL_EXPORTER_OTLP_"+name))
}

// headerSecrets returns the last word of each header that goes to the collector, as in "Authorization=Bearer%20TOKEN".
func headerSecrets() []string {
	secrets := secret.Set{}
	for header := range strings.SplitSeq(exporterSetting("HEADERS"), ",") {
		_, value, _ := strings.Cut(header, "=")
		value, _ = url.PathUnescape(strings.TrimSpace(value)) // the exporter leaves out what does not decode
		secrets.Suspect(secret.WithoutScheme(value))
	}
	return secrets.Values()
}

func env(name string) string { return strings.TrimSpace(os.Getenv(name)) }

func envIs(name, value string) bool { return strings.EqualFold(env(name), value) }

// FromHeader returns ctx with the W3C trace context of an HTTP request, if it has one.
func (t *Tracer) FromHeader(ctx context.Context, h http.Header) context.Context {
	if t == nil {
		return ctx
	}
	return propagation.TraceContext{}.Extract(ctx, propagation.HeaderCarrier(h))
}

// Start opens a span. Its parent is the valid traceparent in meta, which is a
// request's _meta and may be empty, or else the span in ctx.
func (t *Tracer) Start(ctx context.Context, meta json.RawMessage) (context.Context, Span) {
	if t == nil {
		return ctx, Span{}
	}
	if parent := rawjson.GetString(meta, "traceparent"); parent != "" {
		carrier := propagation.MapCarrier{"traceparent": parent, "tracestate": rawjson.GetString(meta, "tracestate")}
		ctx = propagation.TraceContext{}.Extract(ctx, carrier)
	}
	ctx, span := t.tracer.Start(ctx, callTool, trace.WithSpanKind(trace.SpanKindServer))
	return ctx, Span{span}
}

// Close sends the spans that are queued, for at most two seconds.
func (t *Tracer) Close() {
	if t == nil {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), flushTimeout)
	defer cancel()
	if err := t.provider.Shutdown(ctx); err != nil {
		t.log.Warn("the last spans were not sent", "error", err)
	}
}
