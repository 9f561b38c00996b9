package gateway

import (
	"context"
	"strings"

	"contextweaver/catalog"
	"contextweaver/internal/app/builtin"
	"contextweaver/internal/app/fleet"
	"contextweaver/internal/base/fault"
	"contextweaver/internal/base/safetext"
	"contextweaver/internal/base/toolname"
	"contextweaver/internal/govern/audit"
)

// codeExecution is a tool that agents know from other memory servers. It is refused with advice.
const codeExecution = builtin.Server + ".execute_agent_code"

// resolve finds a call's tool, if the caller may call it that way.
func (r *request) resolve(ctx context.Context, call *invocation) error {
	if call.rejection != nil {
		return call.rejection
	}
	if call.ToolID == codeExecution {
		call.Event.Decision = audit.Unsupported
		return fault.New(fault.Unsupported, "this gateway runs no code. "+
			"Use weaver.batch_execute to chain calls, and tool_view's sql or jq to compute on a result.")
	}
	tool, server, err := r.findTool(ctx, call.ToolID, call.Method)
	if err != nil {
		if fault.Is(err, fault.PermissionDenied) {
			call.Event.Decision = audit.Block
		}
		call.noteIfHeld(err)
		return err
	}
	call.tool, call.server = tool, server
	call.KnownTool = true
	call.Writes = !tool.ReadOnly
	if call.readOnly && !call.tool.ReadOnly {
		return fault.New(fault.NotReadOnly, "%s is not known to be read-only. Use tool_execute.", call.ToolID)
	}
	return nil
}

// findTool returns a tool and its server, and waits for that server alone if it is starting.
// Given an MCP method, it makes up a read-only tool that stands for the method, for policies to judge.
func (r *request) findTool(ctx context.Context, id, method string) (*catalog.Tool, *fleet.Server, error) {
	if !r.who.MayCall(id) {
		return nil, nil, fault.New(fault.PermissionDenied,
			"%s is not among the tools granted to %s. tool_browse shows those that are.",
			safetext.Clip(id, 200), r.who.Name)
	}
	serverID, name, _ := strings.Cut(id, ".")
	s := r.fleet.Server(serverID)
	if s != nil {
		if err := s.Wait(ctx); err != nil {
			return nil, nil, err
		}
	}
	if method != "" {
		tool, err := catalog.ParseTool(serverID, definition(method, "", "{}", true))
		if err != nil {
			return nil, nil, err
		}
		return tool, s, nil
	}
	if s != nil {
		if err := s.Held(name); err != nil {
			return nil, nil, err
		}
	}
	tool, ok := r.fleet.Directory().Tool(id)
	if !ok && r.forApp {
		tool = r.fleet.Directory().Apps.AppOnly(id)
		ok = tool != nil
	}
	switch {
	case !ok:
		return nil, nil, r.toolNotFound(ctx, id)
	case !r.allows(tool):
		return nil, nil, fault.New(fault.PermissionDenied,
			"%s needs the permission %s.", id, r.builtins.Permission(tool.Name))
	}
	return tool, s, nil
}

func (r *request) toolNotFound(ctx context.Context, id string) error {
	r.fleet.AwaitLaunch(ctx)
	advice := "Use tool_browse to find one."
	var allowed []string
	for _, tool := range r.fleet.Directory().Tools() {
		if r.allows(tool) {
			allowed = append(allowed, tool.ID)
		}
	}
	nearest := toolname.Nearest(allowed, id, 3)
	if len(nearest) > 0 {
		advice = "Nearest: " + strings.Join(nearest, ", ") + ". Or use tool_browse."
	}
	return fault.New(fault.ToolNotFound, "there is no tool %q. %s", safetext.Clip(id, 200), advice)
}

// isPrivate reports whether what comes from a tool is for its caller alone.
func (r *request) isPrivate(toolID string) bool {
	serverID, _, _ := strings.Cut(toolID, ".")
	if serverID == builtin.Server {
		return true
	}
	s := r.fleet.Server(serverID)
	return s != nil && s.PerPrincipal
}
