package artifactstore

import (
	"bytes"
	"context"
	"errors"
	"math/rand/v2"
	"sync"
	"testing"
	"time"

	"contextweaver/internal/store"
	"contextweaver/internal/store/storetest"
)

const mb = 1 << 20

// noise does not compress, and differs by seed.
func noise(seed, size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{byte(seed), byte(seed >> 8)}).Read(data)
	return data
}

// clocked returns a store whose time stands still until the test moves it.
func clocked(t *testing.T, opts Options) (*Store, *time.Time) {
	now := time.Unix(1e9, 0)
	opts.Now = func() time.Time { return now }
	return New(storetest.Open(t, t.TempDir()), opts), &now
}

func put(t *testing.T, s *Store, data []byte) (handle string) {
	t.Helper()
	handle = Handle(origin, data)
	must(t, s.Put(t.Context(), handle, origin, data))
	return handle
}

func wantExpired(t *testing.T, s *Store, handle string, evicted bool) {
	t.Helper()
	_, err := s.Open(t.Context(), origin.Tenant, handle)
	var expired *ExpiredError
	if !errors.As(err, &expired) || expired.Origin != origin || expired.Evicted != evicted {
		t.Fatalf("got %#v, want an ExpiredError with Evicted %v", err, evicted)
	}
}

// wantBodies also checks that nothing is loose and that the total is right.
func wantBodies(t *testing.T, s *Store, want int) {
	t.Helper()
	items, err := s.kv.Scan(t.Context(), store.Range{Prefix: store.Key("artifact"), KeysOnly: true})
	must(t, err)
	bodies := map[string]bool{}
	for _, item := range items {
		bodies[item.Key[:len(newBody(time.Now()).prefix())]] = true
	}
	for row, err := range s.loose.Scan(t.Context(), allTenants, store.Query{}) {
		t.Errorf("%s is loose (%v)", row.Key, err)
	}
	var sum int64
	for row, err := range s.heads.Scan(t.Context(), allTenants, store.Query{}) {
		must(t, err)
		if row.Value.Body != "" {
			sum += row.Value.Size
		}
	}
	total, _ := s.total.Get(t.Context(), allTenants, totalKey)
	if len(bodies) != want || total.Value != sum {
		t.Fatalf("%d bodies and a total of %d, want %d and %d", len(bodies), total.Value, want, sum)
	}
}

func TestLifeOfAnArtifact(t *testing.T) {
	s, now := clocked(t, Options{Retention: time.Second})
	data := noise(0, 100)
	handle := put(t, s, data)
	*now = now.Add(time.Second - 1)
	must(t, s.Sweep(t.Context()))
	wantStored(t, s, data)
	*now = now.Add(1)
	wantExpired(t, s, handle, false)

	for range 2 { // Repeating the call brings it back, before a sweep and after one.
		put(t, s, data)
		wantStored(t, s, data)
		*now = now.Add(time.Second)
		must(t, s.Sweep(t.Context()))
		wantBodies(t, s, 0)
	}
	*now = now.Add(headRetention - 1)
	must(t, s.Sweep(t.Context()))
	wantExpired(t, s, handle, false)
	_, err := s.Open(t.Context(), "rival", handle)
	storetest.WantError(t, err, ErrNotFound)

	*now = now.Add(1)
	must(t, s.Sweep(t.Context()))
	_, err = s.Open(t.Context(), origin.Tenant, handle)
	storetest.WantError(t, err, ErrNotFound)
}

func TestOldestGoFirstAcrossGateways(t *testing.T) {
	dir, opts := t.TempDir(), Options{MaxBytes: 3 * mb}
	gateways := []*Store{New(storetest.Open(t, dir), opts), New(storetest.Open(t, dir), opts)}
	for i := range 10 {
		put(t, gateways[i%2], noise(i, mb))
	}
	s, huge := gateways[0], noise(0, 3*mb+1)
	storetest.WantError(t, s.Put(t.Context(), Handle(origin, huge), origin, huge), ErrTooLarge)
	for i := range 10 {
		data := noise(i, mb)
		if i < 7 {
			wantExpired(t, s, Handle(origin, data), true)
		} else {
			wantStored(t, s, data)
		}
	}
	must(t, New(s.kv, Options{MaxBytes: mb}).Sweep(t.Context()))
	wantBodies(t, s, 1)
}

func TestOneEvictsMany(t *testing.T) {
	s, _ := clocked(t, Options{MaxBytes: 2000})
	for i := range 200 {
		put(t, s, noise(i, 10))
	}
	put(t, s, noise(0, 1990))
	must(t, s.Sweep(t.Context()))
	wantBodies(t, s, 2)
}

