package audit

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"contextweaver/internal/base/identity"
	"contextweaver/internal/store"
)

const (
	defaultLimit = 100
	// pastIDs sorts after every digit of an id.
	pastIDs = "~"
)

// ErrBadCursor means that a cursor did not come from [Log.Find].
var ErrBadCursor = errors.New("not a cursor of this list; pass next_cursor as it came, or leave it out")

// A Query selects the events that satisfy all of its fields. A zero field allows any.
type Query struct {
	Types, Decisions              []string
	Workspace, Episode, Principal string
	// Since is inclusive and Until is not, both to the microsecond.
	Since, Until time.Time
	Summarized   bool // has a Handle and is no Lookup
	Governed     bool // a policy, a person or a refusal had a say, or a server's tools changed

	// The index knows none of the following, so they cost a pass over the rows that the rest selects.

	// Words must each be part of the tool's id, the arguments, the intent, the result, the reason or an id.
	Words string
	// Tool is an id, or a name without its server. Like Words and Server, it is in any letter case.
	Server, Tool string
	Outcome      string // see [Event.Outcome]
	ApprovalID   string
	// Permitted leaves out the events whose source is closed to the caller, which an admin otherwise gets.
	Permitted bool

	Oldest bool   // oldest first, rather than newest
	Limit  int    // events; zero is 100
	Cursor string // as returned with the previous page
}

func (q Query) matches(f facets) bool {
	return (len(q.Types) == 0 || slices.Contains(q.Types, f.kind)) &&
		(len(q.Decisions) == 0 || slices.Contains(q.Decisions, f.decision)) &&
		(q.Workspace == "" || q.Workspace == f.workspace) &&
		(q.Principal == "" || q.Principal == f.principal) &&
		(!q.Summarized || f.summarized) && (!q.Governed || f.governed || isOversight(f.kind))
}

// Get returns an event, or store.ErrNotFound if there is none that who may see.
func (l *Log) Get(ctx context.Context, who *identity.Principal, id string) (Event, error) {
	if err := l.Flush(ctx); err != nil {
		return Event{}, err
	}
	if validID(id) && id >= l.horizon() {
		row, err := l.rows.Get(ctx, who.Tenant, id)
		if err != nil {
			return Event{}, fmt.Errorf("event %s: %w", id, err)
		}
		if row.Value.showTo(who) {
			return row.Value.Event, nil
		}
	}
	return Event{}, fmt.Errorf("event %.24s: %w", id, store.ErrNotFound)
}

// Find returns a page of the events that who may see, among them all that this
// log has recorded. next is empty on the last page. It passes over lost events:
// see [store.WatchLosses].
func (l *Log) Find(ctx context.Context, who *identity.Principal, q Query) (events []Event, next string, err error) {
	page, err := l.Search(ctx, who, q, 0)
	return page.Events, page.Next, err
}

// A Page is what one search found.
type Page struct {
	Events []Event
	// Next is the cursor that goes on from here, or empty if there is no more to find.
	Next string
	// Reached is set if the search ran out of time. It is the time of the last event that was read.
	Reached time.Time
}

// Search is [Log.Find] for a person who waits: it returns what it has once limit has passed, unless that is zero.
func (l *Log) Search(ctx context.Context, who *identity.Principal, q Query, limit time.Duration) (Page, error) {
	if q.Cursor != "" && !validID(q.Cursor) {
		return Page{}, ErrBadCursor
	}
	if q.Limit <= 0 {
		q.Limit = defaultLimit
	}
	if err := l.Flush(ctx); err != nil {
		return Page{}, err
	}
	var page Page
	f, deadline, read := newFilter(who, q), l.opts.Now().Add(limit), 0
	for row, err := range l.candidates(ctx, who.Tenant, q) {
		if err != nil {
			return Page{}, fmt.Errorf("find events: %w", err)
		}
		if row.Lost {
			store.NoteLoss(ctx, l.kv, l.rows.StoreKey(who.Tenant, row.Key))
		} else if f.mayAccept(row.Value) {
			stored, err := l.rows.Decode(row.Value)
			if err != nil {
				return Page{}, fmt.Errorf("find events: %w", err)
			}
			if f.accept(&stored.Event) {
				page.Events = append(page.Events, stored.Event)
			}
		}
		if len(page.Events) > q.Limit {
			return Page{Events: page.Events[:q.Limit], Next: page.Events[q.Limit-1].ID}, nil
		}
		read++
		checkTime := limit > 0 && read%rowsPerRead == 0
		if checkTime && l.opts.Now().After(deadline) {
			page.Next, page.Reached = row.Key, idTime(row.Key)
			break
		}
	}
	return page, nil
}

// showTo reports whether who may see e, and takes out what who may not read.
func (e *Event) showTo(who *identity.Principal) bool {
	if !who.MaySee(identity.Source{Owner: e.Owner}) {
		e.forgetResult()
	}
	return who.MaySee(e.Source) || who.Has(identity.AdminRead)
}

// An idRange is the ids from start up to but not including end, in one direction.
type idRange struct {
	start, end string
	reverse    bool
}

func (l *Log) idRange(q Query) idRange {
	s := idRange{start: max(l.horizon(), idFloor(q.Since)), end: strings.Repeat(pastIDs, idDigits), reverse: !q.Oldest}
	if !q.Until.IsZero() {
		s.end = idFloor(q.Until)
	}
	if q.Cursor != "" && q.Oldest {
		s.start = max(s.start, q.Cursor+pastIDs)
	} else if q.Cursor != "" {
		s.end = min(s.end, q.Cursor)
	}
	return s
}

func (s idRange) compare(a, b string) int {
	if s.reverse {
		return strings.Compare(b, a)
	}
	return strings.Compare(a, b)
}
