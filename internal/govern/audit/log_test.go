package audit

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"log/slog"
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"contextweaver/internal/base/identity"
	"contextweaver/internal/store"
	"contextweaver/internal/store/storetest"
)

var owner = identity.Local("")

func openLog(tb testing.TB) *Log { return NewLog(storetest.Open(tb, tb.TempDir()), Options{}) }

// findAll follows q through all of its pages.
func findAll(t *testing.T, l *Log, who *identity.Principal, q Query) (all []Event) {
	t.Helper()
	for {
		events, next, err := l.Find(t.Context(), who, q)
		storetest.Must(t, err)
		all, q.Cursor = append(all, events...), next
		if next == "" {
			return all
		}
	}
}

func TestFindAgreesWithAList(t *testing.T) {
	l, random, now := openLog(t), rand.New(rand.NewPCG(1, 2)), time.Now().Truncate(time.Second)
	pick := func(from ...string) string { return from[random.IntN(len(from))] }
	moment := func() time.Time { return now.Add(-time.Duration(random.IntN(2000)) * time.Millisecond) }
	long := strings.Repeat("w", 2000)
	var all []Event
	for range 500 {
		e := Event{
			Time: moment(), Type: pick(ToolCall, ToolCall, Lookup), Decision: pick(Pass, Pass, Block), Handle: pick("", "h"),
			Workspace: pick("a", "a\x00b", long+"1", long+"2"), Principal: pick("p", "q"), Episode: pick("", "e", "e2"),
		}
		if random.IntN(3) == 0 {
			storetest.Must(t, l.Commit(t.Context(), &e))
		} else {
			e = l.newEntry(e).Event
			l.Record(e)
		}
		all = append(all, e)
	}
	slices.SortFunc(all, func(a, b Event) int { return strings.Compare(a.ID, b.ID) })
	for range 150 {
		q := Query{
			Types: strings.Fields(pick("", "", Lookup, Lookup+" "+ToolCall)), Decisions: strings.Fields(pick("", "", Block)),
			Workspace: pick("", "", "a", "a\x00b", long+"1"), Principal: pick("", "", "p"), Episode: pick("", "", "e"),
			Summarized: random.IntN(4) == 0, Governed: random.IntN(4) == 0, Oldest: random.IntN(2) == 0, Limit: 5 + random.IntN(60),
		}
		if random.IntN(2) == 0 {
			q.Since, q.Until = moment().Add(-time.Second), moment()
		}
		want := slices.DeleteFunc(slices.Clone(all), func(e Event) bool {
			differs := func(asked, has string) bool { return asked != "" && asked != has }
			wrongType := len(q.Types) > 0 && !slices.Contains(q.Types, e.Type)
			wrongDecision := (len(q.Decisions) > 0 || q.Governed) && e.Decision != Block
			notSummarized := q.Summarized && (e.Handle == "" || e.Type == Lookup)
			wrongName := differs(q.Workspace, e.Workspace) || differs(q.Principal, e.Principal) || differs(q.Episode, e.Episode)
			tooLate := !q.Until.IsZero() && !e.Time.Before(q.Until)
			return wrongType || wrongDecision || notSummarized || wrongName || e.Time.Before(q.Since) || tooLate
		})
		if !q.Oldest {
			slices.Reverse(want)
		}
		if got := findAll(t, l, owner, q); !slices.EqualFunc(got, want, func(a, b Event) bool { return a.ID == b.ID }) {
			t.Fatalf("%+.20v found %d events, want %d in order", q, len(got), len(want))
		}
	}
	_, _, err := l.Find(t.Context(), owner, Query{Cursor: "x"})
	storetest.WantError(t, err, ErrBadCursor)
}

func TestOutcomeCompletesAStartedEventOnce(t *testing.T) {
	l := openLog(t)
	e := Event{Type: PolicyEvaluation, Decision: Review, Status: Started}
	storetest.Must(t, l.Commit(t.Context(), &e))
	if got, err := NewLog(l.kv, Options{}).Get(t.Context(), owner, e.ID); err != nil || got.Status != Started {
		t.Fatalf("another log read %+v, %v", got, err)
	}
	e.Decision, e.Status, e.Handle = Pass, OK, "h"
	l.Record(e)
	e.Status = Failed
	l.Record(e)
	for _, q := range []Query{{}, {Governed: true}, {Summarized: true}, {Decisions: []string{Review}}} {
		if got := findAll(t, l, owner, q); len(got) != 1 || got[0].Status != OK || got[0].Decision != Review {
			t.Errorf("%+v found %+v", q, got)
		}
	}
}

// delaying times a commit out, and keeps its batch to be applied later.
type delaying struct {
	store.KV
	held store.Batch
}

func (d *delaying) Commit(_ context.Context, b store.Batch) error {
	d.held = b
	return store.ErrUnavailable
}

