package episode

import (
	"context"
	"errors"
	"time"

	"contextweaver/internal/base/fault"
	"contextweaver/internal/base/identity"
	"contextweaver/internal/store"
)

// The kinds of job. Their values are stored.
const (
	expire = "expire" // complete an implicit episode
	learn  = "learn"  // pass a completed episode to Options.Learn
	forget = "forget" // remove a deleted episode's links, and pass it to Options.Forget
)

const (
	lease           = 2 * time.Minute // how long the gateway that claimed a job has, before another may
	upkeepTick      = 30 * time.Second
	shutdownTimeout = 2 * time.Second // how long a stopping store waits for its KV

	maxLearnedSteps = 2000
)

// A job is work on an episode that must be done even if this process dies, so it is stored.
// An episode has at most one, which any gateway may claim once it is due.
type job struct {
	Kind    string             `json:"job"`
	Due     time.Time          `json:"due"`
	Who     identity.Principal `json:"who"`
	Episode Episode            `json:"episode"`
}

// Run saves and ends implicit episodes, and runs the jobs that are due, until ctx ends.
// It looks for jobs on a timer, since those of a gateway that died are announced by nobody.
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
			last, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownTimeout)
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
	tenants, err := s.jobs.Tenants(ctx)
	for _, tenant := range tenants {
		err = errors.Join(err, s.runDueJobs(ctx, tenant))
	}
	return errors.Join(unsaved, err)
}

func (s *Store) runDueJobs(ctx context.Context, tenant string) error {
	for row, err := range s.jobs.Scan(ctx, tenant, store.Query{}) {
		if err != nil {
			return err
		}
		j, now := row.Value, s.opts.Now()
		if j.Due.After(now) {
			continue
		}
		j.Due = now.Add(lease)
		var claim store.Batch
		if err := s.jobs.Replace(&claim, row, j); err != nil {
			return err
		}
		switch err := s.kv.Commit(ctx, claim); {
		case err == nil:
			s.runJob(ctx, j)
		case errors.Is(err, store.ErrConflict): // another gateway claimed it first
		default:
			return err
		}
	}
	return nil
}

// schedule adds to b that j is its episode's job, in place of any other.
func (s *Store) schedule(ctx context.Context, b *store.Batch, j job) error {
	return s.jobs.Edit(ctx, b, j.Who.Tenant, j.Episode.ID, func(old *job) { *old = j })
}

// runJob performs a job and deletes it. One that fails comes due again when its lease ends.
func (s *Store) runJob(ctx context.Context, j job) {
	// The job is stored, so a panic would otherwise bring down every gateway that claimed it.
	err := fault.Recover(s.opts.Logger, func() error { return s.perform(ctx, j) })
	if err == nil {
		err = s.deleteJob(context.WithoutCancel(ctx), j)
	}
	if err != nil && ctx.Err() == nil {
		s.opts.Logger.Warn("work on an episode failed, and will be tried again",
			"episode", j.Episode.ID, "job", j.Kind, "error", err)
	}
}

func (s *Store) perform(ctx context.Context, j job) error {
	switch j.Kind {
	case expire:
		_, err := s.complete(ctx, &j.Who, j.Episode.ID, Unknown, j.Episode.Completed)
		if store.IsLost(err) || fault.Is(err, fault.NotFound) { // There is nothing left to complete.
			return nil
		}
		return err
	case learn:
		return s.learn(ctx, &j.Who, j.Episode)
	}
	return s.forget(ctx, &j.Who, j.Episode)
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
	if _, err := s.row(ctx, who, e.ID); fault.Is(err, fault.NotFound) {
		// It was deleted meanwhile, so Forget may have run before Learn.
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

// deleteJob deletes a finished job, unless the episode has been given another kind since.
func (s *Store) deleteJob(ctx context.Context, j job) error {
	return store.Transact(ctx, s.kv, func(b *store.Batch) error {
		row, err := s.jobs.Get(ctx, j.Who.Tenant, j.Episode.ID)
		switch {
		case errors.Is(err, store.ErrNotFound):
			return nil
		case store.IsLost(err): // Nobody can run it, whatever its kind.
		case err != nil:
			return err
		case row.Value.Kind != j.Kind:
			return nil
		}
		return s.jobs.Delete(b, row)
	})
}
