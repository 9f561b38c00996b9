package memory

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"contextweaver/internal/base/fault"
	"contextweaver/internal/base/identity"
	"contextweaver/internal/store"
	"contextweaver/internal/store/storetest"
)

type fixture struct {
	*Store
	t   *testing.T
	who *identity.Principal
}

func open(t *testing.T) fixture {
	return fixture{New(storetest.Open(t, t.TempDir()), Options{}), t, identity.Local("shop")}
}

func (f fixture) must(m Memory, err error) Memory {
	f.t.Helper()
	storetest.Must(f.t, err)
	return m
}

func (f fixture) record(m Memory) Memory { return f.must(f.Record(f.t.Context(), f.who, m)) }

func (f fixture) observe(artifact string, facts ...string) {
	f.t.Helper()
	o := Observation{Who: f.who, Source: identity.Source{ToolID: "db.query"}, Args: fmt.Appendf(nil, `{"table":%q}`, artifact), Artifact: artifact}
	for _, text := range facts {
		o.Facts = append(o.Facts, Fact{Text: text})
	}
	storetest.Must(f.t, f.Observe(f.t.Context(), o))
}

func (f fixture) find(q Query) []Match {
	f.t.Helper()
	found, _, err := f.Find(f.t.Context(), f.who, q)
	storetest.Must(f.t, err)
	return found
}

// want checks what a query finds, as "text:status" in any order.
func (f fixture) want(q Query, want ...string) {
	f.t.Helper()
	var got []string
	for _, m := range f.find(q) {
		got = append(got, m.Text+":"+m.Status)
	}
	slices.Sort(got)
	slices.Sort(want)
	if !slices.Equal(got, want) {
		f.t.Errorf("%+v found %q, want %q", q, got, want)
	}
}

func (f fixture) stores(text string) bool {
	items, err := f.kv.Scan(f.t.Context(), store.Range{})
	storetest.Must(f.t, err)
	return slices.ContainsFunc(items, func(item store.Item) bool { return strings.Contains(item.Key+string(item.Value), text) })
}

func wantFault(t *testing.T, err error, code fault.Code, says string) {
	t.Helper()
	if err == nil || fault.From(err).Code != code || !strings.Contains(err.Error(), says) {
		t.Errorf("got %v, want %s with %q", err, code, says)
	}
}

func TestAKeyFollowsTrust(t *testing.T) {
	f := open(t)
	f.record(Memory{Key: "day", Text: "Monday"})
	tuesday := f.record(Memory{Key: "day", Text: "Tuesday", Trust: UserSupplied})
	if again := f.record(Memory{Key: "day", Text: " Tuesday\n"}); again.ID != tuesday.ID {
		t.Errorf("a repeat made %+v", again)
	}
	friday := f.record(Memory{Key: "day", Text: "Friday"})
	f.want(Query{}, "Monday:stale", "Tuesday:active", "Friday:conflicted")
	f.must(f.Verify(t.Context(), f.who, friday.ID))
	f.must(f.Verify(t.Context(), f.who, friday.ID))
	f.want(Query{Words: "day"}, "Monday:stale", "Tuesday:stale", "Friday:active")
	f.want(Query{Trust: Verified, Kind: "all"}, "Friday:active")
	f.must(f.Block(t.Context(), f.who, friday.ID))
	f.record(Memory{Key: "day", Text: "Sunday"})
	f.want(Query{Statuses: []string{Active, Blocked}}, "Sunday:active", "Friday:blocked")
}

