package toolusage

import (
	"context"
	"maps"
	"slices"
	"time"

	"contextweaver/internal/store"
)

// Run saves lessons as they are learned until ctx ends, and then those that are left.
func (l *Lessons) Run(ctx context.Context) {
	for ctx.Err() == nil || len(l.unsaved) > 0 {
		select {
		case p := <-l.unsaved:
			err := l.save(context.WithoutCancel(ctx), p)
			if err != nil && ctx.Err() != nil { // a store that is down must not hold up shutdown
				return
			}
		case <-ctx.Done():
		}
	}
}

func (l *Lessons) save(ctx context.Context, p pairing) error {
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	isNew := false
	err := l.table.Update(ctx, p.tenant, p.toolID, func(stored *lesson, found bool) error {
		*stored = stored.with(p.query)
		isNew = !found
		return nil
	})
	if err == nil && isNew {
		err = l.trim(ctx, p.tenant)
	}
	if err != nil {
		l.log.Debug("a learned query was not saved", "error", err)
	}
	return err
}

// trim forgets the longest unused tool of a tenant that has too many.
func (l *Lessons) trim(ctx context.Context, tenantName string) error {
	rows, err := store.Collect(l.table.Scan(ctx, tenantName, store.Query{}))
	if err != nil || len(rows) <= maxTools {
		return err
	}
	var batch store.Batch
	stalest := slices.MinFunc(rows, func(a, b store.Row[lesson]) int { return a.Value.Used.Compare(b.Value.Used) })
	if err := l.table.Delete(&batch, stalest); err != nil {
		return err
	}
	return l.kv.Commit(ctx, batch)
}

// load brings a tenant up to date with the store. It takes t.mu only after the read.
func (l *Lessons) load(ctx context.Context, tenantName string, t *tenant) {
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	rows, err := store.Collect(l.table.Scan(ctx, tenantName, store.Query{}))
	if err != nil {
		l.log.Debug("learned queries were not read", "error", err)
		return
	}
	lessons := make(map[string]lesson, len(rows))
	for _, row := range rows {
		lessons[row.Key] = row.Value
	}
	t.replaceLessons(lessons)
}

// replaceLessons adopts the stored lessons, but keeps those too new to have been saved yet.
func (t *tenant) replaceLessons(lessons map[string]lesson) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for toolID, own := range t.lessons {
		if time.Since(own.Used) < reloadEvery && own.Used.After(lessons[toolID].Used) {
			lessons[toolID] = own
		}
	}
	if !maps.EqualFunc(lessons, t.lessons, func(a, b lesson) bool { return slices.Equal(a.Queries, b.Queries) }) {
		t.changed = true
	}
	t.lessons = lessons
}
