package gateway

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"strconv"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"contextweaver/catalog"
	"contextweaver/internal/app/config"
	"contextweaver/internal/app/fleet"
	"contextweaver/internal/app/postcall"
	"contextweaver/internal/base/glob"
	"contextweaver/internal/base/rawjson"
	"contextweaver/internal/base/safetext"
	"contextweaver/internal/mcp/protocol"
	"contextweaver/internal/mcp/strict"
	"contextweaver/internal/mcp/supervisor"
)

// listTools answers tools/list: the gateway's own tools, then those that agents call directly by name.
func (r *request) listTools(ctx context.Context) json.RawMessage {
	definitions := r.ownTools()
	if r.config.Mode == config.ModeTransparent || len(r.config.Pinned) > 0 || r.agent.ShowsApps() {
		r.fleet.AwaitLaunch(ctx)
		r.fleet.Recheck()
		direct := r.directTools()
		carriers := r.instructionCarriers(direct)
		for _, name := range direct.Names {
			tool := direct.ByName[name]
			if r.allows(tool) {
				tool = r.withOwnPage(cmp.Or(carriers[tool], tool))
				definitions = append(definitions, r.directDefinition(name, tool, r.agent))
			}
		}
	}
	return rawjson.Object{}.Raw("tools", rawjson.Array(definitions...)).Bytes()
}

// directDefinition returns a tool as its server defined it, except for what does not
// hold behind the gateway, and what would make the agent refuse the list.
func (r *request) directDefinition(name string, tool *catalog.Tool, agent *protocol.Caller) []byte {
	definition := rawjson.Object{}.String("name", name).Raw("inputSchema", tool.InputSchema)
	if tool.Description != "" {
		definition = definition.String("description", tool.Description)
	}
	// Clients auto-approve by readOnlyHint, so the config's setting replaces the server's claim.
	annotations := tool.Annotations
	claimed := rawjson.Kind(rawjson.Get(annotations, "readOnlyHint")) == 't'
	if claimed != tool.ReadOnly {
		annotations = rawjson.Set(annotations, "readOnlyHint", strconv.AppendBool(nil, tool.ReadOnly))
	}
	if rawjson.Kind(annotations) == '{' {
		definition = definition.Raw("annotations", annotations)
	}
	for key, value := range rawjson.Members(tool.Raw) {
		switch string(key) {
		case "name", "inputSchema", "description", "annotations": // written above
		case "execution": // no tool requires a task here, since the gateway can wait for one
			if !agent.Modern() && r.takesLegacyTask(tool) {
				definition = definition.Raw("execution", []byte(`{"taskSupport":"optional"}`))
			}
		case "outputSchema": // a summary could not satisfy it
			suitsEra := agent.Modern() || rawjson.GetString(value, "type") == "object"
			if suitsEra && glob.Any(r.config.Firewall.Exempt, tool.ID) {
				definition = definition.Raw("outputSchema", value)
			}
		default:
			definition = definition.Raw(string(key), value)
		}
	}
	return strict.Tool(definition.Bytes())
}

// callDirect runs a tool by its listed name. With taskOptions, a legacy agent asks for a task.
func (r *request) callDirect(
	ctx context.Context, name string, args, taskOptions json.RawMessage,
) (json.RawMessage, error) {
	tool, down := r.findDirect(ctx, name)
	audience := postcall.App
	if tool != nil {
		audience = r.audienceOf(tool)
	} else {
		var err error
		if tool, err = r.findForApp(name); err != nil {
			return nil, err
		}
	}
	r.forApp = audience == postcall.App
	heldID := r.directTools().Held[name]
	switch {
	case tool == nil && heldID != "" && r.who.MayCall(heldID):
		return r.execute(ctx, Call{ToolID: heldID, Args: args}).JSON, nil // which refuses it
	case tool == nil && down != nil:
		call := Call{ToolID: down.ID + "." + strings.TrimPrefix(name, down.Prefix), Args: args}
		reason := down.Unavailable(cmp.Or(down.Err(), supervisor.ErrStarting))
		return r.reject(ctx, call, reason).JSON, nil
	case tool == nil:
		return nil, protocol.Errorf(jsonrpc.CodeInvalidParams,
			"unknown tool %q; use a name from tools/list", safetext.Clip(name, 100))
	}
	call := newInvocation(Call{ToolID: tool.ID, Args: withoutClientParam(tool, args)})
	call.direct = true
	if rawjson.Kind(taskOptions) == '{' && !protocol.CallerFrom(ctx).Modern() {
		call.taskOptions = taskOptions
	}
	call.Audience = audience
	reply := r.invoke(ctx, call)
	if remote := r.remoteError(reply); remote != nil {
		return nil, remote
	}
	if call.taskOptions != nil && reply.Err != nil {
		return nil, errors.New(reply.Text()) // the agent would not read a result in the place of its task
	}
	return reply.JSON, nil
}

// findDirect finds a listed tool. If the name is not known yet, it waits for the servers that it may belong to,
// and returns one of them that is down.
func (r *request) findDirect(ctx context.Context, name string) (tool *catalog.Tool, down *fleet.Server) {
	for _, s := range r.fleet.Servers {
		if tool = r.directTools().ByName[name]; tool != nil {
			return tool, nil
		}
		mayOwn := s.Prefix != "" && strings.HasPrefix(name, s.Prefix)
		if mayOwn && r.who.MaySeeServer(s.ID) && s.Wait(ctx) != nil {
			down = s
		}
	}
	r.fleet.AwaitLaunch(ctx)
	r.fleet.Recheck()
	return r.directTools().ByName[name], down
}

// directSchema returns the input schema of a listed tool, or nil.
func (r *request) directSchema(name string) json.RawMessage {
	if tool := r.fleet.Directory().DirectWithApps().ByName[name]; tool != nil {
		return tool.InputSchema
	}
	return nil
}
