package episode

import (
	"maps"
	"testing"

	"contextweaver/internal/store/storetest"
)

func TestCountsFollowEpisodes(t *testing.T) {
	g := open(t, t.TempDir())
	won, lost, dropped := g.create("a"), g.create("b"), g.create("c")
	g.Implicit(g.who, "d", aCall)
	storetest.Must(t, g.saveSessions(t.Context(), false))
	g.ok(g.Complete(t.Context(), g.who, won, Success))
	g.ok(g.Complete(t.Context(), g.who, lost, Failure))
	storetest.Must(t, g.Delete(t.Context(), g.who, lost))
	storetest.Must(t, g.Delete(t.Context(), g.who, dropped))
	got, err := g.Counts(t.Context(), g.who)
	if want := (Counts{Open: 1, Success: 1, PartialSuccess: 0, Failure: 0, Unknown: 0}); err != nil || !maps.Equal(got, want) {
		t.Errorf("counts = %v, %v; want %v", got, err, want)
	}
}
