package audit

import (
	"context"
	"time"

	"contextweaver/internal/base/wait"
	"contextweaver/internal/store"
)

// firstSweep leaves the store alone while a gateway starts.
const firstSweep = 30 * time.Second

// oldest is the time before which events have expired.
func (l *Log) oldest() time.Time { return l.opts.Now().Add(-l.opts.Retention) }

// horizon sorts after the ids of expired events, which no reader sees.
func (l *Log) horizon() string { return idFloor(l.oldest()) }

// grace is how long expired events may gather, since dropping holds up the store.
func (l *Log) grace() time.Duration { return min(l.opts.Retention/10, 24*time.Hour) }

func (l *Log) keepExpiring(ctx context.Context) {
	every := min(max(l.grace(), time.Second), time.Hour)
	for delay := min(every, firstSweep); wait.For(ctx, delay); delay = every {
		if err := l.expire(ctx); err != nil && ctx.Err() == nil {
			l.opts.Logger.Debug("expired events could not be deleted", "error", err)
		}
	}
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
		// The rows go last, since they are what brings a sweep back after a crash.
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
	return nil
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

// expireTotals deletes the sheets of the periods that ended before the oldest event that is kept.
func (l *Log) expireTotals(ctx context.Context, tenant string) error {
	for kind, period := range map[string]time.Duration{loose: time.Hour, hourly: time.Hour, daily: day} {
		r := store.Range{Prefix: totalsSpace(tenant) + kind, End: sheetKey(tenant, kind, l.oldest().Truncate(period)), Limit: store.MaxBatchOps, KeysOnly: true}
		for {
			items, err := l.kv.Scan(ctx, r)
			if err != nil {
				return err
			} else if len(items) == 0 {
				break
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
	return nil
}