func TestKeep(t *testing.T) {
	s, now := clocked(t, Options{Retention: time.Minute, MaxBytes: 200})
	keep := func(handle string, d time.Duration) error {
		return s.Keep(t.Context(), origin.Tenant, handle, now.Add(d))
	}
	first := put(t, s, noise(0, 100))
	must(t, keep(first, time.Hour))
	must(t, keep(first, time.Second))
	storetest.WantError(t, s.Keep(t.Context(), "rival", first, *now), ErrNotFound)

	*now = now.Add(time.Hour - 1)
	must(t, s.Sweep(t.Context()))
	second, third := put(t, s, noise(1, 100)), put(t, s, noise(2, 100))
	wantStored(t, s, noise(0, 100))
	wantExpired(t, s, second, true)
	if err := keep(second, time.Hour); !errors.As(err, new(*ExpiredError)) {
		t.Fatalf("keeping an evicted artifact gave %v", err)
	}

	*now = now.Add(1)
	wantExpired(t, s, first, false)
	put(t, s, noise(3, 100))
	wantStored(t, s, noise(2, 100))

	must(t, s.Keep(t.Context(), origin.Tenant, third, now.AddDate(20000, 0, 0)))
	put(t, s, noise(4, 200))
	wantExpired(t, s, third, true)
}

func TestEvictedDuringARead(t *testing.T) {
	s, _ := clocked(t, Options{MaxBytes: mb})
	data := noise(0, mb)
	a, err := s.Open(t.Context(), origin.Tenant, put(t, s, data))
	must(t, err)
	put(t, s, noise(1, mb))
	must(t, s.Sweep(t.Context()))
	if _, err := a.ReadAt(t.Context(), data, 0); !errors.As(err, new(*ExpiredError)) {
		t.Fatalf("got %v, want an ExpiredError", err)
	}
}

// A process may die before any commit of a Put or a sweep.
func TestSweepFinishesWhatWasCutShort(t *testing.T) {
	s, now := clocked(t, Options{Retention: time.Hour})
	for commits := range 5 {
		data := noise(commits, 2*mb+1)
		_ = New(storetest.FailAfter(s.kv, commits), s.opts).Put(t.Context(), Handle(origin, data), origin, data)
		*now = now.Add(time.Hour)
		_ = New(storetest.FailAfter(s.kv, commits/2), s.opts).Sweep(t.Context())
		must(t, s.Sweep(t.Context()))
		wantBodies(t, s, 0)
	}
}

// pausing runs a function after every commit.
type pausing struct {
	store.KV
	after func()
}

func (p pausing) Commit(ctx context.Context, b store.Batch) error {
	defer p.after()
	return p.KV.Commit(ctx, b)
}

func TestSweepDuringAPut(t *testing.T) {
	s, now := clocked(t, Options{})
	for seed, overdueAt := range []int{1, 2, 3, 0} {
		commits, data := 0, noise(seed, 3*mb+1)
		slow := New(pausing{s.kv, func() {
			commits++
			if commits == overdueAt {
				*now = now.Add(draftTimeout)
			}
			must(t, s.Sweep(t.Context()))
		}}, s.opts)
		err := slow.Put(t.Context(), Handle(origin, data), origin, data)
		if overdueAt == 0 {
			wantStored(t, s, data)
		} else {
			storetest.WantError(t, err, store.ErrUnavailable)
			wantBodies(t, s, 0)
		}
	}
}

func TestGatewaysPutReadAndSweepAtOnce(t *testing.T) {
	const size, room = mb + 1, 5
	dir, opts := t.TempDir(), Options{MaxBytes: room * size}
	var gateways sync.WaitGroup
	for g := range 4 {
		s := New(storetest.Open(t, dir), opts)
		gateways.Go(func() {
			for i := range 8 {
				data, got := noise(g*8+i, size), make([]byte, size)
				if err := errors.Join(s.Put(t.Context(), Handle(origin, data), origin, data), s.Sweep(t.Context())); err != nil {
					t.Error(err)
				}
				a, err := s.Open(t.Context(), origin.Tenant, Handle(origin, data))
				if err == nil {
					_, err = a.ReadAt(t.Context(), got, 0)
				}
				if !bytes.Equal(got, data) && !errors.As(err, new(*ExpiredError)) {
					t.Errorf("read other bytes than were stored, with error %v", err)
				}
			}
		})
	}
	gateways.Wait()
	s := New(storetest.Open(t, dir), opts)
	must(t, s.Sweep(t.Context()))
	wantBodies(t, s, room)
}
