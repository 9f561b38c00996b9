package audit

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"contextweaver/internal/store"
	"contextweaver/internal/store/storetest"
)

func verify(tb testing.TB, l *Log, opts VerifyOptions) Report {
	tb.Helper()
	r, err := l.Verify(tb.Context(), opts)
	storetest.Must(tb, err)
	return r
}

// wantKinds checks the kinds of a report's problems, each named once and in order of the alphabet.
func wantKinds(t *testing.T, r Report, want ...string) {
	t.Helper()
	var got []string
	for _, p := range r.Problems {
		got = append(got, p.Kind)
	}
	slices.Sort(got)
	if !slices.Equal(slices.Compact(got), want) {
		t.Errorf("want %v, got %+v", want, r)
	}
}

// A trail is a log with a clock, and the means to change its store behind its back.
type trail struct {
	*Log
	t   *testing.T
	now time.Time
}

func newTrail(t *testing.T, kv store.KV) *trail {
	tr := &trail{t: t, now: time.Now()}
	tr.Log = NewLog(kv, Options{Retention: 10 * time.Hour, Now: func() time.Time { return tr.now }})
	return tr
}

// grow writes an event an hour, each in a link of its own.
func (tr *trail) grow(hours int) (events []Event) {
	for range hours {
		tr.now = tr.now.Add(time.Hour)
		events = append(events, commitCall(tr.t, tr.Log, "honest", OK))
		storetest.Must(tr.t, tr.seal(tr.t.Context()))
	}
	return events
}

func (tr *trail) get(key string) []byte {
	item, err := tr.kv.Get(tr.t.Context(), key)
	storetest.Must(tr.t, err)
	return item.Value
}

// set deletes key if value is nil.
func (tr *trail) set(key string, value []byte) {
	var b store.Batch
	if value == nil {
		b.Delete(key)
	} else {
		b.Put(key, value)
	}
	storetest.Must(tr.t, tr.kv.Commit(tr.t.Context(), b))
}

func (tr *trail) edit(key, old, with string) {
	tr.set(key, bytes.ReplaceAll(tr.get(key), []byte(old), []byte(with)))
}

func (tr *trail) drop(prefixes ...string) {
	for _, prefix := range prefixes {
		storetest.Must(tr.t, tr.deleteBefore(tr.t.Context(), prefix, ""))
	}
}

func (tr *trail) rowKey(e Event) string  { return tr.rows.StoreKey(e.Tenant, e.ID) }
func (tr *trail) linkAt(n uint64) string { return tr.links.StoreKey(allTenants, linkKey(n)) }
func (tr *trail) headAt() string         { return tr.heads.StoreKey(allTenants, headKey) }
func (tr *trail) check(d string) Report  { return verify(tr.t, tr.Log, VerifyOptions{SinceDigest: d}) }

// writeUnchained stores an event as a release without chains does.
func (tr *trail) writeUnchained(e Event) Event {
	e = tr.newEntry(e).Event
	var b store.Batch
	storetest.Must(tr.t, tr.rows.Append(&b, e.Tenant, e.ID, storedEvent{Event: e}))
	var index postings
	index.add(&e)
	index.writeTo(&b)
	storetest.Must(tr.t, tr.kv.Commit(tr.t.Context(), b))
	return e
}

// forge stores an event and a receipt that vouches for it.
func (tr *trail) forge(e Event) {
	var b batch
	storetest.Must(tr.t, tr.rows.Append(&b.Batch, e.Tenant, e.ID, storedEvent{e, true}))
	b.noteVersion(&e, true)
	storetest.Must(tr.t, tr.commit(tr.t.Context(), &b))
}

