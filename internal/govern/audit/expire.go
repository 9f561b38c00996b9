package audit

import (
	"context"
	"errors"
	"time"

	"contextweaver/internal/base/wait"
	"contextweaver/internal/store"
)

// firstSweep leaves the store alone while a gateway starts.
const firstSweep = 30 * time.Second

// oldest is the time before which events have expired.
func (l *Log) oldest() time.Time { return l.opts.Now().Add(-l.opts.Retention) }

// horizon returns the lowest id that has not expired. Readers skip the events below it, deleted or not.
func (l *Log) horizon() string { return idFloor(l.oldest()) }

// grace is how long an expired event may stay stored. Dropping a range holds up the store, so it is done seldom.
func (l *Log) grace() time.Duration { return min(l.opts.Retention/10, 24*time.Hour) }

// expireLoop deletes expired events from time to time, until ctx ends.
func (l *Log) expireLoop(ctx context.Context) {
	every := min(max(l.grace(), time.Second), time.Hour)
	for delay := min(every, firstSweep); wait.For(ctx, delay); delay = every {
		l.runUpkeep(ctx, "events could not be sealed", func() error { return l.seal(ctx) }) // those of short commands
		l.runUpkeep(ctx, "expired events could not be deleted", func() error { return l.expire(ctx) })
	}
}

// Sweep does at once what [Log.Run] does in time: it compacts the totals, seals new events and deletes expired ones.
func (l *Log) Sweep(ctx context.Context) error {
	tenants, err := l.rows.Tenants(ctx)
	for _, tenant := range tenants {
		err = errors.Join(err, l.compact(ctx, tenant))
	}
	return errors.Join(err, l.seal(ctx), l.expire(ctx))
}

// expire deletes the expired events of each tenant that has one past its grace.
func (l *Log) expire(ctx context.Context) error {
	tenants, err := l.rows.Tenants(ctx)
	if err != nil {
		return err
	}
	horizon, overdue := l.horizon(), idFloor(l.oldest().Add(-l.grace()))
	for _, tenant := range tenants {
		oldest, err := store.Collect(l.rows.Scan(ctx, tenant, store.Query{End: overdue, Limit: 1}))
		if err != nil {
			return err
		}
		if len(oldest) == 0 {
			continue
		}
		// The rows go last: if the process dies midway, the next sweep finds them and starts over.
		if err := l.expirePostings(ctx, tenant, horizon); err != nil {
			return err
		}
		if err := l.expireTotals(ctx, tenant); err != nil {
			return err
		}
		if err := l.rows.DropBefore(ctx, tenant, horizon); err != nil {
			return err
		}
	}
	return l.expireLinks(ctx, overdue)
}

// expirePostings deletes the postings of the slots that ended before horizon.
func (l *Log) expirePostings(ctx context.Context, tenant, horizon string) error {
	r := store.Range{Prefix: indexSpace(tenant), Limit: store.MaxBatchOps, KeysOnly: true}
	for {
		items, err := l.kv.Scan(ctx, r)
		if err != nil || len(items) == 0 {
			return err
		}
		b := store.Batch{Upkeep: true}
		for _, item := range items {
			stream, id := item.Key[:len(item.Key)-idDigits], item.Key[len(item.Key)-idDigits:]
			if id < horizon[:slotDigits] {
				b.Delete(item.Key)
				r.Start = item.Key + separator
			} else {
				r.Start = stream + pastIDs // The rest of this stream is newer still.
			}
		}
		if len(b.Ops) == 0 {
			continue
		}
		if err := l.kv.Commit(ctx, b); err != nil {
			return err
		}
	}
}

// expireTotals deletes the rollups of the periods that ended before the oldest event that is kept.
func (l *Log) expireTotals(ctx context.Context, tenant string) error {
	periods := map[string]time.Duration{delta: time.Hour, hourly: time.Hour, daily: day}
	for kind, period := range periods {
		end := rollupKey(tenant, kind, l.oldest().Truncate(period))
		if err := l.deleteBefore(ctx, totalsSpace(tenant)+kind, end); err != nil {
			return err
		}
	}
	return nil
}

// deleteBefore deletes the keys that have a prefix and sort before end, a batch at a time.
func (l *Log) deleteBefore(ctx context.Context, prefix, end string) error {
	r := store.Range{Prefix: prefix, End: end, Limit: store.MaxBatchOps, KeysOnly: true}
	for {
		items, err := l.kv.Scan(ctx, r)
		if err != nil || len(items) == 0 {
			return err
		}
		b := store.Batch{Upkeep: true}
		for _, item := range items {
			b.Delete(item.Key)
		}
		if err := l.kv.Commit(ctx, b); err != nil {
			return err
		}
	}
}
