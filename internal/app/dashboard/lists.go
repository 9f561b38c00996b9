package dashboard

import (
	"maps"
	"net/url"
	"slices"
)

// maxBackBytes bounds the cursors that a link keeps for going back: some 80 pages of calls.
const maxBackBytes = 2000

// A listing is one page of a list.
type listing struct {
	Items any
	Query string // the words that were searched for
	About any    // what the list belongs to
	// These are links to other pages of the same search, or "".
	First, Previous, Next string
}

// newListing returns the page that r asks for, which the cursor next follows. Cursors only go forward,
// so each link has those of the pages before it in the parameter "back".
func newListing(r request, items any, next string) listing {
	params := r.URL.Query()
	maps.DeleteFunc(params, func(name string, values []string) bool { return name != "back" && values[0] == "" })
	cursor, back := params.Get("cursor"), params["back"]
	link := func(cursor string, back []string) string {
		to := url.Values{}
		maps.Copy(to, params)
		to["cursor"], to["back"] = []string{cursor}, back
		if cursor == "" {
			to.Del("cursor")
		}
		return r.URL.EscapedPath() + "?" + to.Encode()
	}

	l := listing{Items: items, Query: params.Get("q")}
	if cursor != "" {
		l.First = link("", nil)
	}
	if n := len(back); n > 0 {
		l.Previous = link(back[n-1], back[:n-1])
	}
	if next != "" {
		l.Next = link(next, latest(append(back, cursor)))
	}
	return l
}

// latest returns as many of the last cursors as fit in a link.
func latest(cursors []string) []string {
	size := 0
	for i, cursor := range slices.Backward(cursors) {
		size += len(cursor)
		if size > maxBackBytes {
			return cursors[i+1:]
		}
	}
	return cursors
}
