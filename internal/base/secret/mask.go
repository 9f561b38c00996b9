// Package secret finds secrets, and keeps them out of logs, events and errors.
//
// A [Set] gathers the secrets in settings, by their names and their looks. [New] makes
// [Secrets] of them, which mask text, errors and loggers. [IsField] judges a key in data.
package secret

import (
	"context"
	"errors"
	"log/slog"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"contextweaver/internal/base/rawjson"
)

const (
	mask = "[redacted]"
	// minLineBytes keeps a secret's short lines, such as a lone brace, from being masked everywhere.
	minLineBytes = 16
)

// Secrets masks a set of values. The nil *Secrets masks nothing.
type Secrets struct{ hide func(string) string }

// New masks values, also where they are quoted in JSON, Go or a URL.
func New(values []string) *Secrets {
	var pairs []string
	for _, form := range Spellings(values) {
		pairs = append(pairs, form, mask)
	}
	if pairs == nil {
		return nil
	}
	return &Secrets{strings.NewReplacer(pairs...).Replace}
}

// Then returns secrets that also mask what hide does.
func (s *Secrets) Then(hide func(string) string) *Secrets {
	return &Secrets{func(text string) string { return hide(s.Hide(text)) }}
}

// Spellings returns the forms in which values may be written. The longest
// come first, since a secret that starts with another must be masked whole.
func Spellings(values []string) (forms []string) {
	for _, value := range values {
		if value != "" {
			forms = append(forms, spellings(value)...)
		}
	}
	slices.SortFunc(forms, longestFirst)
	return slices.Compact(forms)
}

// spellings includes the lines of a secret such as a private key, since a server's output is logged a line at a time.
func spellings(secret string) []string {
	inJSON, inGo := string(rawjson.Quote(secret)), strconv.Quote(secret)
	forms := []string{secret, inJSON[1 : len(inJSON)-1], inGo[1 : len(inGo)-1], url.QueryEscape(secret), url.PathEscape(secret)}
	for line := range strings.Lines(secret) {
		if line = strings.TrimSpace(line); len(line) >= minLineBytes {
			forms = append(forms, line)
		}
	}
	return forms
}

// Hide returns text with the secrets masked.
func (s *Secrets) Hide(text string) string {
	if s == nil {
		return text
	}
	return s.hide(text)
}

// Error returns an error with the secrets masked in its text. [errors.Is] still sees through it.
func (s *Secrets) Error(err error) error {
	if err == nil {
		return nil
	}
	if text := s.Hide(err.Error()); text != err.Error() {
		return maskedError{text, err}
	}
	return err
}

// A maskedError has no Unwrap, which would give the secrets away again.
type maskedError struct {
	text     string
	unmasked error
}

func (e maskedError) Error() string        { return e.text }
func (e maskedError) Is(target error) bool { return errors.Is(e.unmasked, target) }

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
		masked.AddAttrs(h.masked(attr))
	}
	return h.Handler.Handle(ctx, masked)
}

func (h handler) WithAttrs(attrs []slog.Attr) slog.Handler {
	masked := make([]slog.Attr, len(attrs))
	for i, attr := range attrs {
		masked[i] = h.masked(attr)
	}
	return handler{Handler: h.Handler.WithAttrs(masked), hide: h.hide}
}

func (h handler) WithGroup(name string) slog.Handler {
	return handler{Handler: h.Handler.WithGroup(name), hide: h.hide}
}

func (h handler) masked(attr slog.Attr) slog.Attr {
	text := attr.Value.Resolve().String()
	if hidden := h.hide(text); hidden != text {
		return slog.String(attr.Key, hidden)
	}
	return attr
}
