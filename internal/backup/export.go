package backup

import (
	"bufio"
	"context"
	"encoding/json"
	"io"

	"contextweaver/internal/store"
)

// pageItems is small because any item may be megabytes long.
const pageItems = 16

// Export writes all of kv to w and returns the number of items. They are of one
// moment only if nothing writes to kv meanwhile.
func Export(ctx context.Context, kv store.KV, w io.Writer) (int, error) {
	out := bufio.NewWriterSize(w, 64<<10)
	lines, written := json.NewEncoder(out), newTally()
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
	if err := lines.Encode(written.closing()); err != nil {
		return 0, err
	}
	return written.count, out.Flush()
}
