package artifactstore

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"syscall"
	"testing"
	"time"

	"contextweaver/internal/store"
	"contextweaver/internal/store/storetest"
)

// diskBytes counts blocks, since badger's files are sparse.
func diskBytes(dir string) (bytes int64) {
	_ = filepath.WalkDir(dir, func(path string, _ fs.DirEntry, _ error) error {
		var file syscall.Stat_t
		if syscall.Stat(path, &file) == nil {
			bytes += file.Blocks * 512
		}
		return nil
	})
	return bytes
}

func eventually(t *testing.T, try func() error) {
	t.Helper()
	err := try()
	for deadline := time.Now().Add(30 * time.Second); err != nil && time.Now().Before(deadline); err = try() {
		time.Sleep(20 * time.Millisecond)
	}
	must(t, err)
}

func TestDiskSpaceComesBack(t *testing.T) {
	for _, c := range []struct{ count, size int }{{3, mb}, {50, mb}, {1500, 8 << 10}} {
		t.Run(fmt.Sprint(c.count, " of ", c.size), func(t *testing.T) {
			dir, now := t.TempDir(), time.Now()
			s := New(storetest.Open(t, dir), Options{Retention: time.Hour, Now: func() time.Time { return now }})
			for i := range c.count {
				handle := put(t, s, noise(i, c.size))
				if i == 1 {
					must(t, s.Keep(t.Context(), origin.Tenant, handle, now.Add(2*time.Hour)))
				}
			}
			before := diskBytes(dir)
			now = now.Add(time.Hour)
			must(t, s.Sweep(t.Context()))
			after := diskBytes(dir)
			t.Logf("%d KB before, %d KB after", before>>10, after>>10)
			if before < int64(c.count*c.size) || after > 2*mb {
				t.Error("the space did not come back")
			}
			wantStored(t, s, noise(1, c.size))
		})
	}
}

func TestRunFreesWhatIsEvicted(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	s := New(storetest.Open(t, dir), Options{MaxBytes: 3 * mb})
	ctx, stop := context.WithCancel(t.Context())
	var running sync.WaitGroup
	running.Go(func() { s.Run(ctx) })
	defer running.Wait()
	defer stop()
	for i := range 20 {
		put(t, s, noise(i, mb))
	}
	eventually(t, func() error {
		if bytes := diskBytes(dir); bytes > 4*mb {
			return fmt.Errorf("%d bytes on disk", bytes)
		}
		return nil
	})
}

func smallDisk(t *testing.T) (dir string) {
	dir = t.TempDir()
	if err := syscall.Mount("tmpfs", dir, "tmpfs", 0, "size=96m"); err != nil {
		t.Skipf("mounting a tmpfs is not permitted here: %v", err)
	}
	t.Cleanup(func() { must(t, syscall.Unmount(dir, syscall.MNT_DETACH)) })
	return dir
}

func TestDiskFilledByArtifacts(t *testing.T) {
	now := time.Now()
	s := New(storetest.Open(t, smallDisk(t)), Options{Retention: time.Hour, Now: func() time.Time { return now }})
	for _, size := range []int{5 * mb, 2000} {
		var err error
		for seed := 0; err == nil; seed++ {
			data := noise(seed, size)
			err = s.Put(t.Context(), Handle(origin, data), origin, data)
		}
		storetest.WantError(t, err, store.ErrUnavailable)
	}
	wantStored(t, s, noise(0, 5*mb))
	now = now.Add(time.Hour)
	must(t, s.Sweep(t.Context()))
	wantBodies(t, s, 0)
	put(t, s, noise(0, 25*mb))
}

func TestDiskFilledByOthers(t *testing.T) {
	dir, old, fresh := smallDisk(t), noise(0, 2*mb), noise(1, mb)
	s := New(storetest.Open(t, dir), Options{})
	put(t, s, old)
	putFresh := func() error { return s.Put(t.Context(), Handle(origin, fresh), origin, fresh) }

	filler := filepath.Join(dir, "filler")
	storetest.WantError(t, os.WriteFile(filler, make([]byte, 96*mb), 0o600), syscall.ENOSPC)
	storetest.WantError(t, putFresh(), store.ErrUnavailable)
	wantStored(t, s, old)

	must(t, s.kv.Close())
	s = New(storetest.Open(t, dir), Options{})
	storetest.WantError(t, putFresh(), store.ErrUnavailable)

	must(t, os.Remove(filler))
	eventually(t, putFresh)
	wantStored(t, s, old)
	wantStored(t, s, fresh)
}
