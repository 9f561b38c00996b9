package gateway

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"contextweaver/internal/app/builtin"
	"contextweaver/internal/base/fault"
)

// joinEpisode makes a call a step of the episode that it names, or else of its principal's implicit one.
func (v *visit) joinEpisode(ctx context.Context, a *attempt) error {
	enabled := slices.Contains(v.config.Builtins, "episodes")
	switch {
	case a.Episode == "":
		if enabled && a.tool.Server != builtin.Server && !a.DryRun {
			a.event.Episode = v.episodes.Implicit(v.who, v.recorded(cmp.Or(a.Intent, a.ToolID), maxIntentBytes))
		}
		return nil
	case !enabled:
		return fault.New(fault.NotFound, "there are no episodes here. Leave episode out, or add episodes to builtins in the config.")
	}
	err := v.episodes.CheckOpen(ctx, v.who, a.Episode)
	if _, refused := errors.AsType[*fault.Error](err); refused {
		return err
	}
	if err != nil && !a.tool.ReadOnly {
		return fault.New(fault.StoreUnavailable, "the episode could not be looked up: %w. The tool did not run; try again shortly.", err)
	}
	if !a.DryRun {
		a.event.Episode = v.recorded(a.Episode, 100)
	}
	return nil
}
