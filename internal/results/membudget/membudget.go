// Package membudget bounds the memory that summaries and views take together.
// The process has one budget. Work that holds a payload calls [Reserve], with
// the estimate of [Weigh] if it splits the payload into records.
package membudget

import (
	"context"

	"golang.org/x/sync/semaphore"
)

// Sizes are of memory in use. Garbage can take as much again.
const (
	// Total is the budget of large work.
	Total = 128 << 20

	// Work of up to smallBytes has a share of its own, so that it never waits for large work.
	smallBytes = 4 << 20
	smallTotal = 32 << 20

	// Work of up to tinyBytes is not counted.
	tinyBytes = 512 << 10
)

var (
	large = semaphore.NewWeighted(Total)
	small = semaphore.NewWeighted(smallTotal)
)

// Reserve waits until so many bytes are free, and takes them until release is
// called. Callers are served in turn, and one that needs more than [Total]
// takes all of it. The only error is that of ctx.
//
// A caller must not reserve again before it releases, or it may wait for itself.
func Reserve(ctx context.Context, bytes int64) (release func(), err error) {
	if bytes <= tinyBytes {
		return func() {}, nil
	}
	share := large
	if bytes <= smallBytes {
		share = small
	}
	bytes = min(bytes, Total)
	if err := share.Acquire(ctx, bytes); err != nil {
		return nil, err
	}
	return func() { share.Release(bytes) }, nil
}
