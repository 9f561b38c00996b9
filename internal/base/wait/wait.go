// Package wait lets a goroutine wait, for a time or for work, no longer than its context lasts.
// Start with [For] and [Until]. A [Group] waits for other goroutines.
package wait

import (
	"context"
	"time"
)

// For waits for d to pass, and reports whether ctx is still live.
func For(ctx context.Context, d time.Duration) bool { return Until(ctx, time.After(d)) }

// Until waits to receive from c, and reports whether ctx is still live.
func Until[T any](ctx context.Context, c <-chan T) bool {
	select {
	case <-ctx.Done():
	case <-c:
	}
	return ctx.Err() == nil
}

// Wake ends the current or next wait on c, which must have a capacity of one.
// It never blocks: several wakes before a wait count as one.
func Wake(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
