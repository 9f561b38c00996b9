package label

import (
	"context"
	"sync"
)

// A Trace gathers the labels of what goes into one reply.
type Trace struct {
	globs  Globs
	before Set    // what the caller had seen already
	outer  *Trace // of the batch that this call is in

	mu      sync.Mutex
	carried Set
}

type traceKey struct{}

// Watch returns a context with a new trace, for a caller who has seen that much before.
// Without one, this package's functions do nothing and return no labels.
func Watch(ctx context.Context, globs Globs, before Set) context.Context {
	return context.WithValue(ctx, traceKey{}, &Trace{globs: globs, before: before, outer: traceOf(ctx)})
}

func traceOf(ctx context.Context) *Trace {
	t, _ := ctx.Value(traceKey{}).(*Trace)
	return t
}

// IsWatched reports whether ctx has a trace.
func IsWatched(ctx context.Context) bool { return traceOf(ctx) != nil }

// Note says that the reply draws on data from a tool, and on stored data with those labels. Either may be empty.
func Note(ctx context.Context, toolID string, stored Set) {
	t := traceOf(ctx)
	if t != nil && toolID != "" {
		stored = stored.With(t.globs.Of(toolID))
	}
	for ; t != nil; t = t.outer {
		t.mu.Lock()
		t.carried = t.carried.With(stored)
		t.mu.Unlock()
	}
}

// Carried returns all that has been noted, and so what a result may hold.
func Carried(ctx context.Context) Set {
	t := traceOf(ctx)
	if t == nil {
		return ""
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.carried
}

// Seen adds to [Carried] what the caller had seen before, and so returns what the caller's own words may hold.
func Seen(ctx context.Context) Set {
	t := traceOf(ctx)
	if t == nil {
		return ""
	}
	return t.before.With(Carried(ctx))
}
