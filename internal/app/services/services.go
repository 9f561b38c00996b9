// Package services opens the store and everything that is kept in it: artifacts,
// the audit trail, approvals and memory. It starts no MCP server, so a
// short-lived command can use it as well as a gateway.
//
// Begin with [Open].
package services

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"contextweaver/internal/app/config"
	"contextweaver/internal/govern/approval"
	"contextweaver/internal/govern/audit"
	"contextweaver/internal/govern/flow"
	"contextweaver/internal/govern/pin"
	"contextweaver/internal/govern/policy"
	"contextweaver/internal/memory"
	"contextweaver/internal/memory/episode"
	"contextweaver/internal/memory/playbook"
	"contextweaver/internal/memory/toolusage"
	"contextweaver/internal/results/artifactstore"
	"contextweaver/internal/search/embedding"
	"contextweaver/internal/store"
	"contextweaver/internal/store/backend"
)

// checkTimeout bounds a health check of the store.
const checkTimeout = 3 * time.Second

// Services are the users of one store. They are safe for concurrent use.
type Services struct {
	KV         store.KV
	Artifacts  *artifactstore.Store
	Events     *audit.Log
	Approvals  *approval.Store
	Flows      *flow.Tracker
	Pins       *pin.Store
	Memories   *memory.Store
	Episodes   *episode.Store
	Playbooks  *playbook.Store
	ToolUsage  *toolusage.Lessons
	Embeddings *embedding.Providers

	stateDir       string
	log            *slog.Logger
	stopBackground context.CancelFunc
	background     sync.WaitGroup
}

// Open opens the store that cfg names, or else the local one in stateDir. It
// starts the background work, such as writing events and deleting expired
// results, which goes on until [Services.Close] even if ctx ends.
func Open(ctx context.Context, cfg *config.Config, stateDir string, log *slog.Logger) (*Services, error) {
	kv, err := backend.Open(ctx, cfg.Store.URL, stateDir, log)
	if err != nil {
		return nil, err
	}
	s := &Services{KV: kv, stateDir: stateDir, log: log}
	s.Artifacts = artifactstore.New(kv, artifactstore.Options{
		Retention: cfg.Store.Retention,
		MaxBytes:  cfg.Store.MaxBytes,
		Logger:    log,
	})
	s.Events = audit.NewLog(kv, audit.Options{Retention: cfg.Store.EventRetention, Logger: log})
	s.Approvals = approval.New(kv, s.Events)
	s.Flows = flow.New(kv, time.Now)
	s.Pins = pin.New(kv, s.Events)
	s.Memories = memory.New(kv, memory.Options{
		ObservedRetention: cfg.Store.EventRetention,
		Artifacts:         s.Artifacts,
		Events:            s.Events,
		Logger:            log,
	})
	s.Playbooks = playbook.New(kv)
	s.Episodes = episode.New(kv, s.Events, episode.Options{
		Learn:  s.Playbooks.Learn,
		Forget: s.Playbooks.Forget,
		Logger: log,
	})
	s.ToolUsage = toolusage.New(kv, log)
	s.Embeddings = embedding.NewProviders(cfg.Embeddings, kv, log)

	// A panic in these is not recovered: a gateway that has stopped writing
	// its audit trail must not go on serving.
	ctx, s.stopBackground = context.WithCancel(context.WithoutCancel(ctx))
	s.background.Go(func() { s.Artifacts.Run(ctx) })
	s.background.Go(func() { s.Events.Run(ctx) })
	s.background.Go(func() { s.Memories.Run(ctx) })
	s.background.Go(func() { s.Episodes.Run(ctx) })
	s.background.Go(func() { s.ToolUsage.Run(ctx) })
	return s, nil
}

// Close writes what is still queued, and closes the store.
func (s *Services) Close() error {
	s.stopBackground()
	s.background.Wait()
	s.Embeddings.Close()
	return s.KV.Close()
}

// CheckStore returns why the store cannot be read now, or nil.
func (s *Services) CheckStore(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	_, err := s.KV.Get(ctx, store.Key("health"))
	if errors.Is(err, store.ErrNotFound) {
		return nil // the key is never written; any answer will do
	}
	return err
}

// Policies returns a config's policies. Their version numbers come from the
// store; while that is down, the policies apply without them.
func (s *Services) Policies(ctx context.Context, cfg *config.Config) *policy.Set {
	if err := cfg.Policies.Register(ctx, s.KV); err != nil {
		s.log.Debug("the policies have no versions yet", "error", err)
	}
	return cfg.Policies
}