func TestTamperingWithTheChain(t *testing.T) {
	for name, c := range map[string]struct {
		tamper            func(tr *trail, events []Event)
		alone, withDigest []string
	}{
		"the first event and its link": {
			func(tr *trail, e []Event) { tr.drop(tr.rowKey(e[0]), tr.linkAt(1)) },
			[]string{Broken}, []string{Broken},
		},
		"a middle event and its link": {
			func(tr *trail, e []Event) { tr.drop(tr.rowKey(e[1]), tr.linkAt(2)) },
			[]string{Broken}, []string{Broken},
		},
		"the last event and its link": {
			func(tr *trail, e []Event) { tr.drop(tr.rowKey(e[2]), tr.linkAt(3)) },
			[]string{Broken}, []string{Broken, Rewritten},
		},
		"the head, and then more events": {
			func(tr *trail, _ []Event) { tr.drop(tr.headAt()); tr.grow(1) },
			[]string{Broken}, []string{Broken},
		},
		"the whole chain": {
			func(tr *trail, _ []Event) { tr.drop(tr.headAt(), tr.links.StoreKey(allTenants, "")) },
			[]string{Inserted}, []string{Inserted, Rewritten},
		},
		"everything": {
			func(tr *trail, _ []Event) { tr.drop(store.Key("row")) },
			nil, []string{Rewritten},
		},
		"everything, written anew": {
			func(tr *trail, _ []Event) { tr.drop(store.Key("row")); tr.grow(4) },
			nil, []string{Rewritten},
		},
		"a later version that overrules the first": {
			func(tr *trail, e []Event) { e[1].Intent = "forged"; tr.forge(e[1]) },
			[]string{Changed}, []string{Changed},
		},
		"young events passed off as expired": {
			func(tr *trail, _ []Event) {
				early := NewLog(tr.kv, Options{Retention: time.Minute, Now: tr.opts.Now})
				storetest.Must(tr.t, early.Sweep(tr.t.Context()))
			},
			[]string{Broken, Removed}, []string{Broken, Removed},
		},
	} {
		t.Run(name, func(t *testing.T) {
			tr := newTrail(t, storetest.Open(t, t.TempDir()))
			events := tr.grow(3)
			digest := tr.check("").Digest
			c.tamper(tr, events)
			wantKinds(t, tr.check(""), c.alone...)
			wantKinds(t, tr.check(digest), c.withDigest...)
		})
	}
}

func TestAnOutcomeDoesNotVouchForItsStart(t *testing.T) {
	tr := newTrail(t, storetest.Open(t, t.TempDir()))
	e := commitCall(t, tr.Log, "honest", Started)
	tr.edit(tr.rowKey(e), "honest", "forged")
	e.Status = OK
	tr.Record(e)
	wantKinds(t, tr.check(""), Changed)
}

func TestAnEventCannotBeSetBackToItsStart(t *testing.T) {
	tr := newTrail(t, storetest.Open(t, t.TempDir()))
	e := commitCall(t, tr.Log, "not UTF-8: \xff\xfe", Started)
	start := tr.get(tr.rowKey(e))
	e.Status = OK
	tr.Record(e)
	wantKinds(t, tr.check(""))
	tr.set(tr.rowKey(e), start)
	wantKinds(t, tr.check(""), Changed)
}

func TestExpiryIsNoFaultAndBoundsTheChain(t *testing.T) {
	tr := newTrail(t, storetest.Open(t, t.TempDir()))
	tr.grow(5)
	digest := tr.check("").Digest
	for hour := 1; hour <= 20; hour++ {
		tr.grow(1)
		storetest.Must(t, tr.Sweep(t.Context()))
		r := tr.check(digest)
		wantKinds(t, r)
		if hour < 10 && len(r.Notes) > 0 {
			t.Errorf("after %d hours: %v", hour, r.Notes)
		}
	}
	if r := tr.check(digest); r.Verified != 11 || len(r.Notes) != 1 {
		t.Errorf("got %+v, want 11 events and a note that the digest has expired", r)
	}
	if links, err := store.Collect(tr.links.Raw(t.Context(), allTenants, store.Query{})); err != nil || len(links) != 13 {
		t.Errorf("%d links are left, want 11, one in its grace and one before it: %v", len(links), err)
	}
}

func TestOnlyEventsFromBeforeTheChainMayBeUnchained(t *testing.T) {
	tr := newTrail(t, storetest.Open(t, t.TempDir()))
	tr.writeUnchained(Event{Status: OK})
	task := tr.writeUnchained(Event{Status: Started})
	if r := tr.check(""); r.Unchained != 2 || r.ProblemCount > 0 || r.Digest != "" {
		t.Errorf("got %+v", r)
	}
	task.Status = OK
	tr.Record(task)
	tr.grow(2)
	if r := tr.check(""); r.Unchained != 1 || r.Verified != 3 || r.ProblemCount > 0 {
		t.Errorf("got %+v", r)
	}
	for _, age := range []time.Duration{90 * time.Minute, 30 * time.Minute, -time.Minute} { // before, among, after
		tr.writeUnchained(Event{Time: tr.now.Add(-age)})
	}
	if r := tr.check(""); r.ProblemCount != 3 || !strings.Contains(r.Problems[0].What, "older release") {
		t.Errorf("got %+v", r)
	}
}

func TestLostRowsAreReportedAsLost(t *testing.T) {
	kv := storetest.OpenLossy(t)
	tr := newTrail(t, kv)
	kv.Lose(t, tr.rowKey(tr.grow(3)[1]), "")
	wantKinds(t, tr.check(""), Lost)
	kv.Repair(t)
	wantKinds(t, tr.check(""), Removed)
	kv.Lose(t, tr.linkAt(3), "")
	kv.Lose(t, tr.headAt(), "")
	e := tr.grow(1)[0]
	r := tr.check("")
	if r.Verified != 2 || !slices.ContainsFunc(r.Problems, func(p Problem) bool { return p.Kind == Lost && p.Link == 3 }) {
		t.Errorf("got %+v, want link 3 lost, and %s verified past it", r, e.ID)
	}
}

