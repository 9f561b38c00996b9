package badgerfile

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/dgraph-io/badger/v4"
	"github.com/dgraph-io/badger/v4/options"
)

// FuzzReaders starts from files that badger wrote. The seeded test of whole stores
// is in the package local.
func FuzzReaders(f *testing.F) {
	dir := f.TempDir()
	db, err := badger.Open(badger.DefaultOptions(dir).WithCompression(options.None).WithValueThreshold(64).WithLogger(nil))
	for n := 0; n < 20 && err == nil; n++ {
		err = db.Update(func(txn *badger.Txn) error {
			return txn.Set(fmt.Append(nil, "key", n), bytes.Repeat([]byte("value"), n))
		})
	}
	if err != nil {
		f.Fatal(err)
	}
	if err := db.Close(); err != nil {
		f.Fatal(err)
	}
	for _, name := range []string{"000001.sst", "000001.vlog", "MANIFEST"} {
		data, err := os.ReadFile(filepath.Join(dir, name))
		if err != nil {
			f.Fatal(err)
		}
		f.Add(data)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if manifest, _ := ReadManifest(data); manifest.End > len(data) {
			t.Errorf("a manifest of %d bytes ends at %d", len(data), manifest.End)
		}
		end := LogHeaderSize
		for record := range Records(data, end) {
			if record.Start < end || record.End > len(data) {
				t.Errorf("a record from %d to %d follows %d", record.Start, record.End, end)
			}
			end = record.End
		}
		_, _ = CheckLog(data)
		_, _ = ReadDiscard(data)
		found := FindBlocks(data)
		if _, err := CheckTable(data); err == nil {
			if index, _ := ReadIndex(data); len(found) != len(index.Blocks) {
				t.Errorf("found %d of the %d blocks of a sound table", len(found), len(index.Blocks))
			}
		}
	})
}
