// Package state opens the store that a config and a state folder name.
package state

import (
	"context"
	"fmt"
	"log/slog"

	"contextweaver/internal/config"
	"contextweaver/internal/store"
	"contextweaver/internal/store/postgres"
)

// Open returns the store. It connects when it is first used.
func Open(ctx context.Context, cfg config.Store, dir string, log *slog.Logger) (kv store.KV, err error) {
	if cfg.URL != "" {
		kv, err = postgres.Open(ctx, postgres.Options{URL: cfg.URL, Logger: log})
	} else {
		kv, err = store.Open(ctx, store.Options{Dir: dir, Logger: log})
	}
	if err != nil {
		return nil, fmt.Errorf("opening the store: %w", err)
	}
	return kv, nil
}
