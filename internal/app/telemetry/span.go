package telemetry

import (
	"cmp"
	"strings"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/trace"

	"contextweaver/internal/base/fault"
	"contextweaver/internal/govern/audit"
	"contextweaver/internal/mcp/protocol"
)

const callTool = "tools/call"

// A Span is one call in a trace. The zero Span does nothing.
type Span struct{ span trace.Span }

// End closes the span, and describes it by the call's event.
func (s Span) End(e *audit.Event) {
	if s.span == nil {
		return
	}
	if s.span.IsRecording() {
		s.describe(e)
	}
	s.span.End()
}

// describe follows OpenTelemetry's conventions for MCP, and puts the rest under "contextweaver.".
func (s Span) describe(e *audit.Event) {
	s.name(e)
	s.set("contextweaver.tenant", e.Tenant)
	s.set("contextweaver.status", e.Status)
	s.set("contextweaver.decision", e.Decision)
	s.set("contextweaver.policy", e.Policy)
	s.span.SetAttributes(
		attribute.Int("contextweaver.raw_tokens", e.RawTokens),
		attribute.Int("contextweaver.sent_tokens", e.SentTokens),
	)
	// A dry run is refused too, but has no code and is no error.
	if e.Status == audit.Failed || e.Code != "" {
		s.set("error.type", cmp.Or(e.Code, "tool_error"))
		s.span.SetStatus(codes.Error, "")
	}
}

func (s Span) name(e *audit.Event) {
	tool := e.ToolID
	_, method, hasServer := strings.Cut(tool, ".")
	switch {
	case e.Type == audit.Lookup && hasServer:
		tool = "tool_view" // whose event names the tool that made the artifact
	case method == protocol.ReadResource || method == protocol.GetPrompt:
		s.span.SetName(method)
		s.set("mcp.method.name", method)
		return
	}
	// Backends index span names, so an id that a caller made up stays out of them.
	if e.Code != string(fault.ToolNotFound) {
		s.span.SetName(callTool + " " + validText(tool))
	}
	s.set("mcp.method.name", callTool)
	s.set("gen_ai.operation.name", "execute_tool")
	s.set("gen_ai.tool.name", tool)
}

func (s Span) set(key, value string) {
	if value != "" {
		s.span.SetAttributes(attribute.String(key, validText(value)))
	}
}

// validText keeps one caller's bad bytes from failing the encoding of a whole batch.
func validText(text string) string { return strings.ToValidUTF8(text, "\uFFFD") }
