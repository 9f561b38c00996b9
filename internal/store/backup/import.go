package backup

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"contextweaver/internal/store"
)

// unfinishedKey holds the checksum of the file being imported, so that an import
// that was cut short can be run again.
const unfinishedKey = "unfinished import"

var errNotEmpty = errors.New("the store already holds data")

// Import fills kv from an export and returns the number of items. It reads the
// file twice, so that a bad one changes nothing.
func Import(ctx context.Context, kv store.KV, r io.Reader) (int, error) {
	if file, ok := r.(io.ReadSeeker); ok {
		if _, err := file.Seek(0, io.SeekStart); err == nil {
			return checkAndLoad(ctx, kv, file, file)
		}
	}
	spool, err := os.CreateTemp("", "contextweaver-import") // a pipe cannot be read twice
	if err != nil {
		return 0, err
	}
	defer os.Remove(spool.Name())
	defer spool.Close()
	return checkAndLoad(ctx, kv, io.TeeReader(r, spool), spool)
}

// checkAndLoad checks all of first, and then loads the same bytes from the start of again.
func checkAndLoad(ctx context.Context, kv store.KV, first io.Reader, again io.ReadSeeker) (int, error) {
	end, err := read(first, func(item) error { return ctx.Err() })
	if err == nil {
		_, err = again.Seek(0, io.SeekStart)
	}
	if err == nil {
		err = claim(ctx, kv, end.SHA256)
	}
	if err != nil {
		return 0, fmt.Errorf("nothing was imported: %w", err)
	}
	if err := load(ctx, kv, again); err != nil {
		return 0, fmt.Errorf("the import stopped part way; run it again with the same file before starting a gateway: %w", err)
	}
	return end.Count, nil
}

// claim marks an unused store as being filled from the file with this checksum.
func claim(ctx context.Context, kv store.KV, checksum string) error {
	switch mark, err := kv.Get(ctx, unfinishedKey); {
	case err == nil && string(mark.Value) == checksum:
		return nil
	case err == nil:
		return fmt.Errorf("%w, from an unfinished import of another file; import that one, or use a new store", errNotEmpty)
	case !errors.Is(err, store.ErrNotFound):
		return err
	}
	used, err := isUsed(ctx, kv)
	if err != nil {
		return err
	}
	if used {
		return fmt.Errorf("%w; give a new --state-dir, or an empty database as store.url", errNotEmpty)
	}
	var b store.Batch
	b.Require(unfinishedKey, store.Absent)
	b.Put(unfinishedKey, []byte(checksum))
	return kv.Commit(ctx, b)
}

// isUsed reports whether kv holds anything that a gateway would not write again.
func isUsed(ctx context.Context, kv store.KV) (bool, error) {
	for stored, err := range store.Pages(ctx, kv, store.Range{Limit: 256, KeysOnly: true}) {
		if err != nil {
			return false, err
		}
		if !isRewrittenAtStart(stored.Key) {
			return true, nil
		}
	}
	return false, nil
}

// isRewrittenAtStart reports whether a gateway writes key merely by starting, and would
// write it again: remembered tool lists, pins, policies' versions and cached vectors.
func isRewrittenAtStart(key string) bool {
	spaces := []string{
		store.Key("row", "tool_lists"), store.Key("row", "pins"), store.Key("row", "pin_texts"),
		store.Key("row", "policies"), store.Key("row", "gateways"), store.Key("row", "sessions"), store.Key("embedding"),
	}
	return slices.ContainsFunc(spaces, func(space string) bool { return strings.HasPrefix(key, space) })
}

// load commits the items of a file in full batches. The last removes the mark
// that claim left.
func load(ctx context.Context, kv store.KV, file io.Reader) error {
	var (
		b    store.Batch
		size int
	)
	// makeRoom commits the batch if one more operation of this size would not fit.
	makeRoom := func(bytes int) error {
		size += bytes
		if size <= store.MaxBatchBytes && len(b.Ops) < store.MaxBatchOps {
			return nil
		}
		full := b
		b, size = store.Batch{}, bytes
		return kv.Commit(ctx, full)
	}
	_, err := read(file, func(it item) error {
		if err := makeRoom(len(it.Key) + len(it.Value)); err != nil {
			return err
		}
		b.Put(string(it.Key), it.Value)
		return nil
	})
	if err != nil {
		return err
	}
	if err := makeRoom(len(unfinishedKey)); err != nil {
		return err
	}
	b.Delete(unfinishedKey)
	return kv.Commit(ctx, b)
}
