package gateway

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"contextweaver/catalog"
	"contextweaver/internal/app/config"
	"contextweaver/internal/base/glob"
	"contextweaver/internal/base/rawjson"
	"contextweaver/internal/base/safetext"
	"contextweaver/internal/base/toolname"
	"contextweaver/internal/mcp/protocol"
	"contextweaver/internal/mcp/supervisor"
)

// A listing is the tools that agents call by name: the pinned ones, and in transparent mode all.
type listing struct {
	names  []string
	byName map[string]*catalog.Tool
}

func (f *fleet) list(all *catalog.Catalog) *listing {
	var tools []*catalog.Tool
	var items []toolname.Item
	for _, tool := range all.Tools() {
		s := f.byID[tool.Server]
		if s != nil && f.config.Mode == config.ModeTransparent || glob.Any(f.config.Pinned, tool.ID) {
			item := toolname.Item{Server: tool.Server, Prefix: tool.Server + "__", Name: tool.Name}
			if s != nil {
				item.Prefix = s.Prefix
			}
			tools, items = append(tools, tool), append(items, item)
		}
	}
	l := &listing{byName: map[string]*catalog.Tool{}}
	l.names = toolname.Aliases(items, "tool_browse", "tool_hydrate", "tool_execute", "tool_execute_readonly", "tool_view")
	for i, name := range l.names {
		l.byName[name] = tools[i]
	}
	return l
}

func (l *listing) equal(other *listing) bool {
	return slices.Equal(l.names, other.names) && !slices.ContainsFunc(l.names, func(name string) bool {
		return !bytes.Equal(l.byName[name].Raw, other.byName[name].Raw)
	})
}

func (v *visit) listTools(ctx context.Context) json.RawMessage {
	definitions := v.ownTools()
	if v.config.Mode == config.ModeTransparent || len(v.config.Pinned) > 0 {
		v.fleet.awaitLaunch(ctx)
		direct := v.fleet.directory().direct()
		for _, name := range direct.names {
			if tool := direct.byName[name]; v.allows(tool) {
				definitions = append(definitions, v.directDefinition(name, tool))
			}
		}
	}
	return rawjson.Object{}.Raw("tools", rawjson.Array(definitions...)).Bytes()
}

// directDefinition is a tool as its server defined it, but for what would no longer be true.
func (v *visit) directDefinition(name string, tool *catalog.Tool) []byte {
	definition := rawjson.Object{}.String("name", name).Raw("inputSchema", objectSchema(tool.InputSchema))
	if tool.Description != "" {
		definition = definition.String("description", tool.Description)
	}
	// The operator's word on read-only stands in for the server's, since clients auto-approve by it.
	annotations := tool.Annotations
	if claimed := rawjson.Kind(rawjson.Get(annotations, "readOnlyHint")) == 't'; claimed != tool.ReadOnly {
		annotations = rawjson.Set(annotations, "readOnlyHint", strconv.AppendBool(nil, tool.ReadOnly))
	}
	if rawjson.Kind(annotations) == '{' {
		definition = definition.Raw("annotations", annotations)
	}
	for key, value := range rawjson.Members(tool.Raw) {
		switch string(key) {
		case "name", "inputSchema", "description", "annotations":
		case "execution": // tasks are not relayed
		case "outputSchema": // a summary could not satisfy it
			if glob.Any(v.config.Firewall.Exempt, tool.ID) {
				definition = definition.Raw("outputSchema", value)
			}
		default:
			definition = definition.Raw(string(key), value)
		}
	}
	return definition.Bytes()
}

// objectSchema makes sure that a schema says "object". Clients refuse a whole list for one that does not.
func objectSchema(schema json.RawMessage) json.RawMessage {
	if rawjson.GetString(schema, "type") == "object" {
		return schema
	}
	return rawjson.Set(schema, "type", []byte(`"object"`))
}

// callDirect runs a tool by its listed name.
func (v *visit) callDirect(ctx context.Context, name string, args json.RawMessage) (json.RawMessage, error) {
	tool, down := v.findDirect(ctx, name)
	switch {
	case tool == nil && down != nil:
		call := Call{ToolID: down.ID + "." + strings.TrimPrefix(name, down.Prefix), Args: args}
		return v.attempt(ctx, &attempt{Call: call, unfit: unavailable(down, cmp.Or(down.err(), supervisor.ErrStarting))}).JSON, nil
	case tool == nil:
		return nil, protocol.Errorf(jsonrpc.CodeInvalidParams, "unknown tool %q; use a name from tools/list", safetext.Clip(name, 100))
	}
	reply := v.execute(ctx, Call{ToolID: tool.ID, Args: args})
	if remote := v.remoteError(reply); remote != nil {
		return nil, remote
	}
	return reply.JSON, nil
}

// findDirect finds a listed tool. If the name is not known yet, it waits for the servers that it may belong to.
func (v *visit) findDirect(ctx context.Context, name string) (tool *catalog.Tool, down *server) {
	for _, s := range v.fleet.servers {
		if tool = v.fleet.directory().direct().byName[name]; tool != nil {
			return tool, nil
		}
		if s.Prefix != "" && strings.HasPrefix(name, s.Prefix) && v.knowsOf(s.ID) && s.wait(ctx) != nil {
			down = s
		}
	}
	v.fleet.awaitLaunch(ctx)
	return v.fleet.directory().direct().byName[name], down
}

// directSchema returns the input schema of a listed tool, or nil.
func (v *visit) directSchema(name string) json.RawMessage {
	if tool := v.fleet.directory().direct().byName[name]; tool != nil {
		return tool.InputSchema
	}
	return nil
}
