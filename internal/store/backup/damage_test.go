package backup

import (
	"os"
	"path/filepath"
	"testing"

	"contextweaver/internal/store"
	"contextweaver/internal/store/storetest"
)

func TestADamagedStoreExportsTheRestAndSparesAnEarlierExport(t *testing.T) {
	kv, dir := storetest.OpenLossy(t), t.TempDir()
	for _, key := range []string{"a", "b", "c"} {
		storetest.Must(t, storetest.Put(t.Context(), kv, key, key))
	}
	whole, partial := filepath.Join(dir, "whole"), filepath.Join(dir, "partial")
	_, err := ExportFile(t.Context(), kv, whole)
	storetest.Must(t, err)
	kv.Lose(t, "b", "")

	for path, want := range map[string]int{whole: 3, partial: 2} {
		_, err := ExportFile(t.Context(), kv, path)
		storetest.WantError(t, err, store.ErrDamaged)
		file, err := os.Open(path)
		storetest.Must(t, err)
		count, err := Import(t.Context(), storetest.Open(t, t.TempDir()), file)
		storetest.Must(t, file.Close())
		if err != nil || count != want {
			t.Errorf("%s imports %d items with error %v, want %d", path, count, err, want)
		}
	}
}
