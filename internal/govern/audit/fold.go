package audit

import (
	"context"
	"errors"
	"strconv"
	"time"

	"contextweaver/internal/base/wait"
	"contextweaver/internal/store"
)

// A batch stores what it adds to the totals as a sheet of its own, so writers
// never meet. Soon after, any gateway folds such loose sheets into those of
// their hour and day. Every fold rewrites the tenant's guard, which keeps two
// from taking the same sheet and tells a reader to start again.
//
//	space, kind, start of the period, for a loose sheet an event's id → sheet
const (
	loose  = "l"
	hourly = "h"
	daily  = "d"
	guard  = "g"

	day       = 24 * time.Hour
	foldDelay = 2 * time.Second
	// maxFoldedSheets keeps a fold within a batch's bytes, however full they are.
	maxFoldedSheets = 4
)

func totalsSpace(tenant string) string { return store.Key("totals", "events", "1", tenant) }

func sheetKey(tenant, kind string, start time.Time) string {
	return totalsSpace(tenant) + kind + idFloor(start)
}

// sheetStart undoes [sheetKey].
func sheetStart(tenant, key string) time.Time {
	stamp := key[len(totalsSpace(tenant))+len(loose):]
	start, _ := strconv.ParseInt(stamp[:min(len(stamp), timeDigits)], 16, 64)
	return time.UnixMicro(start).UTC()
}

// additions are what a batch adds to the totals.
type additions map[tenantHour]addition

type tenantHour struct {
	tenant string
	hour   time.Time
}

type addition struct {
	sheet
	firstID string // an event counts once, so no other sheet has it
}

func (a *additions) add(e *Event) {
	if !e.counts() {
		return
	}
	if *a == nil {
		*a = additions{}
	}
	at := tenantHour{e.Tenant, e.Time.UTC().Truncate(time.Hour)}
	if (*a)[at].sheet == nil {
		(*a)[at] = addition{sheet{}, e.ID}
	}
	(*a)[at].count(e)
}

func (a additions) writeTo(b *store.Batch) {
	for at, added := range a {
		b.Put(sheetKey(at.tenant, loose, at.hour)+added.firstID, added.encode())
	}
}

// foldSoon notes the tenants that have new loose sheets.
func (l *Log) foldSoon(added additions) {
	for at := range added {
		l.unfolded.Store(at.tenant, nil)
		wait.Wake(l.wakeFolder)
	}
}

// keepFolding need not succeed: loose sheets are read too, and the next fold takes them.
func (l *Log) keepFolding(ctx context.Context) {
	for wait.Until(ctx, l.wakeFolder) && wait.For(ctx, foldDelay) {
		for tenant := range l.unfolded.Range {
			l.unfolded.Delete(tenant)
			if err := l.fold(ctx, tenant.(string)); err != nil && ctx.Err() == nil {
				l.opts.Logger.Debug("totals could not be folded", "error", err)
			}
		}
	}
}

// fold takes in a tenant's loose sheets, unless another gateway is at it.
func (l *Log) fold(ctx context.Context, tenant string) error {
	for {
		more, err := l.foldSome(ctx, tenant)
		if errors.Is(err, store.ErrConflict) {
			return nil
		} else if err != nil || !more {
			return err
		}
	}
}

func (l *Log) foldSome(ctx context.Context, tenant string) (more bool, err error) {
	const most = store.MaxBatchOps - maxFoldedSheets - 2 // loose sheets; the guard takes two operations
	version, err := l.foldVersion(ctx, tenant)
	if err != nil {
		return false, err
	}
	items, err := l.kv.Scan(ctx, store.Range{Prefix: totalsSpace(tenant) + loose, Limit: most})
	if err != nil || len(items) == 0 {
		return false, err
	}
	var b store.Batch
	b.Require(totalsSpace(tenant)+guard, version)
	b.Put(totalsSpace(tenant)+guard, []byte{sheetFormat})
	added := map[string]sheet{}
	for _, item := range items {
		start := sheetStart(tenant, item.Key)
		hourKey, dayKey := sheetKey(tenant, hourly, start), sheetKey(tenant, daily, start.Truncate(day))
		if more = added[hourKey] == nil && len(added)+2 > maxFoldedSheets; more {
			break
		}
		for _, key := range []string{hourKey, dayKey} {
			if added[key] == nil {
				added[key] = sheet{}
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

func (l *Log) addTo(ctx context.Context, b *store.Batch, key string, added sheet) error {
	sum := sheet{ofAll: new(tally)}
	item, err := l.kv.Get(ctx, key)
	if err == nil {
		err = sum.addEncoded(item.Value, nil)
	}
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return err
	}
	sum.absorb(added)
	b.Put(key, sum.encode())
	return nil
}

func (l *Log) foldVersion(ctx context.Context, tenant string) (store.Version, error) {
	item, err := l.kv.Get(ctx, totalsSpace(tenant)+guard)
	if errors.Is(err, store.ErrNotFound) {
		return store.Absent, nil
	}
	return item.Version, err
}
