package gateway

import (
	"context"
	"encoding/json"
	"time"

	"contextweaver/catalog"
	"contextweaver/internal/app/telemetry"
	"contextweaver/internal/base/fault"
	"contextweaver/internal/govern/audit"
	"contextweaver/internal/mcp/protocol"
)

// maxInFlight bounds the calls that run at once.
const maxInFlight = 512

// A Call asks for one tool to be run.
type Call struct {
	// ToolID is "server.tool".
	ToolID string
	// Args is a JSON object, a JSON string of one, or empty. A value in it may be
	// {"$artifact": handle}, with "jq" or "lines" to select a part.
	Args json.RawMessage
	// Intent says what is wanted from the result, and steers its summary.
	Intent string
	// MaxTokens lets a result of that size pass whole, and is otherwise the
	// budget of its summary; 0 is the config's.
	MaxTokens int
	// Episode makes the call a step of that episode.
	Episode string
	// DryRun checks the call without running it.
	DryRun bool
	// ReadOnly refuses a tool that is not known to be read-only.
	ReadOnly bool
}

// An attempt is a call on its way, with what each step has found out.
type attempt struct {
	Call
	// method is resources/read or prompts/get, whose params are Args; "" for a tool.
	method string
	// send, if set, goes to the server in place of method, under that method's grants and policies.
	send func(context.Context, *connection) (json.RawMessage, error)
	// unfit is a fault that was found before the call could begin. It is refused and recorded like any other.
	unfit error
	// earlier has the results that a call in a batch refers to, by "@id"; nil outside a batch.
	earlier map[string][]byte
	// threshold is the size in bytes of the largest result that passes whole.
	threshold int

	tool   *catalog.Tool
	server *server         // nil for a built-in tool, and for a snapshot's
	args   json.RawMessage // as the tool will get them
	ran    bool            // it was handed to its tool
	event  audit.Event
}

// Execute runs a tool. A small result is returned as its server wrote it; a
// large one is stored, and replaced by a summary and a handle.
func (g *Gateway) Execute(ctx context.Context, call Call) Result {
	return g.identify(ctx).execute(ctx, call)
}

func (v *visit) execute(ctx context.Context, call Call) Result {
	return v.attempt(ctx, &attempt{Call: call, threshold: v.config.Firewall.ThresholdBytes})
}

// attempt is the one path of a call, whoever makes it and however it ends.
func (v *visit) attempt(ctx context.Context, a *attempt) Result {
	v.inFlight.Add(1)
	defer v.inFlight.Add(-1)
	defer a.release()
	ctx, span := v.startSpan(ctx)
	a.event = v.newEvent(audit.ToolCall, a.ToolID, a.Args)

	reply := v.answer(func() (Result, error) {
		for _, step := range [...]func(context.Context, *attempt) error{v.admit, v.resolve, v.joinEpisode, v.expandReferences, v.validate, v.decide} {
			if err := step(ctx, a); err != nil {
				return Result{}, err
			}
		}
		if a.DryRun {
			return dryRun(a), nil
		}
		raw, err := v.dispatch(ctx, a)
		if err != nil {
			return Result{}, err
		}
		return v.firewall(ctx, a, raw), nil
	})
	v.record(ctx, a, reply)
	span.End(&a.event)
	return reply
}

// admit refuses a call that comes too fast, for the gateway or for its principal.
func (v *visit) admit(context.Context, *attempt) error {
	if v.inFlight.Load() > maxInFlight {
		return fault.New(fault.RateLimited, "%d calls are in flight already. The tool did not run; retry when one has finished.", maxInFlight)
	}
	if wait := v.limiter.Allow(v.who); wait > 0 {
		return fault.New(fault.RateLimited, "%s may make %d calls a minute. The tool did not run; retry in %s.",
			v.who.Name, v.who.CallsPerMinute, wait.Truncate(time.Second)+time.Second)
	}
	return nil
}

// release lets a reload retire the call's server.
func (a *attempt) release() {
	if a.server != nil {
		a.server.calls.Add(-1)
	}
}

func (v *visit) startSpan(ctx context.Context) (context.Context, telemetry.Span) {
	var meta json.RawMessage
	if agent := protocol.CallerFrom(ctx); agent != nil {
		meta = agent.Meta
	}
	return v.tracer.Start(ctx, meta)
}
