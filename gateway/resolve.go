package gateway

import (
	"context"
	"strings"

	"contextweaver/catalog"
	"contextweaver/internal/app/builtin"
	"contextweaver/internal/base/fault"
	"contextweaver/internal/base/safetext"
	"contextweaver/internal/base/toolname"
	"contextweaver/internal/govern/audit"
)

// codeExecution is a tool that agents know from other memory servers, and that will never be here.
const codeExecution = builtin.Server + ".execute_agent_code"

// resolve finds a call's tool, if the visitor may call it that way.
func (v *visit) resolve(ctx context.Context, a *attempt) (err error) {
	if a.unfit != nil {
		return a.unfit
	}
	if a.ToolID == codeExecution {
		a.event.Decision = audit.Unsupported
		return fault.New(fault.Unsupported, "this gateway runs no code. Use weaver.batch_execute to chain calls, and tool_view's jq to compute on a result.")
	}
	if a.tool, a.server, err = v.findTool(ctx, a.ToolID, a.method); err != nil {
		if fault.Is(err, fault.PermissionDenied) {
			a.event.Decision = audit.Block
		}
		return err
	}
	if a.server != nil {
		a.server.calls.Add(1)
	}
	if a.ReadOnly && !a.tool.ReadOnly {
		return fault.New(fault.NotReadOnly, "%s is not known to be read-only. Use tool_execute.", a.ToolID)
	}
	return nil
}

// findTool waits for a tool's own server, and for no other. With a method, the tool stands for that method of the server.
func (v *visit) findTool(ctx context.Context, id, method string) (*catalog.Tool, *server, error) {
	if !v.who.MayCall(id) {
		return nil, nil, fault.New(fault.PermissionDenied, "%s is not among the tools granted to %s. tool_browse shows those that are.", safetext.Clip(id, 200), v.who.Name)
	}
	serverID, _, _ := strings.Cut(id, ".")
	s := v.fleet.byID[serverID]
	if s != nil {
		if err := s.wait(ctx); err != nil {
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
	tool, ok := v.fleet.directory().Tool(id)
	switch {
	case !ok:
		return nil, nil, v.toolNotFound(ctx, id)
	case !v.allows(tool):
		return nil, nil, fault.New(fault.PermissionDenied, "%s needs the permission %s.", id, v.builtins.Permission(tool.Name))
	}
	return tool, s, nil
}

func (v *visit) toolNotFound(ctx context.Context, id string) error {
	v.fleet.awaitLaunch(ctx)
	advice := "Use tool_browse to find one."
	var allowed []string
	for _, tool := range v.fleet.directory().Tools() {
		if v.allows(tool) {
			allowed = append(allowed, tool.ID)
		}
	}
	if nearest := toolname.Nearest(allowed, id, 3); len(nearest) > 0 {
		advice = "Nearest: " + strings.Join(nearest, ", ") + ". Or use tool_browse."
	}
	return fault.New(fault.ToolNotFound, "there is no tool %q. %s", safetext.Clip(id, 200), advice)
}

// ownerOf returns the visitor's name if what comes from a tool is its caller's alone.
func (v *visit) ownerOf(toolID string) string {
	serverID, _, _ := strings.Cut(toolID, ".")
	if s := v.fleet.byID[serverID]; serverID == builtin.Server || s != nil && s.PerPrincipal {
		return v.who.Name
	}
	return ""
}
