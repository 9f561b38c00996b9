package view

import (
	"context"
	"fmt"
	"sort"
	"strings"

	"contextweaver/internal/results/records"
	"contextweaver/internal/results/summary"
)

// search shows whole records, best first, after skipping as many as the offset says.
func (v viewer) search(ctx context.Context) (Page, error) {
	if len(v.sel.Search) > maxPatternBytes {
		return Page{}, badSelector("search has %d bytes; shorten it to %d", len(v.sel.Search), maxPatternBytes)
	}
	data, release, err := stored(v.a).readToSplit(ctx)
	if err != nil {
		return Page{}, err
	}
	defer release()
	doc := records.Split(data)
	results := summary.Search(data, doc, v.sel.Search, summary.FinderOf(ctx, v.model, doc, v.sel.Search))
	r := ranking{viewer: v, results: results, notFound: results.NotFound()}
	switch found := int64(results.Len()); {
	case found == 0:
		return Page{Note: sentences("No record matches.", r.notFound, "Try other words, or grep.")}, nil
	case v.sel.Offset >= found:
		return Page{}, badSelector("offset %d is past the %s found; leave it out", v.sel.Offset, count(found, "record", "records"))
	}
	return r.fill()
}

// ranking makes a page of the results of a search.
type ranking struct {
	viewer
	results  *summary.Results
	notFound string
}

func (r ranking) fill() (Page, error) {
	from := int(r.sel.Offset)
	most := min(r.results.Len()-from, r.budget)
	pageOf := func(n int) Page { return r.page(r.results.List(from, n), n) }
	if whole := pageOf(most); r.fits(whole) {
		return whole, nil
	}
	if n := sort.Search(most-1, func(n int) bool { return !r.fits(pageOf(n + 1)) }); n > 0 {
		return pageOf(n), nil
	}
	first := strings.TrimSuffix(r.results.List(from, 1), "\n")
	return r.cut(first, func(shown string) Page { return r.page(shown+"…\n", 1) })
}

// page returns the page whose text lists n records.
func (r ranking) page(text string, n int) Page {
	found, next := int64(r.results.Len()), r.sel.Offset+int64(n)
	note := count(found, "record", "records") + ", best first."
	if found == summary.MaxMatches {
		note = fmt.Sprintf("These are from the best %d records; grep or jq finds every one.", found)
	}
	note = sentences(r.notFound, note)
	if next < found {
		note = sentences(note, fmt.Sprintf("Cut after %d.", next), r.continuation(Selector{Search: r.sel.Search, Offset: next}))
	}
	return Page{text, note}
}
