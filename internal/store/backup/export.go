package backup

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"contextweaver/internal/base/atomicfile"
	"contextweaver/internal/store"
)

// pageItems is small because any item may be megabytes long.
const pageItems = 16

// Export writes all of kv to w and returns the number of items. They are of one
// moment only if nothing writes to kv meanwhile.
func Export(ctx context.Context, kv store.KV, w io.Writer) (int, error) {
	out := bufio.NewWriterSize(w, 64<<10)
	lines, written := json.NewEncoder(out), newDigest()
	if err := lines.Encode(header{Kind: kind, Format: format}); err != nil {
		return 0, err
	}
	for stored, err := range store.Pages(ctx, kv, store.Range{Limit: pageItems}) {
		if err != nil {
			return 0, err
		}
		if stored.Key == unfinishedKey {
			continue
		}
		it := item{Key: []byte(stored.Key), Value: stored.Value}
		written.add(it)
		if err := lines.Encode(it); err != nil {
			return 0, err
		}
	}
	if err := lines.Encode(written.trailer()); err != nil {
		return 0, err
	}
	return written.count, out.Flush()
}

// ExportFile is [Export] to a file that only its owner can read.
func ExportFile(ctx context.Context, kv store.KV, path string) (count int, err error) {
	if err := mayReplace(ctx, kv, path); err != nil {
		return 0, fmt.Errorf("%s is left untouched: %w", path, err)
	}
	err = atomicfile.Fill(path, atomicfile.OwnerOnly, func(w io.Writer) (err error) {
		count, err = Export(ctx, kv, w)
		return err
	})
	return count, err
}

// mayReplace lets only an earlier export be replaced, and not by that of an unused store:
// whoever asks for that has the wrong store, or meant to import.
func mayReplace(ctx context.Context, kv store.KV, path string) error {
	switch info, err := os.Lstat(path); {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return err
	case !info.Mode().IsRegular():
		return errors.New("it is not a plain file; name one, or redirect standard output")
	case info.Size() == 0:
		return nil
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	if err := readHeader(bufio.NewScanner(file)); errors.Is(err, errDamaged) {
		return errors.New("it is not an earlier export; name another file")
	} else if err != nil {
		return err
	}
	if used, err := isUsed(ctx, kv); used || err != nil {
		return err
	}
	return errors.New("the store holds no data; check --config and --state-dir, or use import to restore from the file")
}