func TestLateStartDoesNotUndoItsOutcome(t *testing.T) {
	l := openLog(t)
	slow := &delaying{KV: l.kv}
	e := Event{Type: PolicyEvaluation, Status: Started}
	storetest.WantError(t, NewLog(slow, Options{}).Commit(t.Context(), &e), store.ErrUnavailable)
	e.Status = Refused
	storetest.Must(t, l.Commit(t.Context(), &e))
	storetest.WantError(t, l.kv.Commit(t.Context(), slow.held), store.ErrConflict)
	if got, err := l.Get(t.Context(), owner, e.ID); err != nil || got.Status != Refused {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestReadersSeeOnlyWhatIsTheirs(t *testing.T) {
	l := openLog(t)
	e := Event{Tenant: "acme", Source: identity.Source{ToolID: "mail.read", Owner: "ann"}, Sent: "s", Overview: "o", Facts: []string{"f"}}
	storetest.Must(t, l.Commit(t.Context(), &e))
	admin := []string{identity.AdminRead}
	for _, c := range []struct {
		who          identity.Principal
		sees, result bool
	}{
		{identity.Principal{Tenant: "acme", Name: "ann"}, true, true},
		{identity.Principal{Tenant: "acme", Name: "ann", Tools: []string{"git.*"}}, false, false},
		{identity.Principal{Tenant: "acme", Name: "bob"}, false, false},
		{identity.Principal{Tenant: "acme", Name: "bob", Permissions: admin}, true, false},
		{identity.Principal{Tenant: "other", Name: "ann", Permissions: admin}, false, false},
	} {
		got, err := l.Get(t.Context(), &c.who, e.ID)
		for _, got := range append(findAll(t, l, &c.who, Query{}), got) {
			if (got.ID != "") != c.sees || (got.Sent+got.Overview != "" || got.Facts != nil) != c.result || errors.Is(err, store.ErrNotFound) == c.sees {
				t.Errorf("%+v read %+v, %v", c.who, got, err)
			}
		}
	}
}

func TestBacklogOutlastsAnOutage(t *testing.T) {
	var logged bytes.Buffer
	dir := t.TempDir()
	l := NewLog(storetest.Open(t, dir), Options{Logger: slog.New(slog.NewTextHandler(&logged, nil))})
	kv := &struct{ store.KV }{l.kv}
	l = NewLog(kv, l.opts)
	storetest.Must(t, kv.Close())
	e := Event{Sent: strings.Repeat("x", 400_000)}
	for range 100 {
		l.Record(e)
	}
	storetest.WantError(t, l.Flush(t.Context()), store.ErrUnavailable)
	storetest.WantError(t, l.Commit(t.Context(), &Event{}), store.ErrUnavailable)
	kv.KV = storetest.Open(t, dir)
	storetest.Must(t, l.Flush(t.Context()))
	if got, want := len(findAll(t, l, owner, Query{})), maxBacklogBytes/e.size(); got != want {
		t.Errorf("%d events were kept, want %d", got, want)
	}
	if strings.Count(logged.String(), "\n") != 1 || !strings.Contains(logged.String(), "count=17") {
		t.Errorf("logged %q", &logged)
	}
}

func TestRunFlushesByItselfAndAtItsEnd(t *testing.T) {
	l := openLog(t)
	ctx, stop := context.WithCancel(t.Context())
	done := make(chan struct{})
	go func() { l.Run(ctx); close(done) }()
	reader := NewLog(l.kv, Options{})
	l.Record(Event{DurationMS: math.NaN()}) // It cannot be stored, and holds up no other.
	l.Record(Event{})
	for len(findAll(t, reader, owner, Query{})) == 0 {
		time.Sleep(10 * time.Millisecond)
	}
	l.Record(Event{})
	stop()
	<-done
	if got := findAll(t, reader, owner, Query{}); len(got) != 2 {
		t.Errorf("found %d events, want 2", len(got))
	}
}

func TestExpiredEventsGiveTheirSpaceBack(t *testing.T) {
	now, dir := time.Now(), t.TempDir()
	l := NewLog(storetest.Open(t, dir), Options{Retention: time.Hour, Now: func() time.Time { return now }})
	for i := range 1000 {
		l.Record(Event{Time: now.Add(-time.Duration(i) * time.Second), Tenant: []string{"", "acme"}[i%2], Episode: "e", Sent: strings.Repeat("x", 20_000)})
	}
	storetest.Must(t, l.Flush(t.Context()))
	now = now.Add(time.Hour + time.Second)
	l.Record(Event{Time: now.Add(-time.Hour), Episode: "e"})
	if got := findAll(t, l, owner, Query{Episode: "e"}); len(got) != 1 {
		t.Errorf("found %d events, want the one that has not expired", len(got))
	}
	storetest.Must(t, errors.Join(l.seal(t.Context()), l.expire(t.Context())))
	if keys, err := l.kv.Scan(t.Context(), store.Range{KeysOnly: true}); err != nil || len(keys) != 5 {
		t.Errorf("%d keys are left, want a row, two postings, a link and the head: %v", len(keys), err)
	}
	storetest.Must(t, l.kv.Close())
	var size int64
	storetest.Must(t, filepath.Walk(dir, func(_ string, info fs.FileInfo, err error) error {
		if err == nil {
			size += info.Size()
		}
		return err
	}))
	if size > 4<<20 {
		t.Errorf("%d bytes are left of 20 MB", size)
	}
}
