package gateway

import (
	"context"
	"encoding/json"
	"time"

	"contextweaver/catalog"
	"contextweaver/internal/app/fleet"
	"contextweaver/internal/app/postcall"
	"contextweaver/internal/app/telemetry"
	"contextweaver/internal/base/fault"
	"contextweaver/internal/base/label"
	"contextweaver/internal/govern/audit"
	"contextweaver/internal/mcp/protocol"
	"contextweaver/internal/mcp/task"
)

// maxInFlight bounds the calls that run at once.
const maxInFlight = 512

// A Call asks for one tool to be run.
type Call struct {
	// ToolID is "server.tool".
	ToolID string
	// Args is a JSON object, a JSON string of one, or empty. A value in it may be
	// {"$artifact": handle}, with "lines", "grep", "jq", "sql" or "part" to select a part.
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

// An invocation is a call on its way through the gateway, with what each step has found out.
type invocation struct {
	postcall.Call
	// readOnly refuses a tool that is not known to be read-only.
	readOnly bool
	// direct is set if the agent called the tool by its listed name, and not through tool_execute.
	direct bool
	// taskOptions are set if a legacy agent asks for a task.
	taskOptions json.RawMessage
	// send, if set, is used in place of sending Method, under that method's grants and policies.
	send sendFunc
	// rejection is a fault that was found before the call could begin. It is reported and recorded like any other.
	rejection error
	// batchResults has the results that a call in a batch refers to, by "@id".
	batchResults map[string][]byte

	tool   *catalog.Tool
	server *fleet.Server // nil for a built-in tool, and for a snapshot's
	// finalArgs are Args with references expanded, and validated.
	finalArgs json.RawMessage
	// sentArgs are finalArgs as the tool will get them, with secrets restored. They must not be shown or kept.
	sentArgs json.RawMessage
	// seenIsUnknown says that what the caller had seen could not be read.
	seenIsUnknown bool
	// task is set if the server answered with one, which the agent will follow.
	task *task.Task
}

// A sendFunc makes a request of a server, and returns its result.
type sendFunc func(context.Context, *fleet.Connection) (json.RawMessage, error)

func newInvocation(call Call) *invocation {
	return &invocation{
		Call: postcall.Call{
			ToolID:    call.ToolID,
			Args:      call.Args,
			Intent:    call.Intent,
			MaxTokens: call.MaxTokens,
			Episode:   call.Episode,
			DryRun:    call.DryRun,
		},
		readOnly: call.ReadOnly,
	}
}

// Execute runs a tool. A small result is returned as its server wrote it; a
// large one is stored, and replaced by a summary and a handle.
func (g *Gateway) Execute(ctx context.Context, call Call) Result {
	r := g.retainRequest(ctx)
	defer r.release()
	return resultOf(r.execute(ctx, call))
}

func (r *request) execute(ctx context.Context, call Call) postcall.Reply {
	return r.invoke(ctx, newInvocation(call))
}

// reject fails a call that cannot begin, and records it.
func (r *request) reject(ctx context.Context, call Call, reason error) postcall.Reply {
	rejected := newInvocation(call)
	rejected.rejection = reason
	return r.invoke(ctx, rejected)
}

// invoke is the one path of a call, whoever makes it and however it ends.
func (r *request) invoke(ctx context.Context, call *invocation) postcall.Reply {
	r.inFlight.Start()
	defer r.inFlight.Done()
	ctx, span := r.startSpan(ctx)
	ctx, call.seenIsUnknown = r.watchLabels(ctx)
	call.Who = r.who
	call.Private = r.isPrivate(call.ToolID)
	r.pipeline.Begin(&call.Call)
	call.Event.Seen = label.Seen(ctx)

	reply := r.pipeline.Answer(func() (postcall.Reply, error) {
		beforeDispatch := [...]func(context.Context, *invocation) error{
			r.admit,
			r.resolve,
			r.joinEpisode,
			r.expandReferences,
			r.validate,
			r.restoreSecrets,
			r.decide,
			r.releaseResult,
		}
		for _, step := range beforeDispatch {
			if err := step(ctx, call); err != nil {
				return postcall.Reply{}, call.unlessCancelled(ctx, err)
			}
		}
		if call.DryRun {
			return dryRun(call), nil
		}
		result, err := r.dispatch(ctx, call)
		if err != nil {
			return postcall.Reply{}, call.unlessCancelled(ctx, err)
		}
		if call.task != nil {
			return r.handOver(ctx, call)
		}
		// The guard, then the firewall.
		return r.pipeline.Process(ctx, &call.Call, result), nil
	})

	if call.task == nil || reply.Err != nil { // a task is recorded when it ends
		r.pipeline.Record(ctx, &call.Call, reply)
	}
	span.End(&call.Event)
	return r.forCaller(reply)
}

// lookup is the shorter path of tool_browse, tool_hydrate and tool_view, which run no tool.
func (r *request) lookup(
	ctx context.Context, tool, query string, find func(context.Context, *audit.Event) (postcall.Reply, error),
) postcall.Reply {
	ctx, _ = r.watchLabels(ctx)
	event := r.pipeline.BeginLookup(r.who, tool)
	event.Seen = label.Seen(ctx)
	reply := r.pipeline.Answer(func() (postcall.Reply, error) {
		if err := r.admit(ctx, nil); err != nil {
			return postcall.Reply{}, err
		}
		return find(ctx, &event)
	})
	r.pipeline.RecordLookup(&event, query, reply)
	return r.forCaller(reply)
}

// forCaller adds to a reply, once it is on record, what only the local owner may read.
func (r *request) forCaller(reply postcall.Reply) postcall.Reply {
	if r.isOwner() {
		return r.pipeline.ForOwner(reply)
	}
	return reply
}

// admit refuses a call that comes too fast, for the gateway or for its principal.
func (r *request) admit(context.Context, *invocation) error {
	if r.inFlight.Count() > maxInFlight {
		return fault.New(fault.RateLimited,
			"%d calls are in flight already. The tool did not run; retry when one has finished.", maxInFlight)
	}
	if wait := r.limiter.Allow(r.who); wait > 0 {
		return fault.New(fault.RateLimited, "%s may make %d calls a minute. The tool did not run; retry in %s.",
			r.who.Name, r.who.CallsPerMinute, wait.Truncate(time.Second)+time.Second)
	}
	return nil
}

func (r *request) startSpan(ctx context.Context) (context.Context, telemetry.Span) {
	var meta json.RawMessage
	if agent := protocol.CallerFrom(ctx); agent != nil {
		meta = agent.Meta
	}
	return r.tracer.Start(ctx, meta)
}
