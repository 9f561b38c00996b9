package audit

import (
	"testing"

	"contextweaver/internal/store"
	"contextweaver/internal/store/storetest"
)

func commitCall(t *testing.T, l *Log, intent, status string) Event {
	t.Helper()
	e := Event{Type: ToolCall, Tenant: owner.Tenant, Intent: intent, Status: status}
	storetest.Must(t, l.Commit(t.Context(), &e))
	return e
}

func TestALostEventHidesNoOther(t *testing.T) {
	kv := storetest.OpenLossy(t)
	l := NewLog(kv, Options{})
	for _, intent := range []string{"first", "second", "third"} {
		commitCall(t, l, intent, OK)
	}
	wantTwoAndALoss := func(q Query) {
		t.Helper()
		ctx, losses := store.WatchLosses(t.Context())
		events, _, err := l.Find(ctx, owner, q)
		if err != nil || len(events) != 2 || losses.Count() == 0 {
			t.Errorf("%+v gave %d events, %d losses and %v", q, len(events), losses.Count(), err)
		}
	}
	indexed := Query{Types: []string{ToolCall}}
	kv.Lose(t, store.Key("row"), "second")
	wantTwoAndALoss(Query{})
	wantTwoAndALoss(indexed)
	kv.Repair(t)
	if events := findAll(t, l, owner, indexed); len(events) != 2 {
		t.Errorf("got %d events after the repair, want 2", len(events))
	}
	kv.Lose(t, store.Key("postings"), "")
	wantTwoAndALoss(indexed)
}

func TestTheOutcomeOfALostStartIsWritten(t *testing.T) {
	kv := storetest.OpenLossy(t)
	l := NewLog(kv, Options{})
	e := commitCall(t, l, "deploy", Started)
	kv.Lose(t, store.Key("row"), "deploy")
	e.Status = OK
	l.Record(e)
	if events := findAll(t, l, owner, Query{}); len(events) != 1 || events[0].Status != OK {
		t.Errorf("got %+v, want the outcome", events)
	}
}

func TestTotalsGoOnPastLostRollups(t *testing.T) {
	kv := storetest.OpenLossy(t)
	l := NewLog(kv, Options{})
	wantOneCall := func(wantLoss bool) {
		t.Helper()
		ctx, losses := store.WatchLosses(t.Context())
		totals, err := l.Totals(ctx, owner, TotalsQuery{})
		sawLoss := losses.Count() > 0
		if err != nil || totals.Calls != 1 || sawLoss != wantLoss {
			t.Errorf("got %d calls, %d losses and %v", totals.Calls, losses.Count(), err)
		}
	}
	commitCall(t, l, "compacted", OK)
	storetest.Must(t, l.compact(t.Context(), owner.Tenant))
	commitCall(t, l, "still a delta", OK)
	kv.Lose(t, totalsSpace(owner.Tenant), "")
	commitCall(t, l, "after the damage", OK)
	wantOneCall(true)
	storetest.Must(t, l.compact(t.Context(), owner.Tenant))
	wantOneCall(false)
}
