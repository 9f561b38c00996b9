package gateway

import (
	"context"
	"errors"

	"contextweaver/internal/app/builtin"
	"contextweaver/internal/app/roster"
	"contextweaver/internal/base/identity"
	"contextweaver/internal/base/safetext"
	"contextweaver/internal/mcp/process"
	"contextweaver/internal/mcp/supervisor"
)

const maxReasonBytes = 600

// health reports on the store and on the servers that a principal may know of.
func (g *Gateway) health(ctx context.Context, who *identity.Principal) builtin.Health {
	r := g.newRequest(identity.With(ctx, who))
	health := builtin.Health{Status: "ok", Store: "ok", Servers: []builtin.ServerHealth{}}
	if err := g.services.CheckStore(ctx); err != nil {
		health.Status = "degraded"
		health.Store = r.secrets.Hide(err.Error())
	}
	for _, s := range r.fleet.Servers {
		if !r.who.MaySeeServer(s.ID) {
			continue
		}
		entry := builtin.ServerHealth{Name: s.ID, Tools: len(s.Tools())}
		err := s.Err()
		entry.State = stateOf(err)
		if entry.State == roster.Down {
			health.Status = "degraded"
			entry.Reason = safetext.Clip(r.reason(err), maxReasonBytes)
		}
		health.Servers = append(health.Servers, entry)
	}
	return health
}

// stateOf names the state of a server that has that error.
func stateOf(err error) string {
	switch {
	case err == nil:
		return roster.Up
	case errors.Is(err, supervisor.ErrStarting):
		return roster.Starting
	}
	return roster.Down
}

// serverStates is for the roster, which others read, so it leaves out a server's standard error.
func (g *Gateway) serverStates() (states []roster.Server) {
	current := g.current.Load()
	for _, s := range current.fleet.Servers {
		err := s.Err()
		state := roster.Server{Name: s.ID, State: stateOf(err), Tools: len(s.Tools())}
		if state.State == roster.Down {
			state.LastError = safetext.Clip(current.secrets.Hide(process.WithoutOutput(err)), maxReasonBytes)
		}
		states = append(states, state)
	}
	return states
}

func (g *Gateway) serversUp() map[string]bool {
	up := map[string]bool{}
	for _, s := range g.current.Load().fleet.Servers {
		up[s.ID] = s.Err() == nil
	}
	return up
}
