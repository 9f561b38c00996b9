package services

import (
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"testing"
	"time"

	"contextweaver/internal/app/config"
	"contextweaver/internal/results/artifactstore"
	"contextweaver/internal/store"
	"contextweaver/internal/store/storetest"
)

const resultBytes = 100

// openBriefly returns services with room for so many results, and without their background work.
func openBriefly(t *testing.T, results int64) *Services {
	cfg := &config.Config{Store: config.Store{Retention: 1000 * time.Hour, MaxBytes: results * resultBytes}}
	s, err := Open(t.Context(), cfg, t.TempDir(), slog.New(slog.DiscardHandler))
	storetest.Must(t, err)
	t.Cleanup(func() { storetest.Must(t, s.Close()) })
	s.stopBackground()
	s.background.Wait()
	return s
}

func putResults(t *testing.T, s *Services, count int) {
	for n := range count {
		origin, data := artifactstore.Origin{Tenant: "t"}, fmt.Appendf(nil, "%*d", resultBytes, n)
		storetest.Must(t, s.Artifacts.Put(t.Context(), artifactstore.Handle(origin, data), origin, data))
	}
}

// sweeps reports whether CatchUp removes anything.
func sweeps(t *testing.T, s *Services) bool {
	before, err := s.KV.Scan(t.Context(), store.Range{KeysOnly: true})
	storetest.Must(t, err)
	s.CatchUp(t.Context())
	after, err := s.KV.Scan(t.Context(), store.Range{KeysOnly: true})
	storetest.Must(t, err)
	return len(after) < len(before)
}

func TestCatchUpSweepsOnlyWhenItIsDue(t *testing.T) {
	s := openBriefly(t, 20)
	putResults(t, s, 21)
	for range 2 {
		if sweeps(t, s) {
			t.Fatal("it swept a new store for one eviction")
		}
	}
	earlier := time.Now().Add(-2 * time.Hour)
	storetest.Must(t, os.Chtimes(filepath.Join(s.stateDir, upkeepFile), earlier, earlier))
	if !sweeps(t, s) {
		t.Error("it did not sweep after two hours")
	}
	if s.claimUpkeep() {
		t.Error("upkeep is still due")
	}
}

func TestCatchUpSweepsWhenEvictionsPileUp(t *testing.T) {
	s := openBriefly(t, 20)
	putResults(t, s, 25)
	if !sweeps(t, s) {
		t.Error("a quarter of the quota was evicted, and not swept")
	}
}
