package view

import (
	"context"
	"fmt"
	"sort"
	"strings"

	"contextweaver/internal/results/records"
	"contextweaver/internal/results/summary"
)

// maxMatches is how far down its ranking a search can be followed.
const maxMatches = 200

// search shows whole records, best first, after skipping as many as the offset says.
func (v viewer) search(ctx context.Context) (Page, error) {
	if len(v.sel.Search) > maxPatternBytes {
		return Page{}, badSelector("search has %d bytes; shorten it to %d", len(v.sel.Search), maxPatternBytes)
	}
	data, err := stored(v.a).read(ctx, 0, v.a.Size)
	if err != nil {
		return Page{}, err
	}
	r := ranking{viewer: v, matches: summary.Search(data, records.Split(data), v.sel.Search, maxMatches)}
	switch found := int64(len(r.matches)); {
	case found == 0:
		return Page{Note: "No record matches. Try other words, or grep."}, nil
	case v.sel.Offset >= found:
		return Page{}, badSelector("offset %d is past the %s found; leave it out", v.sel.Offset, count(found, "record", "records"))
	}
	return r.fill()
}

// ranking makes a page of the matches of a search.
type ranking struct {
	viewer
	matches []summary.Match
}

func (r ranking) fill() (Page, error) {
	var entries []string
	for _, match := range r.matches[r.sel.Offset:] {
		entries = append(entries, match.Place+": "+strings.TrimRight(match.Text, "\n")+"\n")
	}
	if whole := r.page(entries...); r.fits(whole) {
		return whole, nil
	}
	if n := sort.Search(len(entries)-1, func(n int) bool { return !r.fits(r.page(entries[:n+1]...)) }); n > 0 {
		return r.page(entries[:n]...), nil
	}
	return r.cut(entries[0], func(shown string) Page { return r.page(shown + "…\n") })
}

func (r ranking) page(entries ...string) Page {
	found, next := int64(len(r.matches)), r.sel.Offset+int64(len(entries))
	total := count(found, "record matches", "records match") + ", best first."
	if found == maxMatches {
		total = fmt.Sprintf("These are from the best %d records; grep or jq finds every one.", found)
	}
	page := Page{strings.Join(entries, ""), total}
	if next < found {
		page.Note = sentences(total, fmt.Sprintf("Cut after %d.", next), r.continuation(Selector{Search: r.sel.Search, Offset: next}))
	}
	return page
}
