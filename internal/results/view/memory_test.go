package view

import (
	"context"
	"strings"
	"testing"
	"time"

	"contextweaver/internal/results/membudget"
	"contextweaver/internal/store/storetest"
)

func TestOnlyLargeWorkWaitsForMemory(t *testing.T) {
	store := newStore(t)
	large := store(t, strings.Repeat("INFO request served\n", 250_000))
	small := store(t, "INFO request served\n")
	release, err := membudget.Reserve(t.Context(), membudget.Total)
	storetest.Must(t, err)

	soon := func() context.Context {
		ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
		t.Cleanup(cancel)
		return ctx
	}
	for _, sel := range []Selector{{Search: "served"}, {Part: "main"}, {JQ: "length"}, {SQL: "select 1"}} {
		_, err := Render(soon(), large, sel, nil, nil)
		storetest.WantError(t, err, context.DeadlineExceeded)
	}
	for _, sel := range []Selector{{}, {Grep: "served"}, {Part: "main"}, {JQ: "length"}, {SQL: "select 1"}} {
		_, err := Extract(soon(), large, sel, nil, 8<<20)
		storetest.WantError(t, err, context.DeadlineExceeded)
	}
	render(t, large, Selector{Lines: "1-"})
	render(t, large, Selector{Grep: "refused"})
	render(t, small, Selector{Search: "served"})
	render(t, small, Selector{JQ: "length"})
	release()

	// Work that fails gives its memory back too.
	_, err = Render(t.Context(), large, Selector{Part: "main"}, nil, nil)
	storetest.WantError(t, err, ErrBadSelector)
	release, err = membudget.Reserve(t.Context(), membudget.Total)
	storetest.Must(t, err)
	release()
}