func TestTwoGatewaysLeaveOneActiveValue(t *testing.T) {
	dir, who := t.TempDir(), identity.Local("shop")
	stores := []*Store{New(storetest.Open(t, dir), Options{}), New(storetest.Open(t, dir), Options{})}
	var wg sync.WaitGroup
	for i := range 16 {
		wg.Go(func() {
			if _, err := stores[i%2].Record(t.Context(), who, Memory{Key: "k", Text: fmt.Sprint("value ", i)}); err != nil {
				t.Error(err)
			}
		})
	}
	wg.Wait()
	f := fixture{stores[0], t, who}
	if active, stale := f.find(Query{Statuses: []string{Active}}), f.find(Query{Statuses: []string{Stale}, Limit: 50}); len(active) != 1 || len(stale) != 15 {
		t.Errorf("%d active and %d stale", len(active), len(stale))
	}
}

func TestRefusals(t *testing.T) {
	f := open(t)
	for says, m := range map[string]Memory{
		"empty": {Text: " "}, "at most 4000": {Text: strings.Repeat("x", maxTextBytes+1)}, "policy, decision": {Text: "x", Kind: "rumour"},
		"not an agent's": {Text: "x", Trust: Verified}, "system_generated, user_supplied": {Text: "x", Trust: "high"},
		"at most 200": {Text: "x", Key: strings.Repeat("k", 201)},
	} {
		_, err := f.Record(t.Context(), f.who, m)
		wantFault(t, err, fault.ArgsInvalid, says)
	}
	for says, q := range map[string]Query{"command, all": {Kind: "x"}, "observed": {Trust: "x"}, "stale": {Statuses: []string{"x"}}, "cursor": {Cursor: "x"}} {
		_, _, err := f.Find(t.Context(), f.who, q)
		wantFault(t, err, fault.ArgsInvalid, says)
	}
	_, err := f.Block(t.Context(), f.who, strings.Repeat("x", 2000))
	wantFault(t, err, fault.NotFound, "no memory")
	_, err = f.Verify(t.Context(), &identity.Principal{Tenant: f.who.Tenant}, f.record(Memory{Text: "x"}).ID)
	wantFault(t, err, fault.PermissionDenied, identity.AdminWrite)
}

func TestTheWordiestMemoryFitsEveryChange(t *testing.T) {
	f := open(t)
	var words strings.Builder
	for i := range 700 {
		fmt.Fprint(&words, " w", i)
	}
	text := words.String()
	first := f.record(Memory{Key: "k", Text: text, Artifact: "a"})
	f.record(Memory{Key: "k", Text: "other" + text})
	f.must(f.Verify(t.Context(), f.who, first.ID))
	f.must(f.Redact(t.Context(), f.who, first.ID))
	f.observe("b", "one"+text, "two"+text, "short")
	f.want(Query{Words: "short"}, "short:active")
}

func TestScope(t *testing.T) {
	f := open(t)
	f.record(Memory{Text: "refund open"})
	f.record(Memory{Text: "refund own", Source: identity.Source{Owner: "local"}})
	f.observe("a", "refund seen")
	seen := f.find(Query{Trust: Observed})[0]
	f.must(f.Record(t.Context(), identity.Local(""), Memory{Text: "refund here"}))
	for _, words := range []string{"", "refunds"} {
		f.who = &identity.Principal{Name: "bot", Tenant: identity.DefaultTenant, Workspace: "shop", Tools: []string{"weaver.*"}}
		f.want(Query{Words: words}, "refund open:active")
		_, err := f.Get(t.Context(), f.who, seen.ID)
		wantFault(t, err, fault.NotFound, seen.ID)
		f.who = identity.Local("")
		f.want(Query{Words: words}, "refund here:active")
		f.want(Query{Words: words, AllWorkspaces: true}, "refund open:active", "refund own:active", "refund seen:active", "refund here:active")
		f.who.Tenant = "acme"
		f.want(Query{Words: words, AllWorkspaces: true})
	}
}

