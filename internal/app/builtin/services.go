package builtin

import (
	"context"

	"contextweaver/internal/app/batch"
	"contextweaver/internal/base/identity"
	"contextweaver/internal/govern/audit"
	"contextweaver/internal/memory"
	"contextweaver/internal/memory/contextpack"
	"contextweaver/internal/memory/episode"
	"contextweaver/internal/memory/playbook"
	"contextweaver/internal/search/embedding"
)

// Services are what the tools work with.
type Services struct {
	Events   *audit.Log
	Memories *memory.Store
	Episodes *episode.Store
	Patterns *playbook.Store
	Meanings *embedding.Providers
	Packs    *contextpack.Builder
	// Batch runs calls through the gateway, each governed on its own.
	Batch func(ctx context.Context, calls []batch.Call) ([]batch.Outcome, error)
	// Hide masks the configured secrets.
	Hide func(string) string
	// Principals are the configured ones, of all tenants.
	Principals func() []*identity.Principal
	// Health tells how the store is, and the servers that who may use.
	Health func(ctx context.Context, who *identity.Principal) Health
	// Metrics are a tenant's share of the counters that /metrics has.
	Metrics func(tenant string) any
}

// Health is the state of a gateway.
type Health struct {
	Status  string         `json:"status"` // ok or degraded
	Store   string         `json:"store"`  // ok, or the cause
	Servers []ServerHealth `json:"servers"`
}

// ServerHealth is the state of an upstream server.
type ServerHealth struct {
	Name   string `json:"name"`
	State  string `json:"state"` // up, starting or down
	Reason string `json:"reason,omitempty"`
	Tools  int    `json:"tools"`
}

// A group is a table of tools, and the name by which a config switches it on. Several may share a name.
type group struct {
	name  string
	tools func() []toolDef
}

func (s *Services) groups() []group {
	return []group{
		{"context", s.contextTools},
		{"episodes", s.episodeTools},
		{"episodes", s.handoffTools},
		{"episodes", s.linkTools},
		{"episodes", s.tagTools},
		{"episodes", s.semanticTools},
		{"episodes", s.patternTools},
		{"admin", s.adminTools},
	}
}
