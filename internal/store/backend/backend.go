// Package backend opens the store that a config and a state folder name.
package backend

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"

	"contextweaver/internal/store"
	"contextweaver/internal/store/local"
	"contextweaver/internal/store/postgres"
)

// Open returns the PostgreSQL store at url or, if that is empty, the local one in dir.
// It connects when it is first used.
func Open(ctx context.Context, url, dir string, log *slog.Logger) (kv store.KV, err error) {
	if url != "" {
		kv, err = postgres.Open(ctx, postgres.Options{URL: url, Logger: log})
	} else {
		kv, err = local.Open(ctx, local.Options{Dir: dir, Logger: log})
	}
	if err != nil {
		return nil, fmt.Errorf("opening the store: %w", err)
	}
	return store.LogLosses(kv, cmp.Or(log, slog.New(slog.DiscardHandler))), nil
}
