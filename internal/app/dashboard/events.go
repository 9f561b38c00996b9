package dashboard

import (
	"slices"

	"contextweaver/internal/govern/audit"
)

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
