package view

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"unicode/utf8"

	"contextweaver/internal/base/rawjson"
	"contextweaver/internal/results/jq"
	"contextweaver/internal/results/records"
	"contextweaver/internal/results/sandbox"
)

// jq shows a filter's output from the offset on.
func (v viewer) jq(ctx context.Context) (Page, error) {
	f := filterRun{text: stored(v.a)}
	out, err := f.run(ctx, jq.Query{Filter: v.sel.JQ, Offset: v.sel.Offset, MaxBytes: v.maxChars() + utf8.UTFMax})
	if err != nil {
		return Page{}, err
	}
	text := out.Text
	if out.More {
		text = text[:runeStart(text, v.maxChars())]
	}
	if hinted, ok := v.hintIfEmpty(out, f); ok {
		return hinted, nil
	}
	w := window{raw: string(text), start: v.sel.Offset, isLast: !out.More, remark: f.caveat}
	return v.show(w, func(_ string, next int64) (string, Selector) {
		return fmt.Sprintf("Cut at byte %d of the output.", next), Selector{JQ: v.sel.JQ, Offset: next}
	})
}

// hintIfEmpty describes the input when the output is nothing, or nothing but
// null, which is how jq answers a wrong path.
func (v viewer) hintIfEmpty(out jq.Output, f filterRun) (Page, bool) {
	isWhole := v.sel.Offset == 0 && !out.More
	onlyNulls := len(bytes.ReplaceAll(out.Text, []byte("null\n"), nil)) == 0
	if !isWhole || !onlyNulls {
		return Page{}, false
	}
	page := Page{Data: string(out.Text), Note: f.hint()}
	if page.Data == "" {
		page.Note = sentences("No results.", page.Note)
	}
	return page, v.fits(page)
}

// filterRun is one run of a filter on a text, and what was learnt of the text.
type filterRun struct {
	text text

	data   []byte // the text's bytes
	input  []byte // data as JSON
	caveat string // for the note, if data has no JSON form
}

func (f *filterRun) run(ctx context.Context, q jq.Query) (jq.Output, error) {
	out, err := jq.Run(ctx, q, func() ([]byte, error) {
		err := f.load(ctx)
		return f.input, err
	})
	if fault, ok := errors.AsType[sandbox.Fault](err); ok {
		return out, badSelector("jq: %s", sentences(fault.Error()+".", f.hint()))
	}
	return out, err
}

// load reads the text and finds its JSON form.
func (f *filterRun) load(ctx context.Context) (err error) {
	if f.data, err = f.text.read(ctx, 0, f.text.size); err != nil {
		return err
	}
	if doc := records.Split(f.data); doc.JSON != nil {
		f.input = doc.JSON()
	}
	if f.input == nil {
		f.input = linesAsJSON(f.data)
		f.caveat = "This is neither whole JSON nor a table, so jq gets an array of its lines; " +
			"grep, search and lines may suit it better."
	}
	return nil
}

// hint tells the author of a filter what it was given.
func (f *filterRun) hint() string {
	if f.caveat != "" || f.input == nil {
		return f.caveat
	}
	return "The top level is " + jq.Shape(f.input) + "."
}

func linesAsJSON(data []byte) []byte {
	array := append(make([]byte, 0, len(data)+len(data)/8), '[')
	for line := range bytes.Lines(bytes.TrimPrefix(data, []byte("\ufeff"))) {
		if len(array) > 1 {
			array = append(array, ',')
		}
		line = bytes.TrimSuffix(line, []byte("\n"))
		line = bytes.TrimSuffix(line, []byte("\r"))
		array = rawjson.AppendString(array, line)
	}
	return append(array, ']')
}
