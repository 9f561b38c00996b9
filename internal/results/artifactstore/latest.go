package artifactstore

import (
	"context"
	"errors"
	"time"

	"contextweaver/internal/store"
)

const (
	latestFormat = 1
	timeIndex    = "time"
	// latestPerSweep fit in one batch, at three operations each.
	latestPerSweep = store.MaxBatchOps / 3
)

// latest is the row that says which artifact a call gave last.
type latest struct {
	Tenant string    `json:"tenant"`
	Handle string    `json:"handle"`
	Time   time.Time `json:"time"`
}

func newLatestTable(kv store.KV) *store.Table[latest] {
	return store.NewTable(kv, store.TableOptions[latest]{
		Name: "latest artifacts", Format: latestFormat, Indexes: map[string]func(latest) []string{
			timeIndex: func(l latest) []string { return []string{sortableTime(l.Time)} },
		},
	})
}

// Latest opens the artifact that [Store.SetLatest] last gave for a call. It
// fails as Open does, with ErrNotFound if there is none.
func (s *Store) Latest(ctx context.Context, tenant, call string) (*Artifact, error) {
	row, err := s.latest.Get(ctx, allTenants, store.Key(tenant, call))
	if errors.Is(err, store.ErrNotFound) {
		return nil, ErrNotFound
	}
	if err != nil {
		return nil, err
	}
	return s.Open(ctx, tenant, row.Value.Handle)
}

// SetLatest notes the artifact that a call has just given. call is stored as it
// is, so it should be a hash. Of two that are noted at once, either may stay.
func (s *Store) SetLatest(ctx context.Context, tenant, call, handle string) error {
	key := store.Key(tenant, call)
	row, err := s.latest.GetOrNew(ctx, allTenants, key)
	if err != nil {
		return err
	}
	var batch store.Batch
	if err := s.latest.Replace(&batch, row, latest{Tenant: tenant, Handle: handle, Time: s.opts.Now().UTC()}); err != nil {
		return err
	}
	err = s.kv.Commit(ctx, batch)
	if errors.Is(err, store.ErrConflict) {
		return nil
	}
	return err
}

// forgetLatest deletes the rows of calls that are older than the retention, or
// whose artifacts are gone. Artifacts go in the order of their age, so it stops
// at the first row that is still of use.
func (c *change) forgetLatest(ctx context.Context) error {
	for row, err := range c.latest.Scan(ctx, allTenants, store.Query{Index: timeIndex, Limit: latestPerSweep}) {
		if err != nil {
			return err
		}
		h, err := c.readHead(ctx, headKey(row.Value.Tenant, row.Value.Handle))
		if err != nil {
			return err
		}
		isRecent := c.now.Sub(row.Value.Time) < c.opts.Retention
		if isRecent && h.Value.Body != "" {
			return nil
		}
		if err := c.latest.Delete(&c.batch, row); err != nil {
			return err
		}
		c.more = true
	}
	return nil
}
