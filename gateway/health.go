package gateway

import (
	"context"
	"errors"

	"contextweaver/internal/app/builtin"
	"contextweaver/internal/base/identity"
	"contextweaver/internal/base/safetext"
	"contextweaver/internal/mcp/supervisor"
)

// health reports on the store and on the servers that a principal may know of.
func (g *Gateway) health(ctx context.Context, who *identity.Principal) builtin.Health {
	r := g.newRequest(identity.With(ctx, who))
	health := builtin.Health{Status: "ok", Store: "ok", Servers: []builtin.ServerHealth{}}
	if err := g.services.CheckStore(ctx); err != nil {
		health.Status = "degraded"
		health.Store = r.secrets.Hide(err.Error())
	}
	for _, s := range r.fleet.Servers {
		if !r.maySeeServer(s.ID) {
			continue
		}
		entry := builtin.ServerHealth{Name: s.ID, State: "up", Tools: len(s.Tools())}
		err := s.Err()
		if errors.Is(err, supervisor.ErrStarting) {
			entry.State = "starting"
		} else if err != nil {
			health.Status = "degraded"
			entry.State = "down"
			entry.Reason = safetext.Clip(r.reason(err), 600)
		}
		health.Servers = append(health.Servers, entry)
	}
	return health
}

func (g *Gateway) serversUp() map[string]bool {
	up := map[string]bool{}
	for _, s := range g.current.Load().fleet.Servers {
		up[s.ID] = s.Err() == nil
	}
	return up
}
