package view

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"unicode/utf8"

	"contextweaver/internal/results/jq"
	"contextweaver/internal/results/membudget"
	"contextweaver/internal/results/sandbox"
)

// jq shows a filter's output from the offset on.
func (v viewer) jq(ctx context.Context) (Page, error) {
	q := jq.Query{Filter: v.sel.JQ, Offset: v.sel.Offset, MaxBytes: v.maxChars() + utf8.UTFMax}
	out, _, err := runJQ(ctx, q, stored(v.a))
	if err != nil {
		return Page{}, err
	}
	text := out.Text
	if out.More {
		text = text[:runeStart(text, v.maxChars())]
	}
	if hinted, ok := v.hintIfEmpty(out); ok {
		return hinted, nil
	}
	w := window{raw: string(text), start: v.sel.Offset, isLast: !out.More}
	if out.Hint == jq.LinesHint {
		w.remark = out.Hint
	}
	return v.show(w, func(_ string, next int64) (string, Selector) {
		return fmt.Sprintf("Cut at byte %d of the output.", next), Selector{JQ: v.sel.JQ, Offset: next}
	})
}

// hintIfEmpty describes the input when the output is nothing, or nothing but
// null, which is how jq answers a wrong path.
func (v viewer) hintIfEmpty(out jq.Output) (Page, bool) {
	isWhole := v.sel.Offset == 0 && !out.More
	onlyNulls := len(bytes.ReplaceAll(out.Text, []byte("null\n"), nil)) == 0
	if !isWhole || !onlyNulls {
		return Page{}, false
	}
	page := Page{Data: string(out.Text), Note: out.Hint}
	if page.Data == "" {
		page.Note = sentences("No results.", page.Note)
	}
	return page, v.fits(page)
}

// runJQ runs a filter on a text, and also returns the text's bytes.
func runJQ(ctx context.Context, q jq.Query, t text) (out jq.Output, data []byte, err error) {
	release, err := membudget.Reserve(ctx, membudget.WeighSandboxed(t.size))
	if err != nil {
		return jq.Output{}, nil, err
	}
	defer release()
	out, err = jq.Run(ctx, q, func() (_ []byte, err error) {
		data, err = t.read(ctx, 0, t.size)
		return data, err
	})
	if fault, ok := errors.AsType[sandbox.Fault](err); ok {
		err = badSelector("jq: %s", sentences(fault.Error()+".", out.Hint))
	}
	return out, data, err
}
