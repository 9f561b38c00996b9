package gateway

import (
	"cmp"
	"context"
	"encoding/json"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"contextweaver/internal/app/config"
	"contextweaver/internal/app/postcall"
	"contextweaver/internal/base/rawjson"
	"contextweaver/internal/base/safetext"
	"contextweaver/internal/mcp/protocol"
)

// The gateway's own tools.
const (
	browseTool          = "tool_browse"
	hydrateTool         = "tool_hydrate"
	executeTool         = "tool_execute"
	executeReadOnlyTool = "tool_execute_readonly"
	viewTool            = "tool_view"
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
		`"args":{"type":"object","description":"The tool's arguments. ` +
		`In tool_execute, {\"$artifact\":handle} (optionally with lines, grep, jq, sql or part) passes stored data as a value",` +
		`"additionalProperties":true},` +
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
		`"sql":{"type":"string","description":"A SQLite query to count, sum or rank. The rows are table t; ` +
		`join another result as \"artifact:…\""},` +
		`"part":{"type":"string","description":"A function, file, section or test by name, whole"},` +
		`"offset":{"type":"integer","description":"Bytes from here on, or where a cut view resumes"},` +
		`"max_tokens":{"type":"integer"}},"required":["handle"]}`
)

func (r *request) instructions() string {
	if r.masker == nil {
		return r.usage()
	}
	return r.usage() + " [secret:KIND:ID] stands for a masked secret. Pass it unchanged to the server that gave it, " +
		"which gets the real value. Your other tools would write the placeholder itself."
}

func (r *request) usage() string {
	if r.config.Mode == config.ModeTransparent {
		return "A large result comes back as a summary with a handle. " +
			"Use tool_view to search or read exact parts of it."
	}
	servers := serverNames(r.visibleServers(r.fleet.Directory()))
	return "This gateway stands in for these MCP servers: " + servers + ". " +
		"Find a tool with tool_browse, then run it with tool_execute, " +
		"or tool_execute_readonly if its card says [read-only]. " +
		"A large result comes back as a summary with a handle: " +
		"pass an intent to steer the summary, and use tool_view for exact parts."
}

// handle answers an agent's request.
func (r *request) handle(ctx context.Context, method string, params json.RawMessage) (json.RawMessage, error) {
	switch method {
	case protocol.ListTools:
		return r.listTools(ctx), nil
	case protocol.ListPrompts:
		return r.listOffers(ctx, prompts), nil
	case protocol.ListResources:
		return r.listOffers(ctx, resources), nil
	case protocol.ListTemplates:
		return r.listOffers(ctx, templates), nil
	case protocol.GetPrompt:
		return r.getPrompt(ctx, params)
	case protocol.ReadResource:
		return r.readResource(ctx, params)
	case protocol.Complete:
		return r.complete(ctx, params)
	case protocol.CallTool:
		return r.callTool(ctx, params)
	case protocol.GetTask, protocol.UpdateTask, protocol.CancelTask, protocol.TaskResult:
		return r.handleTask(ctx, method, params)
	}
	return nil, protocol.Errorf(jsonrpc.CodeMethodNotFound, "method %q is not supported", safetext.Clip(method, 100))
}

func (r *request) ownTools() [][]byte {
	view := definition(viewTool, "Read exact parts of a stored result. Give one selector.", viewSchema, true)
	if r.config.Mode == config.ModeTransparent {
		return [][]byte{view}
	}
	return [][]byte{
		definition(browseTool, "Find tools on these servers: "+serverNames(r.visibleServers(r.fleet.Directory()))+
			". Returns a card for each: id(parameters) and purpose; ? marks optional, … more.", browseSchema, true),
		definition(hydrateTool,
			"Get a tool's whole description and input schema, when its card is not enough.", hydrateSchema, true),
		definition(executeTool,
			"Run a tool. A large result is stored, and you get a summary and a handle for tool_view.",
			executeSchema, false),
		definition(executeReadOnlyTool,
			"Like tool_execute, but only for tools marked [read-only]. Prefer it for those.", executeSchema, true),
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
func (r *request) callTool(ctx context.Context, request json.RawMessage) (json.RawMessage, error) {
	name, args := rawjson.GetString(request, "name"), rawjson.Get(request, "arguments")
	var params []param
	var run func() postcall.Reply
	switch name {
	case executeTool, executeReadOnlyTool:
		call := Call{ReadOnly: name == executeReadOnlyTool}
		params = []param{
			{"tool_id", &call.ToolID, required},
			{"args", &call.Args, optional},
			{"intent", &call.Intent, optional},
			{"max_tokens", &call.MaxTokens, optional},
			{"dry_run", &call.DryRun, optional},
			{"episode", &call.Episode, optional},
		}
		run = func() postcall.Reply { return r.briefOnFailure(call.ToolID, r.execute(ctx, call)) }
	case browseTool:
		var query Query
		params = []param{
			{"query", &query.Text, optional},
			{"path", &query.Path, optional},
			{"top_k", &query.Limit, optional},
			{"cursor", &query.Cursor, optional},
		}
		run = func() postcall.Reply { return r.browse(ctx, query) }
	case hydrateTool:
		var id string
		params = []param{{"tool_id", &id, required}}
		run = func() postcall.Reply { return r.hydrate(ctx, id) }
	case viewTool:
		var part View
		params = []param{
			{"handle", &part.Handle, required},
			{"lines", &part.Lines, optional},
			{"grep", &part.Grep, optional},
			{"search", &part.Search, optional},
			{"jq", &part.JQ, optional},
			{"sql", &part.SQL, optional},
			{"part", &part.Part, optional},
			{"offset", &part.Offset, optional},
			{"max_tokens", &part.MaxTokens, optional},
		}
		run = func() postcall.Reply { return r.view(ctx, part) }
	default:
		return r.callDirect(ctx, name, args, rawjson.Get(request, "task"))
	}

	if err := decodeParams(name, args, params); err != nil {
		call := Call{ToolID: cmp.Or(rawjson.GetString(args, "tool_id"), name), Args: rawjson.Get(args, "args")}
		return r.reject(ctx, call, err).JSON, nil
	}
	reply := run()
	remote := r.remoteError(reply)
	if remote != nil && isForClient(remote) {
		return nil, remote
	}
	return reply.JSON, nil
}

// isForClient reports whether an upstream's error is for the agent's client to act on, not for the model to read.
func isForClient(err *jsonrpc.Error) bool {
	return err.Code == mcp.CodeURLElicitationRequired || err.Code == mcp.CodeMissingRequiredClientCapabilities
}
