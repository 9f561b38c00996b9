package gateway

import (
	"context"
	"errors"
	"time"

	"contextweaver/internal/app/builtin"
	"contextweaver/internal/base/identity"
	"contextweaver/internal/base/safetext"
	"contextweaver/internal/mcp/supervisor"
	"contextweaver/internal/store"
)

// checkStore returns why the store cannot be read now, or nil.
func (g *Gateway) checkStore(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, 3*time.Second)
	defer cancel()
	if _, err := g.kv.Get(ctx, store.Key("health")); !errors.Is(err, store.ErrNotFound) {
		return err
	}
	return nil
}

// health reports on the store and on the servers that a principal may know of.
func (g *Gateway) health(ctx context.Context, who *identity.Principal) builtin.Health {
	v := g.identify(identity.With(ctx, who))
	health := builtin.Health{Status: "ok", Store: "ok", Servers: []builtin.ServerHealth{}}
	if err := g.checkStore(ctx); err != nil {
		health.Status, health.Store = "degraded", v.secrets.Hide(err.Error())
	}
	for _, s := range v.fleet.servers {
		if !v.knowsOf(s.ID) {
			continue
		}
		entry := builtin.ServerHealth{Name: s.ID, State: "up", Tools: len(s.filter(s.listing()).Tools)}
		if err := s.err(); errors.Is(err, supervisor.ErrStarting) {
			entry.State = "starting"
		} else if err != nil {
			health.Status, entry.State, entry.Reason = "degraded", "down", safetext.Clip(v.secrets.Hide(err.Error()), 600)
		}
		health.Servers = append(health.Servers, entry)
	}
	return health
}

func (g *Gateway) serversUp() map[string]bool {
	up := map[string]bool{}
	for _, s := range g.current.Load().fleet.servers {
		up[s.ID] = s.err() == nil
	}
	return up
}