func TestRedactErasesEveryCopyForGood(t *testing.T) {
	f := open(t)
	m := f.record(Memory{Text: "code is hunter2"})
	f.observe("before", m.Text, "fine")
	if got := f.must(f.Redact(t.Context(), f.who, m.ID)); got.Text != "" || got.SHA256 != hash(m.Text) {
		t.Errorf("redacted to %+v", got)
	}
	f.observe("after", m.Text)
	f.observe("clean", "good")
	_, err := f.Record(t.Context(), f.who, m)
	wantFault(t, err, fault.Conflict, "not recorded again")
	_, err = f.Verify(t.Context(), f.who, m.ID)
	wantFault(t, err, fault.Conflict, Redacted)
	f.must(f.Block(t.Context(), f.who, m.ID))
	f.want(Query{}, "fine:active", "good:active")
	f.want(Query{Statuses: []string{Redacted}}, ":redacted", ":redacted")
	if f.stores("hunter") {
		t.Error("the text is still stored")
	}
	for artifact, want := range map[string]bool{"before": true, "after": true, "clean": false} {
		if got, err := f.Withheld(t.Context(), f.who, artifact); got != want || err != nil {
			t.Errorf("Withheld(%s) = %v, %v", artifact, got, err)
		}
	}
}

func TestObservedFactsAreFewAndPass(t *testing.T) {
	f := open(t)
	for range 2 {
		f.observe("a", "kept", "kept", "", "fact1", "fact2", "fact3", "fact4", "fact5")
	}
	f.want(Query{}, "kept:active", "fact1:active", "fact2:active", "fact3:active", "fact4:active")
	f.must(f.Verify(t.Context(), f.who, f.find(Query{Words: "kept"})[0].ID))
	for i := range 40 {
		f.observe(fmt.Sprint(i), "fact1")
	}
	f.opts.Now = func() time.Time { return time.Now().Add(defaultObservedRetention + time.Minute) }
	f.observe("b", "fresh")
	f.want(Query{}, "kept:active", "fresh:active")
	storetest.Must(t, f.Sweep(t.Context()))
	f.want(Query{}, "kept:active", "fresh:active")
	if f.stores("fact1") {
		t.Error("expired facts are still stored")
	}
}

// resending commits each batch twice, as a store does that changes hands before it has answered.
type resending struct{ store.KV }

func (r resending) Commit(ctx context.Context, b store.Batch) error {
	if err := r.KV.Commit(ctx, b); err != nil {
		return err
	}
	return r.KV.Commit(ctx, b)
}

func TestARecordThatIsSentTwiceSucceedsOnce(t *testing.T) {
	f := open(t)
	f.Store = New(resending{f.kv}, Options{})
	f.record(Memory{Text: "no key"})
	f.record(Memory{Text: "first", Key: "k", Trust: UserSupplied})
	f.record(Memory{Text: "second", Key: "k"})
	f.want(Query{}, "no key:active", "first:active", "second:conflicted")
}

func TestNotesComeBeforeFactsOnEveryPage(t *testing.T) {
	f := open(t)
	for i, trust := range []string{SystemGenerated, UserSupplied, SystemGenerated, UserSupplied} {
		f.record(Memory{Text: fmt.Sprint("a note on refunds ", i), Trust: trust})
	}
	for i := range 50 {
		f.observe(fmt.Sprint(i), fmt.Sprint("late refund ", i))
	}
	for _, words := range []string{"", "late refunds"} {
		for _, limit := range []int{1, 3, 4, 54, 200} {
			var kinds strings.Builder
			seen := map[string]bool{}
			for q := (Query{Words: words, Limit: limit}); ; {
				page, next, err := f.Find(t.Context(), f.who, q)
				if err != nil || len(page) == 0 || len(page) > limit {
					t.Fatalf("%+v found %d, %v", q, len(page), err)
				}
				for _, m := range page {
					kinds.WriteByte(m.Text[0])
					seen[m.ID] = true
				}
				q.Cursor = next
				if next == "" {
					break
				}
			}
			if kinds.String() != "aaaa"+strings.Repeat("l", 50) || len(seen) != 54 {
				t.Errorf("%q in pages of %d gave %s, of which %d differ", words, limit, &kinds, len(seen))
			}
		}
	}
}
