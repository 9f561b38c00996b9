package services

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"time"
)

// upkeepFile, in the state directory, is empty. Its time is that of the last catching up.
const upkeepFile = "upkeep"

// CatchUp is for a command that ends before the background work begins. Once in a
// while it does that work, so that a store which no gateway uses stays within its
// retention and quota. Mostly it returns at once.
func (s *Services) CatchUp(ctx context.Context) {
	if !s.claimUpkeep() && !s.Artifacts.NeedsSweep(ctx) {
		return
	}
	err := errors.Join(s.Artifacts.Sweep(ctx), s.Events.Sweep(ctx), s.Memories.Sweep(ctx))
	if err != nil {
		s.log.Debug("the store's upkeep was put off", "error", err)
	}
}

// claimUpkeep reports whether upkeep is due, and if so tells other commands that it no longer is.
func (s *Services) claimUpkeep() bool {
	path := filepath.Join(s.stateDir, upkeepFile)
	last, err := os.Stat(path)
	if err != nil {
		_ = os.WriteFile(path, nil, 0o600) // If this fails, the next command tries.
		return false
	}
	now := time.Now()
	isDue := now.Sub(last.ModTime()).Abs() >= s.Artifacts.SweepInterval() // The clock may have been set back.
	return isDue && os.Chtimes(path, now, now) == nil
}
