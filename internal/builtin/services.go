package builtin

import (
	"context"

	"contextweaver/internal/batch"
	"contextweaver/internal/episode"
	"contextweaver/internal/event"
	"contextweaver/internal/memory"
	"contextweaver/internal/pack"
	"contextweaver/internal/pattern"
	"contextweaver/internal/semantic"
)

// Services are the operations that the tools are rows over.
type Services struct {
	Events   *event.Log
	Memories *memory.Store
	Episodes *episode.Store
	Patterns *pattern.Store
	Meanings *semantic.Providers
	Packs    *pack.Builder
	// Batch runs calls through the gateway, each governed on its own.
	Batch func(ctx context.Context, calls []batch.Call) ([]batch.Outcome, error)
	// Hide masks the configured secrets.
	Hide func(string) string
}

type group struct {
	name  string
	tools func() []Tool
}

func (s *Services) groups() []group {
	return []group{
		{"context", s.contextTools},
		{"episodes", s.episodeTools}, {"episodes", s.handoffTools}, {"episodes", s.linkTools}, {"episodes", s.tagTools},
		{"episodes", s.meaningTools}, {"episodes", s.patternTools},
	}
}
