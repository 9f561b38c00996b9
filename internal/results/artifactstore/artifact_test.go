package artifactstore

import (
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/klauspost/compress/s2"

	"contextweaver/internal/base/identity"
	"contextweaver/internal/store"
	"contextweaver/internal/store/storetest"
)

var (
	must   = storetest.Must
	origin = Origin{Tenant: "acme", Source: identity.Source{Owner: "ada", ToolID: "files.read"}, Args: `{"path":"a"}`}
)

func logOf(size int) []byte {
	random := rand.New(rand.NewPCG(1, 2))
	var log []byte
	for len(log) < size {
		log = fmt.Appendf(log, "INFO request %016x took %d ms\n", random.Uint64(), random.IntN(5000))
	}
	return log[:size]
}

func wantStored(t *testing.T, s *Store, data []byte) *Artifact {
	t.Helper()
	a, err := s.Open(t.Context(), origin.Tenant, Handle(origin, data))
	must(t, err)
	got := make([]byte, len(data)+1)
	n, err := a.ReadAt(t.Context(), got, 0)
	storetest.WantError(t, err, io.EOF)
	if !bytes.Equal(got[:n], data) || a.Size != int64(len(data)) || a.Origin != origin {
		t.Fatalf("read %d of %d bytes from %+v, which are not those stored", n, a.Size, a.Origin)
	}
	return a
}

func TestBytesAndLines(t *testing.T) {
	s := New(storetest.Open(t, t.TempDir()), Options{})
	for name, data := range map[string][]byte{
		"empty":              nil,
		"newline":            []byte("\n"),
		"binary":             noise(0, 3*chunkBytes),
		"whole commits":      logOf(chunksPerCommit * chunkBytes),
		"several commits":    logOf(2*chunksPerCommit*chunkBytes + 1),
		"newline at borders": []byte(strings.Repeat("x", chunkBytes-1) + "\n\n" + strings.Repeat("y", 3*chunkBytes) + "\nz"),
	} {
		t.Run(name, func(t *testing.T) {
			must(t, s.Put(t.Context(), Handle(origin, data), origin, data))
			a := wantStored(t, s, data)
			var line, offset int64
			for text := range bytes.Lines(data) {
				line++
				if line < 10 || line%97 == 0 || offset%chunkBytes < 50 {
					start, err := a.LineStart(t.Context(), line)
					must(t, err)
					back, err := a.LineAt(t.Context(), offset+int64(len(text))-1)
					must(t, err)
					if start != offset || back != line {
						t.Fatalf("line %d at %d: got start %d and line %d", line, offset, start, back)
					}
				}
				offset += int64(len(text))
			}
			if end, _ := a.LineStart(t.Context(), line+1); a.Lines != line || end != a.Size {
				t.Errorf("%d lines ending at %d, want %d ending at %d", a.Lines, end, line, a.Size)
			}
		})
	}
}

func TestHandle(t *testing.T) {
	shape, seen := regexp.MustCompile(`^artifact:[a-z0-9]{16}$`), map[string]bool{}
	for _, o := range []Origin{{}, {Tenant: "x"}, {Source: identity.Source{Owner: "x"}}, {Source: identity.Source{ToolID: "x"}}, {Args: "x"}} {
		for _, data := range []string{"", "x"} {
			handle := Handle(o, []byte(data))
			if seen[handle] || !shape.MatchString(handle) || handle != Handle(o, []byte(data)) {
				t.Errorf("Handle(%+v, %q) = %q", o, data, handle)
			}
			seen[handle] = true
		}
	}
}

func TestNotFound(t *testing.T) {
	s, data := New(storetest.Open(t, t.TempDir()), Options{}), []byte("secret")
	handle := Handle(origin, data)
	must(t, s.Put(t.Context(), handle, origin, data))
	for _, try := range [][2]string{{"rival", handle}, {"acme", "artifact:0000000000000000"}, {"acme", ""}, {"acme", handle + "0"}} {
		_, err := s.Open(t.Context(), try[0], try[1])
		storetest.WantError(t, err, ErrNotFound)
	}
}

func TestVisibleOnlyWhenWhole(t *testing.T) {
	kv := storetest.Open(t, t.TempDir())
	s := New(kv, Options{})
	for commits := range 2 {
		data := logOf(chunksPerCommit*chunkBytes + 1 + commits)
		handle := Handle(origin, data)
		storetest.WantError(t, New(storetest.FailAfter(kv, commits), Options{}).Put(t.Context(), handle, origin, data), store.ErrUnavailable)
		_, err := s.Open(t.Context(), origin.Tenant, handle)
		storetest.WantError(t, err, ErrNotFound)
		must(t, s.Put(t.Context(), handle, origin, data))
		wantStored(t, s, data)
	}
}

func TestConcurrentPutsKeepTheLatestHour(t *testing.T) {
	kv, data, start := storetest.Open(t, t.TempDir()), logOf(2*chunksPerCommit*chunkBytes), time.Unix(1e9, 0)
	var writers sync.WaitGroup
	for i := range 8 {
		s := New(kv, Options{Now: func() time.Time { return start.Add(time.Duration(i%2) * time.Hour) }})
		writers.Go(func() {
			if err := s.Put(t.Context(), Handle(origin, data), origin, data); err != nil {
				t.Error(err)
			}
		})
	}
	writers.Wait()
	now := start.Add(90 * time.Minute)
	s := New(kv, Options{Retention: time.Hour, Now: func() time.Time { return now }})
	must(t, s.Sweep(t.Context()))
	wantStored(t, s, data)
	wantBodies(t, s, 1)
}

func BenchmarkPut10MB(b *testing.B) {
	s, data, o := New(storetest.Open(b, b.TempDir()), Options{}), logOf(10<<20), origin
	b.SetBytes(int64(len(data)))
	b.ReportAllocs()
	for b.Loop() {
		o.Args += " "
		must(b, s.Put(b.Context(), Handle(o, data), o, data))
	}
}

func TestDamageIsReportedAndNotServed(t *testing.T) {
	ctx, kv := t.Context(), storetest.Open(t, t.TempDir())
	s := New(kv, Options{})
	for _, chunk := range []string{"not compressed", string(s2.Encode(nil, []byte("too short")))} {
		a, err := s.Open(ctx, origin.Tenant, put(t, s, logOf(2*chunkBytes)))
		must(t, err)
		must(t, storetest.Put(ctx, kv, a.body.chunkKey(1), chunk))
		_, err = a.ReadAt(ctx, make([]byte, 1), chunkBytes)
		storetest.WantError(t, err, store.ErrDamaged)
	}
}

func TestAnOutageIsNotTakenForAMissingArtifact(t *testing.T) {
	ctx, kv := t.Context(), storetest.Open(t, t.TempDir())
	s, data := New(kv, Options{}), logOf(100)
	handle := put(t, s, data)
	must(t, kv.Close())
	_, openErr := s.Open(ctx, origin.Tenant, handle)
	keepErr := s.Keep(ctx, origin.Tenant, handle, endOfTime())
	for _, err := range []error{openErr, keepErr, s.Put(ctx, handle, origin, data), s.Sweep(ctx)} {
		storetest.WantError(t, err, store.ErrUnavailable)
	}
}
