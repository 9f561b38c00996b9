package view

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"unicode/utf8"

	"contextweaver/internal/base/rawjson"
	"contextweaver/internal/results/sandbox"
	"contextweaver/internal/results/sql"
)

// sql shows a query's output from the offset on.
func (v viewer) sql(ctx context.Context) (Page, error) {
	q := sql.Query{Text: v.sel.SQL, Offset: v.sel.Offset, MaxBytes: v.maxChars() + utf8.UTFMax}
	out, err := runSQL(ctx, q, stored(v.a), v.open)
	if err != nil {
		return Page{}, err
	}
	csv := out.CSV
	if out.More {
		csv = csv[:runeStart(csv, v.maxChars())]
	}
	w := window{raw: string(csv), start: v.sel.Offset, isLast: !out.More, remark: sentences(out.Remarks...)}
	resume := func(_ string, next int64) (string, Selector) {
		return fmt.Sprintf("Cut at byte %d of the output.", next), Selector{SQL: v.sel.SQL, Offset: next}
	}
	page, err := v.show(w, resume)
	if err != nil {
		return Page{}, err
	}
	// A page is cut at a line's end, which may be within a cell.
	rows := wholeRows(page.Data, out.StartsInQuotes)
	if rows == "" || rows == page.Data {
		return page, nil
	}
	w.raw, w.isLast = firstRunes(w.raw, utf8.RuneCountInString(rows)), false
	return v.show(w, resume)
}

// wholeRows returns CSV up to its last line break outside quotes.
func wholeRows(csv string, inQuotes bool) string {
	end := 0
	for i, r := range csv {
		switch {
		case r == '"':
			inQuotes = !inQuotes
		case r == '\n' && !inQuotes:
			end = i + 1
		}
	}
	return csv[:end]
}

// extractSQL returns the whole output of a query as a JSON string.
func extractSQL(ctx context.Context, t text, query string, open Opener, maxBytes int) (json.RawMessage, error) {
	out, err := runSQL(ctx, sql.Query{Text: query, MaxBytes: maxBytes, Lossless: true}, t, open)
	if err != nil {
		return nil, err
	}
	value := rawjson.AppendString(nil, out.CSV)
	switch {
	case out.More || len(value) > maxBytes:
		return nil, tooLarge(maxBytes)
	case !utf8.Valid(out.CSV):
		return nil, notUTF8()
	}
	return value, nil
}

func runSQL(ctx context.Context, q sql.Query, t text, open Opener) (sql.Output, error) {
	out, err := sql.Run(ctx, q, t.source(), func(handle string) (sql.Source, error) {
		if open == nil {
			return sql.Source{}, badSelector("sql: no other result can be joined here; query t alone")
		}
		a, err := open(ctx, handle)
		if err != nil {
			return sql.Source{}, err
		}
		return stored(a).source(), nil
	})
	_, isFault := errors.AsType[sandbox.Fault](err)
	_, isMendable := errors.AsType[*sql.QueryError](err)
	if isFault || isMendable {
		return out, badSelector("sql: %v", err)
	}
	return out, err
}

func (t text) source() sql.Source {
	read := func(ctx context.Context) ([]byte, error) { return t.read(ctx, 0, t.size) }
	return sql.Source{Size: t.size, Read: read}
}
