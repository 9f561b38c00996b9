package audit

import (
	"context"
	"errors"
	"fmt"
	"iter"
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
	Governed     bool // a policy, a person or a refusal had a say

	Oldest bool   // oldest first, rather than newest
	Limit  int    // events; zero is 100
	Cursor string // as returned with the previous page
}

func (q Query) matches(f facets) bool {
	return (len(q.Types) == 0 || slices.Contains(q.Types, f.kind)) &&
		(len(q.Decisions) == 0 || slices.Contains(q.Decisions, f.decision)) &&
		(q.Workspace == "" || q.Workspace == f.workspace) &&
		(q.Principal == "" || q.Principal == f.principal) &&
		(!q.Summarized || f.summarized) && (!q.Governed || f.governed)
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
	if q.Cursor != "" && !validID(q.Cursor) {
		return nil, "", ErrBadCursor
	}
	if q.Limit <= 0 {
		q.Limit = defaultLimit
	}
	if err := l.Flush(ctx); err != nil {
		return nil, "", err
	}
	for row, err := range l.candidates(ctx, who.Tenant, q) {
		if err != nil {
			return nil, "", fmt.Errorf("find events: %w", err)
		}
		e := row.Value.Event
		inEpisode := q.Episode == "" || q.Episode == e.Episode
		if !inEpisode || !q.matches(e.facets()) || !e.showTo(who) {
			continue
		}
		if len(events) == q.Limit {
			return events, events[len(events)-1].ID, nil
		}
		events = append(events, e)
	}
	return events, "", nil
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

// needsIndex reports whether q asks for more than a range of time.
func (q Query) needsIndex() bool {
	return len(q.Types) > 0 || len(q.Decisions) > 0 ||
		q.Workspace != "" || q.Episode != "" || q.Principal != "" ||
		q.Summarized || q.Governed
}

// candidates yields, in order, every row that q selects and perhaps others, which the caller filters out.
func (l *Log) candidates(ctx context.Context, tenant string, q Query) iter.Seq2[store.Row[storedEvent], error] {
	s := l.idRange(q)
	if !q.needsIndex() {
		return l.rows.Scan(ctx, tenant, store.Query{Start: s.start, End: s.end, Reverse: s.reverse})
	}
	return func(yield func(store.Row[storedEvent], error) bool) {
		prefixes, err := l.streams(ctx, tenant, q)
		if err != nil {
			yield(store.Row[storedEvent]{}, err)
			return
		}
		for id, err := range l.merge(ctx, prefixes, s) {
			if err != nil {
				yield(store.Row[storedEvent]{}, err)
				return
			}
			row, err := l.rows.Get(ctx, tenant, id)
			if errors.Is(err, store.ErrNotFound) || errors.Is(err, store.ErrDamaged) {
				continue // the event has expired or is lost, and its posting is left
			}
			if !yield(row, err) {
				return
			}
		}
	}
}
