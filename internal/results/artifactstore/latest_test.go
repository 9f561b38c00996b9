package artifactstore

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"contextweaver/internal/store"
)

func wantLatestRows(t *testing.T, s *Store, want int) {
	t.Helper()
	must(t, s.Sweep(t.Context()))
	got := 0
	for _, err := range s.latest.Scan(t.Context(), allTenants, store.Query{}) {
		must(t, err)
		got++
	}
	if got != want {
		t.Errorf("%d calls are remembered, want %d", got, want)
	}
}

func TestTheLatestOfACallExpiresWithItsArtifact(t *testing.T) {
	s, now := clocked(t, Options{Retention: time.Hour})
	ctx := t.Context()
	must(t, s.SetLatest(ctx, origin.Tenant, "poll", put(t, s, noise(1, 100))))
	second := put(t, s, noise(2, 100))
	must(t, s.SetLatest(ctx, origin.Tenant, "poll", second))
	wantLatestRows(t, s, 1)

	last, err := s.Latest(ctx, origin.Tenant, "poll")
	must(t, err)
	if last.Handle != second {
		t.Errorf("the latest is %s, want %s", last.Handle, second)
	}
	if _, err := s.Latest(ctx, "another tenant", "poll"); !errors.Is(err, ErrNotFound) {
		t.Errorf("another tenant got %v", err)
	}

	*now = now.Add(time.Hour)
	var expired *ExpiredError
	if _, err := s.Latest(ctx, origin.Tenant, "poll"); !errors.As(err, &expired) {
		t.Errorf("after the retention, got %v", err)
	}
	wantLatestRows(t, s, 0)
}

func TestCallsAreForgottenOnceTheirArtifactsAreEvicted(t *testing.T) {
	s, now := clocked(t, Options{MaxBytes: 300})
	for n := range 2 * latestPerSweep {
		*now = now.Add(time.Second)
		must(t, s.SetLatest(t.Context(), origin.Tenant, fmt.Sprint("call ", n), put(t, s, noise(n, 100))))
	}
	wantLatestRows(t, s, 3)
}
