package dashboard

import "net/url"

// A listing is one page of a list.
type listing struct {
	Items any
	Query string // the words that were searched for
	Next  string // the link to the next page, or ""
	About any    // what the list belongs to
}

func newListing(r request, items any, cursor string) listing {
	l := listing{Items: items, Query: r.FormValue("q")}
	if cursor != "" {
		l.Next = "?" + url.Values{"q": {l.Query}, "cursor": {cursor}}.Encode()
	}
	return l
}
