package gateway

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"contextweaver/internal/app/builtin"
	"contextweaver/internal/app/postcall"
	"contextweaver/internal/base/fault"
)

// joinEpisode makes a call a step of the episode that it names, or else of its principal's implicit one.
func (r *request) joinEpisode(ctx context.Context, call *invocation) error {
	enabled := slices.Contains(r.config.Builtins, "episodes")
	switch {
	case call.Episode == "":
		if enabled && call.tool.Server != builtin.Server && !call.DryRun {
			title := r.pipeline.Excerpt(cmp.Or(call.Intent, call.ToolID), postcall.MaxIntentBytes)
			call.Event.Episode = r.services.Episodes.Implicit(r.who, title, call.Source())
		}
		return nil
	case !enabled:
		return fault.New(fault.NotFound,
			"there are no episodes here. Leave episode out, or add episodes to builtins in the config.")
	}
	err := r.services.Episodes.CheckOpen(ctx, r.who, call.Episode)
	if _, refused := errors.AsType[*fault.Error](err); refused {
		return err
	}
	// As with the audit trail, read-only tools go on working while the store is down.
	if err != nil && !call.tool.ReadOnly {
		return fault.New(fault.StoreUnavailable,
			"the episode could not be looked up: %w. The tool did not run; try again shortly.", err)
	}
	if !call.DryRun {
		call.Event.Episode = r.pipeline.Excerpt(call.Episode, 100)
	}
	return nil
}
