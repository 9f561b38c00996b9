package view

import (
	"bytes"
	"context"
	"encoding/json"
	"unicode/utf8"

	"contextweaver/internal/base/rawjson"
	"contextweaver/internal/results/artifactstore"
	"contextweaver/internal/results/jq"
	"contextweaver/internal/results/membudget"
	"contextweaver/internal/results/records"
)

// Extract returns a part of a as one JSON value, to stand in a call's arguments:
// the only result of sel.JQ, or else text as a string. The
// value is never cut or altered. One whose JSON takes more than maxBytes, or
// whose text is not UTF-8, is an [ErrBadSelector].
func Extract(ctx context.Context, a *artifactstore.Artifact, sel Selector, open Opener, maxBytes int) (json.RawMessage, error) {
	return extract(ctx, stored(a), sel, open, maxBytes)
}

// ExtractBytes is [Extract] for a result that is not stored.
func ExtractBytes(ctx context.Context, data []byte, sel Selector, open Opener, maxBytes int) (json.RawMessage, error) {
	return extract(ctx, inMemory(data), sel, open, maxBytes)
}

func extract(ctx context.Context, t text, sel Selector, open Opener, maxBytes int) (json.RawMessage, error) {
	forViewsOnly := sel.Search != "" || sel.Offset != 0
	switch {
	case forViewsOnly || sel.kinds() > 1:
		return nil, badSelector("a reference takes at most one of lines, grep, jq, sql and part")
	case sel.Grep != "":
		return extractMatches(ctx, t, sel.Grep, maxBytes)
	case sel.SQL != "":
		return extractSQL(ctx, t, sel.SQL, open, maxBytes)
	case sel.Part != "":
		return extractPart(ctx, t, sel.Part, maxBytes)
	case sel.JQ != "":
		return extractValue(ctx, t, sel.JQ, maxBytes)
	}
	return extractText(ctx, t, sel.Lines, maxBytes)
}

func extractText(ctx context.Context, t text, lines string, maxBytes int) (_ json.RawMessage, err error) {
	r := lineRange{end: t.size}
	if lines != "" {
		if r, err = t.locate(ctx, lines); err != nil {
			return nil, err
		}
	}
	if r.end-r.start > int64(maxBytes) {
		return nil, tooLarge(maxBytes)
	}
	release, err := membudget.Reserve(ctx, 2*(r.end-r.start)) // as text and as JSON
	if err != nil {
		return nil, err
	}
	defer release()
	data, err := t.read(ctx, r.start, r.end)
	if err != nil {
		return nil, err
	}
	return asString(data, maxBytes)
}

// extractMatches returns the lines that a grep view would count, whole and as they are stored.
func extractMatches(ctx context.Context, t text, expr string, maxBytes int) (json.RawMessage, error) {
	pattern, _, err := compile(expr)
	if err != nil {
		return nil, err
	}
	release, err := membudget.Reserve(ctx, t.size+min(t.size, int64(maxBytes))) // and the lines that match
	if err != nil {
		return nil, err
	}
	defer release()
	data, err := t.read(ctx, 0, t.size)
	if err != nil {
		return nil, err
	}
	ctx, cancel := withGrepLimit(ctx, grepTime(t.size))
	defer cancel()
	var matches []byte
	for line := range bytes.Lines(data) {
		shown := bytes.TrimRight(line, "\r\n")
		if hasControls(shown) {
			shown = records.AppendDisplayed(nil, shown)
		}
		if pattern.matches(ctx, shown) {
			if len(matches)+len(line) > maxBytes {
				return nil, tooLarge(maxBytes)
			}
			matches = append(matches, line...)
		}
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
	}
	if matches == nil { // An empty value would pass for success, and may overwrite a file.
		return nil, badSelector("no line matches the reference's grep; try it with tool_view first")
	}
	return asString(matches, maxBytes)
}

// asString returns text as a JSON string.
func asString(data []byte, maxBytes int) (json.RawMessage, error) {
	if !utf8.Valid(data) {
		return nil, notUTF8()
	}
	value := rawjson.AppendString(nil, data)
	if len(value) > maxBytes {
		return nil, tooLarge(maxBytes)
	}
	return value, nil
}

func extractValue(ctx context.Context, t text, filter string, maxBytes int) (json.RawMessage, error) {
	out, data, err := runJQ(ctx, jq.Query{Filter: filter, Single: true, MaxBytes: maxBytes}, t)
	switch {
	case err != nil:
		return nil, err
	case out.More:
		return nil, tooLarge(maxBytes)
	}
	mayBeAltered := hasReplacement(out.Text) && !utf8.Valid(data)
	if mayBeAltered || !utf8.Valid(out.Text) {
		return nil, notUTF8()
	}
	return out.Text, nil
}

// hasReplacement reports whether JSON holds U+FFFD, which is what a byte that is
// not UTF-8 turns into on its way through a filter.
func hasReplacement(value []byte) bool {
	return bytes.Contains(value, []byte("\ufffd")) || bytes.Contains(value, []byte(`\ufffd`))
}

func tooLarge(maxBytes int) error {
	return badSelector("the value is over the limit of %d bytes; pick a part of it with a selector", maxBytes)
}

func notUTF8() error {
	return badSelector("the text is not valid UTF-8, so JSON cannot carry it unchanged; " +
		"pick a part that is, with a selector")
}