func TestAnAlteredReceiptIsNotSealed(t *testing.T) {
	tr := newTrail(t, storetest.Open(t, t.TempDir()))
	tr.drop(tr.rowKey(commitCall(t, tr.Log, "honest", OK)))
	items, err := tr.kv.Scan(t.Context(), store.Range{Prefix: tr.receipts.StoreKey(allTenants, "")})
	storetest.Must(t, err)
	tr.set(items[0].Key, []byte(`{"format":1,"value":""}`))
	wantKinds(t, tr.check(""), Broken)
}

func TestABatchThatIsAppliedLateOrTwiceIsNoFault(t *testing.T) {
	for _, e := range []Event{{Type: Approval, Status: OK}, {Type: ToolCall, Status: OK}, {Type: ToolCall, Status: Started}} {
		l := openLog(t)
		slow := &delaying{KV: l.kv}
		storetest.WantError(t, NewLog(slow, Options{}).Commit(t.Context(), &e), store.ErrUnavailable)
		e.Status = OK
		l.Record(e)
		for range 3 {
			if r := verify(t, l, VerifyOptions{}); r.Verified != 1 || r.ProblemCount > 0 {
				t.Errorf("%+v gave %+v", e, r)
			}
			if err := l.kv.Commit(t.Context(), slow.held); !errors.Is(err, store.ErrConflict) {
				storetest.Must(t, err)
			}
		}
	}
}

// readOnly is a store that refuses every write.
type readOnly struct{ store.KV }

func (readOnly) Commit(context.Context, store.Batch) error { return store.ErrUnavailable }

func TestAReadOnlyStoreIsCheckedAgainstItsReceipts(t *testing.T) {
	tr := newTrail(t, storetest.Open(t, t.TempDir()))
	tr.drop(tr.rowKey(commitCall(t, tr.Log, "honest", OK)))
	r := verify(t, NewLog(readOnly{tr.kv}, tr.opts), VerifyOptions{})
	wantKinds(t, r, Removed)
	if len(r.Notes) != 1 {
		t.Errorf("got the notes %q, want one about sealing", r.Notes)
	}
}

func TestEveryRemovedEventIsCountedOnce(t *testing.T) {
	tr := newTrail(t, storetest.Open(t, t.TempDir()))
	for i := range 300 {
		tr.Record(Event{Tenant: fmt.Sprint(i % 2), Time: tr.now.Add(-time.Duration(i*7%300) * time.Second)})
	}
	storetest.Must(t, tr.Flush(t.Context()))
	tr.drop(tr.rows.StoreKey("1", ""))
	for tenant, want := range map[string][2]int{"": {150, 150}, "0": {150, 0}, "1": {0, 150}} {
		r, err := (&verifier{Log: tr.Log, window: 8}).run(t.Context(), VerifyOptions{Tenant: tenant})
		if err != nil || want != [2]int{r.Verified, r.ProblemCount} || len(r.Problems) > maxProblems {
			t.Errorf("tenant %q has %d events and %d problems, want %v: %v", tenant, r.Verified, r.ProblemCount, want, err)
		}
	}
}

func TestAMistypedDigestIsNoAlarm(t *testing.T) {
	tr := newTrail(t, storetest.Open(t, t.TempDir()))
	tr.grow(1)
	digest := tr.check("").Digest
	wantKinds(t, tr.check(" "+strings.ToUpper(digest)+"\r\n"))
	for i := range digest {
		_, err := tr.Verify(t.Context(), VerifyOptions{SinceDigest: digest[:i] + "x" + digest[i+1:]})
		storetest.WantError(t, err, ErrBadDigest)
	}
}

func FuzzChainFormats(f *testing.F) {
	f.Add([]byte(receipt{}.add(version{tenant: "t", id: makeID(time.Unix(1, 0), 1), phase: phaseDone, isUpdate: true})))
	f.Add([]byte(head{Number: 1, Newest: "0", Hash: "f"}.digest()))
	f.Fuzz(func(t *testing.T, data []byte) {
		var again receipt
		for v := range receipt(data).versions() {
			again = again.add(v)
		}
		if !bytes.HasPrefix(data, again) {
			t.Errorf("%x was read as %x", data, again)
		}
		h, err := parseDigest(string(data))
		if err == nil && h.digest() != strings.ToLower(strings.TrimSpace(string(data))) {
			t.Errorf("%q was read as %q", data, h.digest())
		}
	})
}
