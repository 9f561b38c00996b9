package audit

import (
	"context"
	"sync"
	"testing"

	"contextweaver/internal/store/storetest"
)

func TestStartsThatComeTogetherAreEachStoredAndCountedOnce(t *testing.T) {
	const calls = 300
	l := openLog(t)
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	var running sync.WaitGroup
	for n := range calls {
		running.Go(func() {
			e := Event{Type: ToolCall, Status: Started, Intent: "pay"}
			if n%5 == 0 { // It may be a group's first, and must fail no other.
				_ = l.Commit(cancelled, &e)
			} else if err := l.Commit(t.Context(), &e); err != nil {
				t.Error(err)
			} else if _, err := l.rows.Get(t.Context(), owner.Tenant, e.ID); err != nil {
				t.Errorf("a call may run before it is on record: %v", err)
			}
			e.Status, e.SentTokens = OK, 2
			l.Record(e)
			l.Record(e)
		})
	}
	running.Wait()

	done := findAll(t, l, owner, Query{Types: []string{ToolCall}, Outcome: OK, Words: "pay"})
	totals, err := l.Totals(t.Context(), owner, TotalsQuery{})
	storetest.Must(t, err)
	report, err := l.Verify(t.Context(), VerifyOptions{})
	storetest.Must(t, err)
	if len(done) != calls || totals.Calls != calls || totals.SentTokens != 2*calls || report.ProblemCount > 0 {
		t.Errorf("%d are done, the totals are %+v, and the check says %+v", len(done), totals.Usage, report)
	}
}
