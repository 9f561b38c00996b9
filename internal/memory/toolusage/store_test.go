package toolusage

import (
	"context"
	"log/slog"
	"slices"
	"testing"
	"time"

	"contextweaver/internal/store"
	"contextweaver/internal/store/storetest"
	"contextweaver/router"
)

var discard = slog.New(slog.DiscardHandler)

// blockingKV announces each Scan, and holds it until release is closed.
type blockingKV struct {
	store.KV
	scanning, release chan struct{}
}

func (kv blockingKV) Scan(ctx context.Context, r store.Range) ([]store.Item, error) {
	kv.scanning <- struct{}{}
	<-kv.release
	return kv.KV.Scan(context.WithoutCancel(ctx), r)
}

func learn(l *Lessons, query, toolID string) {
	l.Browsed("acme", "ann", query, []string{toolID})
	l.Called("acme", "ann", toolID)
}

func wantQueries(t *testing.T, l *Lessons, toolID string, want ...string) {
	t.Helper()
	if got := l.tenant("acme").lessons[toolID].Queries; !slices.Equal(got, want) {
		t.Errorf("%s has the queries %q, want %q", toolID, got, want)
	}
}

func TestCallsDoNotWaitForASlowLoad(t *testing.T) {
	kv := blockingKV{storetest.Open(t, t.TempDir()), make(chan struct{}, 8), make(chan struct{})}
	l := New(kv, discard)
	loaded, called := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(loaded)
		l.Router(t.Context(), "acme", new(router.Router))
	}()
	<-kv.scanning
	go func() {
		defer close(called)
		learn(l, "ship it", "cloud.deploy")
	}()
	select {
	case <-called:
	case <-time.After(10 * time.Second):
		t.Error("a call waited for the store")
	}
	close(kv.release)
	<-loaded
	<-called
	wantQueries(t, l, "cloud.deploy", "ship it") // the load did not overwrite it
}

func TestLessonsAreSavedAtShutdown(t *testing.T) {
	kv := storetest.Open(t, t.TempDir())
	first, second := New(kv, discard), New(kv, discard)
	learn(first, "ship it", "cloud.deploy")
	stopped, stop := context.WithCancel(t.Context())
	stop()
	first.Run(stopped)

	second.Router(t.Context(), "acme", new(router.Router))
	wantQueries(t, second, "cloud.deploy", "ship it")
}

func TestLessonsAreUsedWhileTheStoreIsDown(t *testing.T) {
	kv := storetest.Open(t, t.TempDir())
	storetest.Must(t, kv.Close())
	l, base := New(kv, discard), new(router.Router)
	before := l.Router(t.Context(), "acme", base)
	if l.Router(t.Context(), "acme", base) != before {
		t.Error("the router was built again with nothing new")
	}
	learn(l, "ship it", "cloud.deploy")
	if l.Router(t.Context(), "acme", base) == before {
		t.Error("the router was not built again after a lesson")
	}
	storetest.WantError(t, l.save(t.Context(), <-l.unsaved), store.ErrUnavailable)
	wantQueries(t, l, "cloud.deploy", "ship it")
}
