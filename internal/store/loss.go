package store

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
)

// A lostRow is the ErrDamaged of a row that is known to exist.
type lostRow struct{ error }

func (e lostRow) Unwrap() error { return e.error }

// IsLost reports whether [Table.Get] failed on a row that exists but cannot be
// read. The Row that came with the error can be replaced or deleted.
func IsLost(err error) bool {
	_, lost := errors.AsType[lostRow](err)
	return lost
}

// Losses counts the rows that some work needed and could not read. Queries pass
// over such rows, so this is how their caller learns that an answer is partial.
type Losses struct {
	outer *Losses // of the work that this is part of

	mu   sync.Mutex
	keys map[string]bool
}

type lossesKey struct{}

// WatchLosses returns a context, and the losses of the reads that are made with it.
func WatchLosses(ctx context.Context) (context.Context, *Losses) {
	outer, _ := ctx.Value(lossesKey{}).(*Losses)
	losses := &Losses{outer: outer, keys: map[string]bool{}}
	return context.WithValue(ctx, lossesKey{}, losses), losses
}

// Count returns the number of different rows so far.
func (l *Losses) Count() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return len(l.keys)
}

// Warning returns a sentence for whoever reads the answer, or "" if it is whole.
func (l *Losses) Warning() string {
	count := l.Count()
	if count == 0 {
		return ""
	}
	return fmt.Sprintf("This may be incomplete: damage to the store has lost %d of the rows that it draws on. "+
		"Run `contextweaver doctor`.", count)
}

func (l *Losses) add(key string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.keys[key] = true
}

// NoteLoss tells [WatchLosses] and [LogLosses] that a key of kv could not be read.
// A [Table] does so by itself.
func NoteLoss(ctx context.Context, kv KV, key string) {
	losses, _ := ctx.Value(lossesKey{}).(*Losses)
	for ; losses != nil; losses = losses.outer {
		losses.add(key)
	}
	if logged, ok := kv.(*lossLogger); ok {
		logged.warn()
	}
}

// LogLosses returns kv as a store that logs the first loss that is noted of it.
func LogLosses(kv KV, log *slog.Logger) KV {
	return &lossLogger{KV: kv, warn: sync.OnceFunc(func() {
		log.Warn("stored rows are lost, and answers leave them out; run `contextweaver doctor`")
	})}
}

type lossLogger struct {
	KV
	warn func()
}
