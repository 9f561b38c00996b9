package dashboard

import (
	"net/url"
	"slices"

	"contextweaver/internal/govern/audit"
	"contextweaver/internal/memory"
	"contextweaver/internal/memory/episode"
)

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

// mayRead keeps the events whose source is open to the visitor. The log gives an admin the others too.
func (r request) mayRead(events []audit.Event) []audit.Event {
	return slices.DeleteFunc(events, func(e audit.Event) bool { return !r.who.MaySee(e.Source) })
}

func callTypes() []string {
	return []string{audit.ToolCall, audit.PolicyEvaluation, audit.ExecutionBlocked}
}

func (d *dashboard) calls(r request) (any, error) {
	return d.events(r, audit.Query{Types: callTypes()})
}

func (d *dashboard) audit(r request) (any, error) { return d.events(r, audit.Query{Governed: true}) }

func (d *dashboard) events(r request, q audit.Query) (any, error) {
	q.Limit, q.Cursor = pageSize, r.FormValue("cursor")
	found, next, err := d.Events.Find(r.Context(), r.who, q)
	return newListing(r, r.mayRead(found), next), err
}

func (d *dashboard) browse(r request) (any, error) {
	lines, err := d.Browse(r.Context(), r.who, r.FormValue("q"))
	return newListing(r, lines, ""), err
}

func (d *dashboard) episodes(r request) (any, error) {
	found, next, err := d.Episodes.Search(r.Context(), r.who, episode.Query{
		Words:         r.FormValue("q"),
		Cursor:        r.FormValue("cursor"),
		Limit:         pageSize,
		AllWorkspaces: true,
	})
	return newListing(r, found, next), err
}

func (d *dashboard) episode(r request) (any, error) {
	e, err := d.Episodes.Get(r.Context(), r.who, r.PathValue("id"))
	if err != nil {
		return nil, err
	}
	steps, next, err := d.Episodes.Steps(r.Context(), r.who, e.ID, pageSize, r.FormValue("cursor"))
	l := newListing(r, r.mayRead(steps), next)
	l.About = e
	return l, err
}

func (d *dashboard) memories(r request) (any, error) {
	found, next, err := d.Memories.Find(r.Context(), r.who, memory.Query{
		Words:         r.FormValue("q"),
		Cursor:        r.FormValue("cursor"),
		Limit:         pageSize,
		AllWorkspaces: true,
		Statuses:      memory.Statuses(),
	})
	return newListing(r, found, next), err
}
