package gateway

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"contextweaver/catalog"
	"contextweaver/internal/fault"
	"contextweaver/internal/oneline"
	"contextweaver/internal/rawjson"
	"contextweaver/internal/store"
	"contextweaver/internal/wire"
	"contextweaver/upstream"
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
	// DryRun checks the call without running it.
	DryRun bool
	// ReadOnly refuses a tool that is not known to be read-only.
	ReadOnly bool

	method string // resources/read or prompts/get, whose params are Args; "" for a tool
}

// A target is a tool and the server that runs it, which is nil for a snapshot's tool.
type target struct {
	*catalog.Tool
	server *server
	method string
}

// Execute runs a tool. A small result is returned as its server wrote it; a
// large one is stored, and replaced by a summary and a handle.
func (g *Gateway) Execute(ctx context.Context, call Call) Result {
	return g.answer(func() (Result, error) { return g.execute(ctx, call) })
}

// execute is the one path of a call.
func (g *Gateway) execute(ctx context.Context, call Call) (Result, error) {
	defer g.inFlight.Add(-1)
	if g.inFlight.Add(1) > maxInFlight {
		return Result{}, fault.New(fault.RateLimited, "%d calls are in flight already. The tool did not run; retry when one has finished.", maxInFlight)
	}
	tool, err := g.resolve(ctx, call)
	if err != nil {
		return Result{}, err
	}
	if call.ReadOnly && !tool.ReadOnly {
		return Result{}, fault.New(fault.NotReadOnly, "%s is not known to be read-only. Use tool_execute.", tool.ID)
	}
	if call.Args, err = argsObject(call.Args); err != nil {
		return Result{}, invalidArgs(tool, err)
	}
	args, err := g.expandReferences(ctx, call)
	if err != nil {
		return Result{}, err
	}
	if args, err = g.validate(tool, args); err != nil {
		return Result{}, err
	}
	if call.DryRun {
		return textResult(fmt.Sprintf("Dry run: the arguments are valid, and %s did not run. It would get: %s",
			tool.ID, oneline.Clip(string(args), 2000))), nil
	}
	raw, err := g.dispatch(ctx, tool, args)
	if err != nil {
		return Result{}, err
	}
	reply := g.firewall(ctx, call, raw)
	if !reply.IsError() {
		g.lessons.Called(store.DefaultTenant, "", tool.ID)
	}
	return reply, nil
}

// resolve finds a tool, waiting for its own server and for no other.
func (g *Gateway) resolve(ctx context.Context, call Call) (target, error) {
	id := call.ToolID
	serverID, _, _ := strings.Cut(id, ".")
	s := g.fleet.byID[serverID]
	if s != nil {
		if err := s.wait(ctx); err != nil {
			return target{}, err
		}
	}
	if call.method != "" {
		tool, err := catalog.ParseTool(serverID, definition(call.method, "", "{}", true))
		return target{Tool: tool, server: s, method: call.method}, err
	}
	if tool, ok := g.fleet.directory().Tool(id); ok {
		return target{Tool: tool, server: s, method: wire.CallTool}, nil
	}
	g.fleet.awaitLaunch(ctx)
	advice := "Use tool_browse to find one."
	if nearest := g.fleet.directory().Nearest(id, 3, nil); len(nearest) > 0 {
		advice = "Nearest: " + strings.Join(nearest, ", ") + ". Or use tool_browse."
	}
	return target{}, fault.New(fault.ToolNotFound, "there is no tool %q. %s", oneline.Clip(id, 200), advice)
}

// validate returns the arguments as the tool will get them.
func (g *Gateway) validate(tool target, args json.RawMessage) (json.RawMessage, error) {
	args, err := tool.Check(args)
	if err != nil {
		return nil, invalidArgs(tool, err)
	}
	if err := tool.SchemaError(); err != nil {
		g.log.Warn("calling a tool unvalidated, since its schema cannot be compiled", "tool", tool.ID, "error", err)
	}
	return args, nil
}

// invalidArgs shows the schema too, unless that would cost more than the mistake did.
func invalidArgs(tool target, faults error) error {
	const mostShown = 6000
	advice := "tool_hydrate shows its schema."
	if size := len(tool.InputSchema); size > 0 && size <= mostShown {
		advice = "Its schema: " + string(tool.InputSchema)
	}
	return fault.New(fault.ArgsInvalid, "%w. %s did not run. %s", faults, tool.ID, advice)
}

// dispatch sends a call to its server, once.
func (g *Gateway) dispatch(ctx context.Context, tool target, args json.RawMessage) (json.RawMessage, error) {
	if tool.server == nil {
		return nil, fault.New(fault.Unsupported, "%s comes from a snapshot and has no server to run on. It can be hydrated and dry-run.", tool.ID)
	}
	if tool.method == wire.CallTool {
		args = rawjson.Object{}.String("name", tool.Name).Raw("arguments", args).Bytes()
	}
	raw, err := tool.server.upstream.Call(ctx, tool.method, args)
	if err != nil {
		return nil, upstreamFault(tool.server, err)
	}
	return raw, nil
}

// upstreamFault says why a call has no result, and whether it may have run.
func upstreamFault(s *server, err error) error {
	const mayHaveRun = "The tool may have run: check before you repeat it."
	switch {
	case errors.Is(err, upstream.ErrUnavailable):
		return unavailable(s, err)
	case errors.Is(err, upstream.ErrLost):
		return fault.New(fault.UpstreamUnavailable, "server %s: %w. %s The server is being restarted.", s.ID, err, mayHaveRun)
	case errors.Is(err, upstream.ErrTimeout):
		return fault.New(fault.UpstreamTimeout, "server %s: %w (its call_timeout). %s", s.ID, err, mayHaveRun)
	case errors.Is(err, upstream.ErrTooLarge):
		return fault.New(fault.ResultTooLarge, "%w (firewall.max_result_bytes). The tool ran. Ask it for less.", err)
	}
	return fault.New(fault.UpstreamError, "server %s: %w. %s", s.ID, detailed(err), mayHaveRun)
}

func unavailable(s *server, reason error) error {
	return fault.New(fault.UpstreamUnavailable, "server %s is not available: %w. The tool did not run; try again once that is mended.", s.ID, reason)
}

// detailed adds its code and data to a JSON-RPC error.
func detailed(err error) error {
	if remote, ok := errors.AsType[*jsonrpc.Error](err); ok {
		return fmt.Errorf("%w (%s)", err, strings.TrimSpace(fmt.Sprintf("code %d %s", remote.Code, remote.Data)))
	}
	return err
}
