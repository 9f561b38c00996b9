package backup

import (
	"bufio"
	"cmp"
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

// Export writes all of kv to w and returns the number of items. They are of one
// moment only if nothing writes to kv meanwhile. Of a damaged store it writes what
// can be read, in a form that imports, and fails with [store.ErrDamaged].
func Export(ctx context.Context, kv store.KV, w io.Writer) (int, error) {
	out := bufio.NewWriterSize(w, 64<<10)
	lines, written := json.NewEncoder(out), newDigest()
	if err := lines.Encode(header{Kind: kind, Format: format}); err != nil {
		return 0, err
	}
	damage := store.ReadAll(ctx, kv, func(stored store.Item) error {
		if stored.Key == unfinishedKey {
			return nil
		}
		it := item{Key: []byte(stored.Key), Value: stored.Value}
		written.add(it)
		return lines.Encode(it)
	})
	if damage != nil && !errors.Is(damage, store.ErrDamaged) {
		return 0, damage
	}
	if damage != nil && written.count == 0 {
		return 0, fmt.Errorf("nothing could be exported: %w", damage)
	}
	if err := lines.Encode(written.trailer()); err != nil {
		return 0, err
	}
	if err := out.Flush(); err != nil {
		return 0, err
	}
	if damage != nil {
		return written.count, fmt.Errorf("the export has only the %d items that could be read: %w", written.count, damage)
	}
	return written.count, nil
}

// ExportFile is [Export] to a file that only its owner can read. The export of a
// damaged store never replaces an earlier one, which may have what is lost.
func ExportFile(ctx context.Context, kv store.KV, path string) (count int, err error) {
	if err := mayReplace(ctx, kv, path); err != nil {
		return 0, fmt.Errorf("%s is left untouched: %w", path, err)
	}
	earlier, err := os.Lstat(path)
	replaces := err == nil && earlier.Size() > 0
	var damage error
	err = atomicfile.Fill(path, atomicfile.OwnerOnly, func(w io.Writer) (err error) {
		count, err = Export(ctx, kv, w)
		partial := errors.Is(err, store.ErrDamaged) && count > 0
		if !partial {
			return err
		}
		if replaces {
			return fmt.Errorf("%s is left untouched, so name a new file: %w", path, errors.Unwrap(err))
		}
		damage = err
		return nil
	})
	return count, cmp.Or(err, damage)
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
