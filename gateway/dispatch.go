package gateway

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"contextweaver/internal/app/builtin"
	"contextweaver/internal/base/fault"
	"contextweaver/internal/base/rawjson"
	"contextweaver/internal/mcp/content"
	"contextweaver/internal/mcp/protocol"
	"contextweaver/internal/mcp/supervisor"
)

// dispatch hands a call to its tool, once.
func (v *visit) dispatch(ctx context.Context, a *attempt) (json.RawMessage, error) {
	if a.tool.Server == builtin.Server {
		return v.runBuiltin(ctx, a)
	}
	if a.server == nil {
		return nil, fault.New(fault.Unsupported, "%s comes from a snapshot and has no server to run on. It can be hydrated and dry-run.", a.ToolID)
	}
	// A call that cannot simply be repeated, round by round, has its server's questions put while it waits.
	if agent := protocol.CallerFrom(ctx); agent != nil && agent.Rounds && (a.earlier != nil || a.event.ApprovalID != "") {
		waiting := *agent
		waiting.Rounds, waiting.Continuation = false, protocol.Continuation{}
		ctx = protocol.WithCaller(ctx, &waiting)
	}
	conn, release, err := v.connect(a.server)
	if err != nil {
		return nil, err
	}
	defer release()
	raw, err := a.sendTo(ctx, conn)
	if a.ran = !errors.Is(err, supervisor.ErrUnavailable); err != nil {
		return nil, upstreamFault(a.server, err)
	}
	return raw, nil
}

func (a *attempt) sendTo(ctx context.Context, conn *connection) (json.RawMessage, error) {
	switch {
	case a.send != nil:
		return a.send(ctx, conn)
	case a.method != "":
		return conn.Call(ctx, a.method, a.args)
	}
	return conn.Call(ctx, protocol.CallTool, rawjson.Object{}.String("name", a.tool.Name).Raw("arguments", a.args).Bytes())
}

func (v *visit) runBuiltin(ctx context.Context, a *attempt) (json.RawMessage, error) {
	a.ran = true
	text, budgeted, err := v.builtins.Run(context.WithValue(ctx, outerKey{}, outer{v, a}), v.who, a.tool.Name, a.args)
	if budgeted {
		a.threshold = math.MaxInt
	}
	return content.Text(text), err
}

// upstreamFault says why a call has no result, and whether it may have run.
func upstreamFault(s *server, err error) error {
	const mayHaveRun = "The tool may have run: check before you repeat it."
	switch {
	case errors.Is(err, supervisor.ErrUnavailable):
		return unavailable(s, err)
	case errors.Is(err, supervisor.ErrLost):
		return fault.New(fault.UpstreamUnavailable, "server %s: %w. %s The server is being restarted.", s.ID, err, mayHaveRun)
	case errors.Is(err, supervisor.ErrTimeout):
		return fault.New(fault.UpstreamTimeout, "server %s: %w (its call_timeout). %s", s.ID, err, mayHaveRun)
	case errors.Is(err, supervisor.ErrTooLarge):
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
