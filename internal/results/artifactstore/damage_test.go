package artifactstore

import (
	"strings"
	"testing"

	"contextweaver/internal/base/fault"
	"contextweaver/internal/store"
	"contextweaver/internal/store/storetest"
)

func readWhole(t *testing.T, s *Store, handle string) error {
	a, err := s.Open(t.Context(), origin.Tenant, handle)
	if err == nil {
		_, err = a.ReadAt(t.Context(), make([]byte, a.Size), 0)
	}
	return err
}

func wantTotal(t *testing.T, s *Store, want int) {
	t.Helper()
	total, err := s.total.Get(t.Context(), allTenants, totalKey)
	if err != nil || total.Value != int64(want) {
		t.Fatalf("the total is %d with error %v, want %d", total.Value, err, want)
	}
}

func TestRepeatingAPutMendsADamagedArtifact(t *testing.T) {
	data := append(noise(1, 2*chunkBytes), "the last chunk"...)
	for name, damage := range map[string]func(*testing.T, *storetest.Lossy){
		"lost chunk": func(t *testing.T, kv *storetest.Lossy) { kv.Lose(t, store.Key(bodySpace), "the last chunk") },
		"lost body":  func(t *testing.T, kv *storetest.Lossy) { kv.Lose(t, store.Key(bodySpace), "") },
		"lost head":  func(t *testing.T, kv *storetest.Lossy) { kv.Lose(t, store.Key("row", "artifacts"), "") },
		"all lost":   func(t *testing.T, kv *storetest.Lossy) { kv.Lose(t, "", "") },
		"chunk gone in a repair": func(t *testing.T, kv *storetest.Lossy) {
			kv.Lose(t, store.Key(bodySpace), "the last chunk")
			kv.Repair(t)
		},
		"garbled chunk": func(t *testing.T, kv *storetest.Lossy) {
			key := kv.Lose(t, store.Key(bodySpace), "the last chunk")[0]
			must(t, storetest.Put(t.Context(), kv, key, "garbled"))
		},
	} {
		t.Run(name, func(t *testing.T) {
			kv := storetest.OpenLossy(t)
			s := New(kv, Options{})
			handle := put(t, s, data)
			damage(t, kv)
			for range 2 {
				err := readWhole(t, s, handle)
				if !fault.Is(err, fault.StoreUnavailable) || !strings.Contains(err.Error(), "repeat the call") {
					t.Fatalf("got %v, want STORE_UNAVAILABLE and the advice to repeat the call", err)
				}
			}
			must(t, s.Sweep(t.Context()))
			put(t, s, data)
			wantStored(t, s, data)
			wantTotal(t, s, len(data))
		})
	}
}

func TestMendFreesWhatLostHeadsTook(t *testing.T) {
	kv := storetest.OpenLossy(t)
	s := New(kv, Options{})
	kept := noise(1, 100)
	put(t, s, kept)
	put(t, s, noise(2, 777))
	kv.Lose(t, store.Key("row", "artifacts"), `"size":777`)
	kv.Repair(t)

	must(t, s.Mend(t.Context()))
	wantTotal(t, s, len(kept))
	wantBodies(t, s, 1)
	wantStored(t, s, kept)
}
