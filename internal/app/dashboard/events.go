package dashboard

import (
	"net/http"
	"net/url"
	"time"

	"contextweaver/internal/base/identity"
	"contextweaver/internal/govern/approval"
	"contextweaver/internal/govern/audit"
	"contextweaver/internal/store"
)

// searchTime is how long a visitor waits for a page, before it says how far the search got.
const searchTime = 3 * time.Second

// An eventList is a page of Calls or Audit.
type eventList struct {
	listing
	Filters     *filters
	Outcomes    []string
	Suggestions suggestions
	Problem     error     // with the filters
	Reached     time.Time // set if the search stopped early
	Hidden      bool      // the list is empty only because its events are closed to the visitor
}

func callTypes() []string {
	return []string{audit.ToolCall, audit.PolicyEvaluation, audit.ExecutionBlocked}
}

func callOutcomes() []string {
	return []string{audit.OK, audit.Failed, audit.Refused, audit.Held, audit.DryRun, audit.Cancelled, audit.Started}
}

func (d *dashboard) calls(r request) (any, error) {
	return d.events(r, audit.Query{Types: callTypes()}, callOutcomes())
}

func (d *dashboard) audit(r request) (any, error) {
	outcomes := append(callOutcomes(), audit.Approved, audit.Denied, audit.ToolsChanged, audit.ToolsTrusted, audit.MemoryReviewed)
	return d.events(r, audit.Query{Governed: true}, outcomes)
}

// events returns a page of those among all that fit the visitor's filters.
func (d *dashboard) events(r request, all audit.Query, outcomes []string) (any, error) {
	l := eventList{Filters: filtersOf(r), Outcomes: outcomes, Suggestions: d.suggest(r)}
	q := all
	q.Permitted, q.Limit, q.Cursor = true, pageSize, r.FormValue("cursor")
	l.Problem = l.Filters.narrow(&q, outcomes)
	if l.Problem != nil {
		return l, nil //nolint:nilerr // The page shows it, with the form to correct it in.
	}
	page, err := d.Events.Search(r.Context(), r.who, q, searchTime)
	if err != nil {
		return nil, err
	}
	l.listing, l.Reached = newListing(r, page.Events, page.Next), page.Reached
	if len(page.Events) == 0 && !l.Filters.Any() {
		l.Hidden, err = d.hasAny(r, all)
	}
	return l, err
}

// latestCalls returns those that the visitor may see. With few grants, they can be far apart in a long trail.
func (d *dashboard) latestCalls(r request, since time.Time, limit int) (audit.Page, error) {
	q := audit.Query{Types: callTypes(), Permitted: true, Since: since, Limit: limit}
	return d.Events.Search(r.Context(), r.who, q, searchTime)
}

// hasAny reports whether the tenant has an event for q, open to the visitor or not.
func (d *dashboard) hasAny(r request, q audit.Query) (bool, error) {
	q.Limit = 1
	found, _, err := d.Events.Find(r.Context(), r.who, q)
	return len(found) > 0, err
}

// counterpart leads from a person's decision to the call that was held, and from a call to the decision on it.
func (d *dashboard) counterpart() http.HandlerFunc {
	return d.admit(identity.AdminRead, func(w http.ResponseWriter, r request) {
		path, err := d.counterpartPath(r)
		if err != nil {
			d.fail(w, r, err)
			return
		}
		http.Redirect(w, r.Request, Path+path, http.StatusSeeOther)
	})
}

func (d *dashboard) counterpartPath(r request) (string, error) {
	e, err := d.Events.Get(r.Context(), r.who, r.PathValue("id"))
	if err != nil {
		return "", err
	}
	if e.ApprovalID == "" || !r.who.MaySee(e.Source) {
		return "", store.ErrNotFound
	}
	q := audit.Query{ApprovalID: e.ApprovalID, Types: []string{audit.Approval}, Permitted: true, Limit: 1}
	if e.Type == audit.Approval {
		q.Types, q.Decisions, q.Until = callTypes(), []string{audit.Review}, e.Time
	}
	found, _, err := d.Events.Find(r.Context(), r.who, q)
	if err != nil {
		return "", err
	}
	if len(found) > 0 {
		return "calls/" + found[0].ID, nil
	}
	if held, err := d.Approvals.Get(r.Context(), r.who.Tenant, e.ApprovalID); err == nil && held.State == approval.Pending {
		return "approvals", nil
	}
	// The call expired undecided, or was decided in the agent's client while it waited. Show all that is on record.
	return "audit?q=" + url.QueryEscape(e.ApprovalID), nil
}
