package backup

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"contextweaver/internal/results/artifactstore"
	"contextweaver/internal/store"
	"contextweaver/internal/store/postgres"
	"contextweaver/internal/store/postgres/pgtest"
	"contextweaver/internal/store/storetest"
)

func exported(tb testing.TB, kv store.KV) string {
	var file strings.Builder
	_, err := Export(tb.Context(), kv, &file)
	storetest.Must(tb, err)
	return file.String()
}

func imported(t *testing.T, kv store.KV, file string) error {
	_, err := Import(t.Context(), kv, strings.NewReader(file))
	return err
}

func filled(tb testing.TB, items int) store.KV {
	kv := storetest.Open(tb, tb.TempDir())
	for i := range items {
		storetest.Must(tb, storetest.Put(tb.Context(), kv, fmt.Sprint("\xff\x00", i), strings.Repeat("\x00\xfe\n", i%3)))
	}
	return kv
}

func wantSame(t *testing.T, a, b store.KV) {
	t.Helper()
	as, err := a.Scan(t.Context(), store.Range{})
	storetest.Must(t, err)
	bs, err := b.Scan(t.Context(), store.Range{})
	storetest.Must(t, err)
	if !slices.EqualFunc(as, bs, func(x, y store.Item) bool { return x.Key == y.Key && bytes.Equal(x.Value, y.Value) }) {
		t.Fatalf("stores of %d and %d items differ", len(as), len(bs))
	}
}

func TestRoundTrip(t *testing.T) {
	ctx := t.Context()
	team, err := postgres.Open(ctx, postgres.Options{URL: pgtest.Start(t).URL})
	storetest.Must(t, err)
	defer team.Close()
	from := filled(t, 600)
	storetest.Must(t, storetest.Put(ctx, from, "k", strings.Repeat("v", store.MaxBatchBytes-1)))
	origin, data := artifactstore.Origin{Tenant: "acme"}, bytes.Repeat([]byte("a line \xff\n"), 50_000)
	handle := artifactstore.Handle(origin, data)
	storetest.Must(t, artifactstore.New(from, artifactstore.Options{}).Put(ctx, handle, origin, data))

	for _, to := range []store.KV{team, filled(t, 0)} {
		storetest.Must(t, imported(t, to, exported(t, from)))
		wantSame(t, from, to)
		a, err := artifactstore.New(to, artifactstore.Options{}).Open(ctx, "acme", handle)
		storetest.Must(t, err)
		got := make([]byte, len(data))
		_, err = a.ReadAt(ctx, got, 0)
		if !bytes.Equal(got, data) {
			t.Fatalf("the artifact changed (%v)", err)
		}
		from = to
	}
}

func TestBadFilesChangeNothing(t *testing.T) {
	file, kv := exported(t, filled(t, 3)), filled(t, 0)
	lines := strings.SplitAfter(file, "\n")
	bad := []string{file + file, lines[0] + strings.Join(lines[2:], ""), strings.Replace(file, "AP4K", "AP4L", 1), lines[0] + strings.Repeat("x", maxLineBytes)}
	for cut := range len(file) - 1 {
		bad = append(bad, file[:cut])
	}
	for _, file := range bad {
		storetest.WantError(t, imported(t, kv, file), errDamaged)
	}
	storetest.WantError(t, imported(t, kv, strings.Replace(file, `"format":1`, `"format":2`, 1)), store.ErrNewerFormat)
	wantSame(t, kv, filled(t, 0))
}

func TestOnlyUsedStoresAreRefused(t *testing.T) {
	file, used, started := exported(t, filled(t, 3)), filled(t, 1), filled(t, 0)
	storetest.WantError(t, imported(t, used, file), errNotEmpty)
	wantSame(t, used, filled(t, 1))
	storetest.Must(t, storetest.Put(t.Context(), started, store.Key("row", "tool_lists", "default")+"x", "{}"))
	storetest.Must(t, imported(t, started, file))
	storetest.WantError(t, imported(t, started, file), errNotEmpty)
}

func TestAnImportCutShortCanBeRepeated(t *testing.T) {
	from, to := filled(t, 600), filled(t, 0)
	storetest.WantError(t, imported(t, storetest.FailAfter(to, 2), exported(t, from)), store.ErrUnavailable)
	storetest.WantError(t, imported(t, to, exported(t, filled(t, 1))), errNotEmpty)
	storetest.Must(t, imported(t, to, exported(t, from)))
	wantSame(t, from, to)
}

func TestImportFromAPipe(t *testing.T) {
	from, to := filled(t, 3), filled(t, 0)
	_, err := Import(t.Context(), to, bytes.NewBufferString(exported(t, from))) // which cannot seek
	storetest.Must(t, err)
	wantSame(t, from, to)
}

func TestExportReplacesOnlyAnEarlierExport(t *testing.T) {
	used, unused, earlier := filled(t, 2), filled(t, 0), exported(t, filled(t, 3))
	for _, c := range []struct {
		kv           store.KV
		old, refusal string
	}{
		{used, earlier, ""},
		{unused, "", ""},
		{unused, earlier, "holds no data"},
		{used, "mode: gateway\n", "not an earlier export"},
		{used, strings.Replace(earlier, `"format":1`, `"format":2`, 1), "newer"},
	} {
		path, want := filepath.Join(t.TempDir(), "backup"), c.old
		storetest.Must(t, os.WriteFile(path, []byte(c.old), 0o600))
		_, err := ExportFile(t.Context(), c.kv, path)
		if c.refusal == "" {
			want = exported(t, c.kv)
		}
		if got, _ := os.ReadFile(path); string(got) != want || (err == nil) != (c.refusal == "") || !strings.Contains(fmt.Sprint(err), c.refusal) {
			t.Errorf("over %q: got %q and %v, want the refusal %q", c.old, got, err, c.refusal)
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add(exported(f, filled(f, 3)))
	f.Fuzz(func(t *testing.T, file string) {
		items := 0
		end, err := read(strings.NewReader(file), func(it item) error {
			var b store.Batch
			b.Put(string(it.Key), it.Value)
			storetest.Must(t, b.Validate())
			items++
			return nil
		})
		if err == nil && end.Count != items {
			t.Fatalf("accepted %d items as %d", items, end.Count)
		}
	})
}
