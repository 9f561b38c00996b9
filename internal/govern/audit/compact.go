package audit

import (
	"context"
	"errors"
	"time"

	"contextweaver/internal/base/wait"
	"contextweaver/internal/store"
)

// Totals are stored as rollups. Each batch of events writes what it adds as a rollup of its own,
// a delta, so that writers never conflict. Soon after, any gateway compacts the deltas into the
// rollups of their hour and day. Every compaction rewrites the tenant's guard key, which keeps
// two gateways from counting the same delta, and tells a reader to start again.
//
//	space, kind, start of the period, for a delta an event's id → rollup
const (
	delta  = "l"
	hourly = "h"
	daily  = "d"
	guard  = "g"

	day          = 24 * time.Hour
	compactDelay = 2 * time.Second // lets deltas gather
	// maxCompactedRollups keeps one compaction within a batch's bytes, however full the rollups are.
	maxCompactedRollups = 4
)

func totalsSpace(tenant string) string { return store.Key("totals", "events", "1", tenant) }

func rollupKey(tenant, kind string, start time.Time) string {
	return totalsSpace(tenant) + kind + idFloor(start)
}

// rollupStart returns the time that [rollupKey] put in a key.
func rollupStart(tenant, key string) time.Time {
	return idTime(key[len(totalsSpace(tenant))+len(delta):])
}

// additions are what a batch adds to the totals.
type additions map[tenantHour]addition

type tenantHour struct {
	tenant string
	hour   time.Time
}

type addition struct {
	rollup
	firstID string // makes the delta's key unique, since an event is counted only once
}

func (a *additions) add(e *Event) {
	if !e.countsInTotals() {
		return
	}
	if *a == nil {
		*a = additions{}
	}
	at := tenantHour{e.Tenant, e.Time.UTC().Truncate(time.Hour)}
	if (*a)[at].rollup == nil {
		(*a)[at] = addition{rollup{}, e.ID}
	}
	(*a)[at].count(e)
}

func (a additions) writeTo(b *store.Batch) {
	for at, added := range a {
		b.Put(rollupKey(at.tenant, delta, at.hour)+added.firstID, added.encode())
	}
}

// compactSoon notes the tenants that have new deltas, and wakes compactLoop.
func (l *Log) compactSoon(added additions) {
	for at := range added {
		l.uncompacted.Store(at.tenant, nil)
	}
	wait.Wake(l.wakeCompactor)
}

// compactLoop seals new receipts and compacts new deltas until ctx ends. A failure loses nothing:
// readers use both as they are, and the next round takes them.
func (l *Log) compactLoop(ctx context.Context) {
	for wait.Until(ctx, l.wakeCompactor) && wait.For(ctx, compactDelay) {
		l.runUpkeep(ctx, "events could not be sealed", func() error { return l.seal(ctx) })
		for tenant := range l.uncompacted.Range {
			l.uncompacted.Delete(tenant)
			l.runUpkeep(ctx, "totals could not be compacted", func() error { return l.compact(ctx, tenant.(string)) })
		}
	}
}

// compact merges all of a tenant's deltas into its rollups, unless another gateway is doing so.
func (l *Log) compact(ctx context.Context, tenant string) error {
	for {
		more, err := l.compactBatch(ctx, tenant)
		if errors.Is(err, store.ErrConflict) {
			return nil
		} else if err != nil || !more {
			return err
		}
	}
}

// compactBatch merges as many deltas as fit one batch, and reports whether there may be more.
func (l *Log) compactBatch(ctx context.Context, tenant string) (more bool, err error) {
	const most = store.MaxBatchOps - maxCompactedRollups - 2 // deltas; the guard takes two operations
	version, err := l.guardVersion(ctx, tenant)
	if err != nil {
		return false, err
	}
	items, err := l.kv.Scan(ctx, store.Range{Prefix: totalsSpace(tenant) + delta, Limit: most})
	if err != nil || len(items) == 0 {
		return false, err
	}
	var b store.Batch
	b.Require(totalsSpace(tenant)+guard, version)
	b.Put(totalsSpace(tenant)+guard, []byte{rollupFormat})
	added := map[string]rollup{}
	for _, item := range items {
		if l.isLost(ctx, item) {
			b.Delete(item.Key)
			continue
		}
		start := rollupStart(tenant, item.Key)
		hourKey := rollupKey(tenant, hourly, start)
		dayKey := rollupKey(tenant, daily, start.Truncate(day))
		newHour := added[hourKey] == nil
		if newHour && len(added)+2 > maxCompactedRollups {
			more = true
			break
		}
		for _, key := range []string{hourKey, dayKey} {
			if added[key] == nil {
				added[key] = rollup{}
			}
			if err := added[key].addEncoded(item.Value, nil); err != nil {
				return false, err
			}
		}
		b.Delete(item.Key)
	}
	for key, s := range added {
		if err := l.addTo(ctx, &b, key, s); err != nil {
			return false, err
		}
	}
	return more || len(items) == most, l.kv.Commit(ctx, b)
}

// addTo stages in b the sum of the rollup stored under key and added. A lost rollup starts again from zero.
func (l *Log) addTo(ctx context.Context, b *store.Batch, key string, added rollup) error {
	total := rollup{ofAll: new(tally)}
	item, err := l.kv.Get(ctx, key)
	exists := err == nil || item.Lost
	if exists && l.isLost(ctx, item) {
		err = nil
	} else if exists {
		err = total.addEncoded(item.Value, nil)
	}
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return err
	}
	total.merge(added)
	b.Put(key, total.encode())
	return nil
}

// guardVersion returns the version of the tenant's guard key, which every compaction changes.
func (l *Log) guardVersion(ctx context.Context, tenant string) (store.Version, error) {
	item, err := l.kv.Get(ctx, totalsSpace(tenant)+guard)
	if errors.Is(err, store.ErrNotFound) {
		return store.Absent, nil
	}
	if item.Lost { // Only its version matters.
		return item.Version, nil
	}
	return item.Version, err
}

// isLost reports whether a stored rollup cannot be read, and notes the loss if so.
func (l *Log) isLost(ctx context.Context, item store.Item) bool {
	lost := errors.Is(rollup{}.addEncoded(item.Value, nil), errDamaged)
	if lost {
		store.NoteLoss(ctx, l.kv, item.Key)
	}
	return lost
}
