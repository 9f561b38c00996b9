package gateway

import (
	"context"

	"contextweaver/internal/base/fault"
	"contextweaver/internal/base/label"
)

// watchLabels begins the trace of one reply, if the config has labels. isUnknown
// says that what the caller had seen before could not be read.
func (r *request) watchLabels(ctx context.Context) (_ context.Context, isUnknown bool) {
	labels := r.config.Guard.Labels
	if len(labels) == 0 {
		return ctx, false
	}
	before, err := r.addSeen(ctx, "")
	if err == nil && r.isOwner() && r.shellHasLabels {
		var fromShell label.Set
		fromShell, err = r.services.Flows.FromShell(ctx)
		before = before.With(fromShell)
	}
	if err != nil {
		r.log.Warn("what a caller has seen could not be read", "principal", r.who.Name, "error", err)
	}
	return label.Watch(ctx, labels, before), err != nil
}

// addSeen adds to what the caller has seen, and returns all of it.
func (r *request) addSeen(ctx context.Context, more label.Set) (label.Set, error) {
	if r.listening.Load() {
		return r.services.Flows.AddToPrincipal(ctx, r.who, more)
	}
	return r.services.Flows.AddToProcess(more), nil
}

// releaseData counts all that the trace has noted as seen by the caller. If it fails, none of that may be sent.
func (r *request) releaseData(ctx context.Context) error {
	carried := label.Carried(ctx)
	if carried == "" {
		return nil
	}
	if _, err := r.addSeen(context.WithoutCancel(ctx), carried); err != nil {
		return fault.New(fault.StoreUnavailable, "the reply would hold labelled data (guard.labels), "+
			"which could not be put on record: %w. Try again shortly.", err)
	}
	return nil
}

// releaseResult counts a tool's data as seen before the tool runs, since its
// progress and its questions reach the agent before its result does.
func (r *request) releaseResult(ctx context.Context, call *invocation) error {
	if !call.DryRun {
		label.Note(ctx, call.ToolID, "")
	}
	return r.releaseData(ctx)
}
