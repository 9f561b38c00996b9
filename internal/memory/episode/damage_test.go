package episode

import (
	"testing"
	"time"

	"contextweaver/internal/base/identity"
	"contextweaver/internal/govern/audit"
	"contextweaver/internal/store"
	"contextweaver/internal/store/storetest"
)

func TestALostEpisodeStopsNoOtherWork(t *testing.T) {
	kv := storetest.OpenLossy(t)
	g := &gateway{Store: New(kv, audit.NewLog(kv, audit.Options{}), Options{}), tb: t, who: identity.Local("shop")}
	hub, lost, kept := g.create("hub"), g.create("doomed"), g.create("kept")
	storetest.Must(t, g.link(hub, "depends_on", lost))
	storetest.Must(t, g.link(hub, "depends_on", kept))
	var b store.Batch
	storetest.Must(t, g.schedule(t.Context(), &b, job{Kind: expire, Due: time.Now(), Who: *g.who, Episode: Episode{ID: lost}}))
	storetest.Must(t, kv.Commit(t.Context(), b))
	kv.Lose(t, store.Key("row", "episodes"), "doomed")
	kv.Lose(t, store.Key("row", "episode_counts"), "")

	links, err := g.Links(t.Context(), g.who, hub)
	if err != nil || len(links) != 1 {
		t.Errorf("got %v and %v, want the link to the episode that is left", links, err)
	}
	found, missing, err := g.GetAll(t.Context(), g.who, []string{lost, kept})
	if err != nil || len(found) != 1 || len(missing) != 0 {
		t.Errorf("found %v, missing %v, error %v", found, missing, err)
	}
	g.ok(g.Complete(t.Context(), g.who, kept, Success))
	counts, err := g.Counts(t.Context(), g.who)
	if err != nil || counts[Success] != 1 || counts[Open] != 0 {
		t.Errorf("got the counts %v and %v", counts, err)
	}
	storetest.Must(t, g.upkeep(t.Context()))
	_, err = g.jobs.Get(t.Context(), g.who.Tenant, lost)
	storetest.WantError(t, err, store.ErrNotFound)
}
