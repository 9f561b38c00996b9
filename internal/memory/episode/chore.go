package episode

import (
	"context"
	"errors"
	"time"

	"contextweaver/internal/base/fault"
	"contextweaver/internal/base/identity"
	"contextweaver/internal/store"
)

// The jobs of a chore.
const (
	expire = "expire" // complete an implicit episode
	learn  = "learn"
	forget = "forget"
)

const (
	lease      = 2 * time.Minute // how long a chore is left to whoever took it
	upkeepTick = 30 * time.Second
	lastWrite  = 2 * time.Second // how long a stopping store waits for its KV

	maxLearnedSteps = 2000
)

// A chore is work that an episode is owed even if this process dies. An episode
// has at most one, which any gateway takes once it is due.
type chore struct {
	Job     string             `json:"job"`
	Due     time.Time          `json:"due"`
	Who     identity.Principal `json:"who"`
	Episode Episode            `json:"episode"`
}

// Run writes and ends implicit episodes, and does the chores that were left undone, until ctx ends.
func (s *Store) Run(ctx context.Context) {
	tick := time.NewTicker(upkeepTick)
	defer tick.Stop()
	for {
		var err error
		select {
		case <-s.wake:
			err = s.saveSessions(ctx, false)
		case <-tick.C:
			err = s.upkeep(ctx)
		case <-ctx.Done():
			last, cancel := context.WithTimeout(context.WithoutCancel(ctx), lastWrite)
			defer cancel()
			if err := s.saveSessions(last, true); err != nil {
				s.opts.Logger.Debug("implicit episodes were not saved", "error", err)
			}
			return
		}
		if err != nil && ctx.Err() == nil {
			s.opts.Logger.Debug("the upkeep of episodes failed", "error", err)
		}
	}
}

func (s *Store) upkeep(ctx context.Context) error {
	unsaved := s.saveSessions(ctx, false)
	tenants, err := s.chores.Tenants(ctx)
	for _, tenant := range tenants {
		err = errors.Join(err, s.doDue(ctx, tenant))
	}
	return errors.Join(unsaved, err)
}

func (s *Store) doDue(ctx context.Context, tenant string) error {
	for row, err := range s.chores.Scan(ctx, tenant, store.Query{}) {
		if err != nil {
			return err
		}
		c, now := row.Value, s.opts.Now()
		if c.Due.After(now) {
			continue
		}
		c.Due = now.Add(lease)
		var claim store.Batch
		if err := s.chores.Replace(&claim, row, c); err != nil {
			return err
		}
		if err := s.kv.Commit(ctx, claim); err == nil {
			s.try(ctx, c)
		} else if !errors.Is(err, store.ErrConflict) {
			return err
		}
	}
	return nil
}

// assign makes c the chore of its episode.
func (s *Store) assign(ctx context.Context, b *store.Batch, c chore) error {
	return s.chores.Edit(ctx, b, c.Who.Tenant, c.Episode.ID, func(old *chore) { *old = c })
}

// try does a chore and strikes it off. One that fails comes due again.
func (s *Store) try(ctx context.Context, c chore) {
	err := s.do(ctx, c)
	if err == nil {
		err = s.strikeOff(context.WithoutCancel(ctx), c)
	}
	if err != nil && ctx.Err() == nil {
		s.opts.Logger.Warn("work on an episode failed, and will be tried again", "episode", c.Episode.ID, "job", c.Job, "error", err)
	}
}

func (s *Store) do(ctx context.Context, c chore) error {
	switch c.Job {
	case expire:
		_, err := s.complete(ctx, &c.Who, c.Episode.ID, Unknown, c.Episode.Completed)
		return err
	case learn:
		return s.learn(ctx, &c.Who, c.Episode)
	}
	return s.forget(ctx, &c.Who, c.Episode)
}

func (s *Store) learn(ctx context.Context, who *identity.Principal, e Episode) error {
	if s.opts.Learn == nil {
		return nil
	}
	steps, _, err := s.Steps(ctx, who, e.ID, maxLearnedSteps, "")
	if err != nil {
		return err
	}
	if err := s.opts.Learn(ctx, who, e, steps); err != nil {
		return err
	}
	if _, err := s.row(ctx, who, e.ID); fault.Is(err, fault.NotFound) { // deleted meanwhile, and forgotten too early
		return s.forget(ctx, who, e)
	}
	return nil
}

func (s *Store) forget(ctx context.Context, who *identity.Principal, e Episode) error {
	for row, err := range s.links.Scan(ctx, who.Tenant, linksAt(e.ID)) {
		if err == nil {
			err = s.removeLink(ctx, row)
		}
		if err != nil {
			return err
		}
	}
	if s.opts.Forget == nil {
		return nil
	}
	return s.opts.Forget(ctx, who, e)
}

func (s *Store) strikeOff(ctx context.Context, c chore) error {
	return store.Transact(ctx, s.kv, func(b *store.Batch) error {
		row, err := s.chores.Get(ctx, c.Who.Tenant, c.Episode.ID)
		if errors.Is(err, store.ErrNotFound) || err == nil && row.Value.Job != c.Job {
			return nil
		} else if err != nil {
			return err
		}
		return s.chores.Delete(b, row)
	})
}
