// Package redact keeps configured secrets out of logs, events and errors.
package redact

import (
	"context"
	"log/slog"
	"net/url"
	"strings"

	"contextweaver/internal/rawjson"
)

// Mask stands where a secret was.
const Mask = "[redacted]"

// Secrets masks a set of values. The nil *Secrets masks nothing.
type Secrets struct{ replacer *strings.Replacer }

// New masks values, which must come longest first, also where they are quoted in JSON or a URL.
func New(values []string) *Secrets {
	var pairs []string
	for _, value := range values {
		quoted := rawjson.Quote(value)
		pairs = append(pairs, value, Mask, string(quoted[1:len(quoted)-1]), Mask, url.QueryEscape(value), Mask)
	}
	if pairs == nil {
		return nil
	}
	return &Secrets{replacer: strings.NewReplacer(pairs...)}
}

// Hide returns text with the secrets masked.
func (s *Secrets) Hide(text string) string {
	if s == nil {
		return text
	}
	return s.replacer.Replace(text)
}

// Logger returns a logger that masks the secrets in all that it passes to next.
func (s *Secrets) Logger(next *slog.Logger) *slog.Logger {
	return Logger(next, s.Hide)
}

// Logger is [Secrets.Logger] for secrets that may change.
func Logger(next *slog.Logger, hide func(string) string) *slog.Logger {
	return slog.New(handler{Handler: next.Handler(), hide: hide})
}

type handler struct {
	slog.Handler
	hide func(string) string
}

func (h handler) Handle(ctx context.Context, record slog.Record) error {
	masked := slog.NewRecord(record.Time, record.Level, h.hide(record.Message), record.PC)
	for attr := range record.Attrs {
		masked.AddAttrs(h.mask(attr))
	}
	return h.Handler.Handle(ctx, masked)
}

func (h handler) WithAttrs(attrs []slog.Attr) slog.Handler {
	masked := make([]slog.Attr, len(attrs))
	for i, attr := range attrs {
		masked[i] = h.mask(attr)
	}
	return handler{Handler: h.Handler.WithAttrs(masked), hide: h.hide}
}

func (h handler) WithGroup(name string) slog.Handler {
	return handler{Handler: h.Handler.WithGroup(name), hide: h.hide}
}

func (h handler) mask(attr slog.Attr) slog.Attr {
	text := attr.Value.Resolve().String()
	if hidden := h.hide(text); hidden != text {
		return slog.String(attr.Key, hidden)
	}
	return attr
}
