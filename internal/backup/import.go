package backup

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"contextweaver/internal/store"
)

// unfinishedKey holds the checksum of the file being imported, so that an import
// that was cut short can be run again.
const unfinishedKey = "unfinished import"

// ErrNotEmpty means that an import would mix two stores' data.
var ErrNotEmpty = errors.New("the store already holds data")

// Import fills kv from an export and returns the number of items. It reads the
// file twice, so that a bad one changes nothing.
func Import(ctx context.Context, kv store.KV, file io.ReadSeeker) (int, error) {
	end, err := read(file, func(item) error { return ctx.Err() })
	if err == nil {
		_, err = file.Seek(0, io.SeekStart)
	}
	if err == nil {
		err = claim(ctx, kv, end.SHA256)
	}
	if err != nil {
		return 0, fmt.Errorf("nothing was imported: %w", err)
	}
	if err := load(ctx, kv, file); err != nil {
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
		return fmt.Errorf("%w, from an unfinished import of another file; import that one, or use a new store", ErrNotEmpty)
	case !errors.Is(err, store.ErrNotFound):
		return err
	}
	for stored, err := range store.Pages(ctx, kv, store.Range{Limit: 256, KeysOnly: true}) {
		if err != nil {
			return err
		}
		if !madeAtStart(stored.Key) {
			return fmt.Errorf("%w; give a new --state-dir, or an empty database as store.url", ErrNotEmpty)
		}
	}
	var b store.Batch
	b.Require(unfinishedKey, store.Absent)
	b.Put(unfinishedKey, []byte(checksum))
	return kv.Commit(ctx, b)
}

// madeAtStart reports whether a gateway writes key merely by starting, and would
// write it again: remembered tool lists, policies' versions and cached vectors.
func madeAtStart(key string) bool {
	spaces := []string{store.Key("row", "tool_lists"), store.Key("row", "policies"), store.Key("embedding")}
	return slices.ContainsFunc(spaces, func(space string) bool { return strings.HasPrefix(key, space) })
}

func load(ctx context.Context, kv store.KV, file io.Reader) error {
	var (
		b    store.Batch
		size int
	)
	makeRoom := func(bytes int) error {
		if size += bytes; size <= store.MaxBatchBytes && len(b.Ops) < store.MaxBatchOps {
			return nil
		}
		full := b
		b, size = store.Batch{}, bytes
		return kv.Commit(ctx, full)
	}
	_, err := read(file, func(it item) error {
		err := makeRoom(len(it.Key) + len(it.Value))
		b.Put(string(it.Key), it.Value)
		return err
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
