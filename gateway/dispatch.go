package gateway

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"contextweaver/internal/app/builtin"
	"contextweaver/internal/app/fleet"
	"contextweaver/internal/base/fault"
	"contextweaver/internal/mcp/content"
	"contextweaver/internal/mcp/protocol"
	"contextweaver/internal/mcp/supervisor"
	"contextweaver/internal/store"
)

const mayHaveRun = "The tool may have run: check before you repeat it."

// dispatch hands a call to its tool, once.
func (r *request) dispatch(ctx context.Context, call *invocation) (json.RawMessage, error) {
	if call.tool.Server == builtin.Server {
		return r.runBuiltin(ctx, call)
	}
	if call.server == nil {
		return nil, fault.New(fault.Unsupported,
			"%s comes from a snapshot and has no server to run on. It can be hydrated and dry-run.", call.ToolID)
	}
	// Repeating these would run the rest of the batch again, or need a second approval.
	if call.InBatch || call.Event.ApprovalID != "" {
		ctx = withoutRounds(ctx)
	}
	conn, release, err := call.server.Connect(r.connectionKey())
	if err != nil {
		return nil, err
	}
	defer release()
	result, err := call.sendTo(ctx, conn)
	if call.noteIfHeld(err) {
		return nil, err
	}
	// After any other error, the server may have got the call.
	call.Ran = !errors.Is(err, supervisor.ErrUnavailable)
	if err != nil {
		return nil, upstreamFault(call.server, err)
	}
	return r.followLinks(call.server, result), nil
}

// withoutRounds has a server's questions put to the agent while the call waits.
// With rounds, a question ends the call, and the agent repeats it with the answer.
func withoutRounds(ctx context.Context) context.Context {
	agent := protocol.CallerFrom(ctx)
	if agent == nil || !agent.Rounds {
		return ctx
	}
	waiting := *agent
	waiting.Rounds = false
	waiting.Continuation = protocol.Continuation{}
	return protocol.WithCaller(ctx, &waiting)
}

func (call *invocation) sendTo(ctx context.Context, conn *fleet.Connection) (json.RawMessage, error) {
	switch {
	case call.send != nil:
		return call.send(ctx, conn)
	case call.Method != "":
		return conn.Call(ctx, call.Method, call.sentArgs)
	}
	return call.runTool(ctx, conn)
}

func (r *request) runBuiltin(ctx context.Context, call *invocation) (json.RawMessage, error) {
	call.Ran = true
	ctx = context.WithValue(ctx, parentKey{}, parent{request: r, call: call})
	ctx, losses := store.WatchLosses(ctx)
	text, withinBudget, err := r.builtins.Run(ctx, r.who, call.tool.Name, call.finalArgs)
	call.Warning = losses.Warning()
	if withinBudget {
		call.ThresholdBytes = math.MaxInt
	}
	return content.Text(text), cmp.Or(err, r.releaseData(ctx))
}

// upstreamFault says why a call has no result, and whether it may have run.
func upstreamFault(s *fleet.Server, err error) error {
	switch {
	case errors.Is(err, supervisor.ErrUnavailable):
		return s.Unavailable(err)
	case errors.Is(err, supervisor.ErrLost):
		return fault.New(fault.UpstreamUnavailable,
			"server %s: %w. %s The server is being restarted.", s.ID, err, mayHaveRun)
	case errors.Is(err, supervisor.ErrTimeout):
		return fault.New(fault.UpstreamTimeout, "server %s: %w (its call_timeout). %s", s.ID, err, mayHaveRun)
	case errors.Is(err, supervisor.ErrTooLarge):
		return fault.New(fault.ResultTooLarge, "%w (firewall.max_result_bytes). The tool ran. Ask it for less.", err)
	}
	return fault.New(fault.UpstreamError, "server %s: %w. %s", s.ID, withRemoteDetails(err), mayHaveRun)
}

// unlessCancelled returns err, unless that blames a server for which the caller had stopped waiting.
func (call *invocation) unlessCancelled(ctx context.Context, err error) error {
	blamesServer := fault.Is(err, fault.UpstreamError) || fault.Is(err, fault.UpstreamUnavailable)
	if ctx.Err() == nil || !blamesServer {
		return err
	}
	outcome := "The tool did not run."
	if call.Ran {
		outcome = mayHaveRun
	}
	return fault.New(fault.Cancelled, "the caller gave up the call (%w). %s", ctx.Err(), outcome)
}

// withRemoteDetails adds its code and data to a JSON-RPC error.
func withRemoteDetails(err error) error {
	if remote, ok := errors.AsType[*jsonrpc.Error](err); ok {
		return fmt.Errorf("%w (%s)", err, strings.TrimSpace(fmt.Sprintf("code %d %s", remote.Code, remote.Data)))
	}
	return err
}
