package gateway

import (
	"cmp"
	"context"
	"encoding/json"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"contextweaver/internal/app/config"
	"contextweaver/internal/base/rawjson"
	"contextweaver/internal/base/safetext"
	"contextweaver/internal/mcp/protocol"
)

// The schemas of the five tools. Every agent reads them in every turn, so each word counts.
const (
	browseSchema = `{"type":"object","properties":{` +
		`"query":{"type":"string","description":"What you want to do, in plain words"},` +
		`"path":{"type":"string","description":"/ lists the servers, /NAME the tools of one"},` +
		`"top_k":{"type":"integer","description":"Cards to return: 5, at most 50"},` +
		`"cursor":{"type":"string"}}}`
	hydrateSchema = `{"type":"object","properties":{"tool_id":{"type":"string"}},"required":["tool_id"]}`
	executeSchema = `{"type":"object","properties":{` +
		`"tool_id":{"type":"string","description":"From a card: server.tool"},` +
		`"args":{"type":"object","description":"The tool's arguments. In tool_execute, {\"$artifact\":handle} (optionally with jq or lines) passes stored data as a value","additionalProperties":true},` +
		`"intent":{"type":"string","description":"What you need from the result; a summary puts that first"},` +
		`"max_tokens":{"type":"integer","description":"A result up to this size comes whole"},` +
		`"episode":{"type":"string","description":"An episode_id, to record the call as its step"},` +
		`"dry_run":{"type":"boolean","description":"Only check the call"}},"required":["tool_id"]}`
	viewSchema = `{"type":"object","properties":{` +
		`"handle":{"type":"string","description":"artifact:…"},` +
		`"lines":{"type":"string","description":"A range such as 120-180"},` +
		`"grep":{"type":"string","description":"A regular expression"},` +
		`"search":{"type":"string","description":"A question, for the records that match best"},` +
		`"jq":{"type":"string","description":"A jq filter; a table or JSON Lines is an array of objects"},` +
		`"offset":{"type":"integer","description":"Bytes from here on, or where a cut view resumes"},` +
		`"max_tokens":{"type":"integer"}},"required":["handle"]}`
)

func (v *visit) instructions() string {
	if v.config.Mode == config.ModeTransparent {
		return "A large result comes back as a summary with a handle. Use tool_view to search or read exact parts of it."
	}
	return "This gateway stands in for these MCP servers: " + serverNames(v.servers(v.fleet.directory())) + ". " +
		"Find a tool with tool_browse, then run it with tool_execute, or tool_execute_readonly if its card says [read-only]. " +
		"A large result comes back as a summary with a handle: pass an intent to steer the summary, and use tool_view for exact parts."
}

// handle answers an agent's request.
func (v *visit) handle(ctx context.Context, method string, params json.RawMessage) (json.RawMessage, error) {
	switch method {
	case protocol.ListTools:
		return v.listTools(ctx), nil
	case protocol.ListPrompts:
		return v.listOffers(ctx, prompts), nil
	case protocol.ListResources:
		return v.listOffers(ctx, resources), nil
	case protocol.ListTemplates:
		return v.listOffers(ctx, templates), nil
	case protocol.GetPrompt:
		return v.getPrompt(ctx, params)
	case protocol.ReadResource:
		return v.readResource(ctx, params)
	case protocol.Complete:
		return v.complete(ctx, params)
	case protocol.CallTool:
		return v.callTool(ctx, rawjson.GetString(params, "name"), rawjson.Get(params, "arguments"))
	}
	return nil, protocol.Errorf(jsonrpc.CodeMethodNotFound, "method %q is not supported", safetext.Clip(method, 100))
}

func (v *visit) ownTools() [][]byte {
	view := definition("tool_view", "Read exact parts of a stored result. Give one selector.", viewSchema, true)
	if v.config.Mode == config.ModeTransparent {
		return [][]byte{view}
	}
	return [][]byte{
		definition("tool_browse", "Find tools on these servers: "+serverNames(v.servers(v.fleet.directory()))+
			". Returns a card for each: id(parameters) and purpose; ? marks optional, … more.", browseSchema, true),
		definition("tool_hydrate", "Get a tool's whole description and input schema, when its card is not enough.", hydrateSchema, true),
		definition("tool_execute", "Run a tool. A large result is stored, and you get a summary and a handle for tool_view.", executeSchema, false),
		definition("tool_execute_readonly", "Like tool_execute, but only for tools marked [read-only]. Prefer it for those.", executeSchema, true),
		view,
	}
}

func definition(name, description, schema string, readOnly bool) []byte {
	tool := rawjson.Object{}.String("name", name).String("description", description).Raw("inputSchema", []byte(schema))
	if readOnly {
		tool = tool.Raw("annotations", []byte(`{"readOnlyHint":true}`))
	}
	return tool.Bytes()
}

// callTool runs one of the five tools, or a tool that is listed beside them.
func (v *visit) callTool(ctx context.Context, name string, args json.RawMessage) (json.RawMessage, error) {
	var params []param
	var run func() Result
	switch name {
	case "tool_execute", "tool_execute_readonly":
		call := Call{ReadOnly: name == "tool_execute_readonly"}
		params = []param{{"tool_id", &call.ToolID, required}, {"args", &call.Args, optional}, {"intent", &call.Intent, optional},
			{"max_tokens", &call.MaxTokens, optional}, {"dry_run", &call.DryRun, optional}, {"episode", &call.Episode, optional}}
		run = func() Result { return v.execute(ctx, call) }
	case "tool_browse":
		var query Query
		params = []param{{"query", &query.Text, optional}, {"path", &query.Path, optional}, {"top_k", &query.Limit, optional}, {"cursor", &query.Cursor, optional}}
		run = func() Result { return v.browse(ctx, query) }
	case "tool_hydrate":
		var id string
		params = []param{{"tool_id", &id, required}}
		run = func() Result { return v.hydrate(ctx, id) }
	case "tool_view":
		var part View
		params = []param{{"handle", &part.Handle, required}, {"lines", &part.Lines, optional}, {"grep", &part.Grep, optional},
			{"search", &part.Search, optional}, {"jq", &part.JQ, optional}, {"offset", &part.Offset, optional}, {"max_tokens", &part.MaxTokens, optional}}
		run = func() Result { return v.view(ctx, part) }
	default:
		return v.callDirect(ctx, name, args)
	}
	if err := decodeParams(name, args, params); err != nil {
		call := Call{ToolID: cmp.Or(rawjson.GetString(args, "tool_id"), name), Args: rawjson.Get(args, "args")}
		run = func() Result { return v.attempt(ctx, &attempt{Call: call, unfit: err}) }
	}
	reply := run()
	// These two are for the client to act on, not the model.
	if remote := v.remoteError(reply); remote != nil &&
		(remote.Code == mcp.CodeURLElicitationRequired || remote.Code == mcp.CodeMissingRequiredClientCapabilities) {
		return nil, remote
	}
	return reply.JSON, nil
}
