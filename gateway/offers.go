package gateway

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"contextweaver/internal/app/fleet"
	"contextweaver/internal/app/postcall"
	"contextweaver/internal/base/rawjson"
	"contextweaver/internal/base/safetext"
	"contextweaver/internal/base/toolname"
	"contextweaver/internal/mcp/protocol"
	"contextweaver/internal/mcp/strict"
)

// listTimeout is how long a list of prompts or resources waits for one server.
const listTimeout = 5 * time.Second

// An offer is something other than a tool that a server lists: a prompt, a resource or a resource template.
type offer struct {
	server     *fleet.Server
	definition json.RawMessage
	key        string                // the name, URI or template by which agents know it
	own        string                // that by which its server does
	fits       func(uri string) bool // for a template
}

// An offerKind says how one kind of offer is listed and used.
type offerKind struct {
	list   string // the method that lists them
	member string // the member of its result that holds them
	key    string // the member that identifies each
	grant  string // the method that a caller must be granted to see them
}

var (
	prompts   = offerKind{protocol.ListPrompts, "prompts", "name", protocol.GetPrompt}
	resources = offerKind{protocol.ListResources, "resources", "uri", protocol.ReadResource}
	templates = offerKind{protocol.ListTemplates, "resourceTemplates", "uriTemplate", protocol.ReadResource}
)

// offers asks every server for its offers of one kind. One that fails affects only its own.
func (r *request) offers(ctx context.Context, kind offerKind) []offer {
	ctx, cancel := context.WithTimeout(ctx, listTimeout)
	defer cancel()
	lists := make([][]offer, len(r.fleet.Servers))
	r.fleet.Each(func(i int, s *fleet.Server) {
		if !r.who.MayCall(s.ID + "." + kind.grant) {
			return
		}
		r.fleet.AwaitStart(ctx, s)
		definitions, err := s.List(ctx, r.connectionKey(), kind.list, kind.member)
		if err != nil {
			r.log.Warn("a server's list is left out", "server", s.ID, "method", kind.list, "error", err)
		}
		for _, definition := range definitions {
			if key := rawjson.GetString(definition, kind.key); key != "" {
				lists[i] = append(lists[i], offer{server: s, definition: definition, key: key, own: key})
			}
		}
	})
	all := slices.Concat(lists...)
	switch kind {
	case prompts:
		renamePrompts(all)
	case resources:
		r.qualifyResources(all)
	case templates:
		r.qualifyTemplates(all)
	}
	r.offerCache.Store(offersKey{kind, r.principalKey()}, all)
	return all
}

// An offersKey names one list as one principal last got it.
type offersKey struct {
	kind      offerKind
	principal string
}

// renamePrompts prefixes names as those of tools are.
func renamePrompts(all []offer) {
	items := make([]toolname.Item, len(all))
	for i, o := range all {
		items[i] = toolname.Item{Server: o.server.ID, Prefix: o.server.Prefix, Name: o.key}
	}
	for i, name := range toolname.Aliases(items) {
		all[i].key = name
	}
}

func (r *request) listOffers(ctx context.Context, kind offerKind) json.RawMessage {
	var definitions [][]byte
	seen := map[string]bool{}
	for _, o := range r.offers(ctx, kind) {
		if !seen[o.key] {
			seen[o.key] = true
			definition := rawjson.Set(o.definition, kind.key, rawjson.Quote(o.key))
			definitions = append(definitions, strict.Offer(definition, o.key))
		}
	}
	return rawjson.Object{}.Raw(kind.member, rawjson.Array(definitions...)).Bytes()
}

// lastOffers returns the offers of one kind as the caller last got them.
func (r *request) lastOffers(kind offerKind) []offer {
	last, _ := r.offerCache.Load(offersKey{kind, r.principalKey()})
	all, _ := last.([]offer)
	return all
}

func (r *request) findPrompt(ctx context.Context, name string) (offer, error) {
	hasName := func(o offer) bool { return o.key == name }
	all := r.lastOffers(prompts)
	if !slices.ContainsFunc(all, hasName) {
		all = r.offers(ctx, prompts)
	}
	if i := slices.IndexFunc(all, hasName); i >= 0 {
		return all[i], nil
	}
	return offer{}, protocol.Errorf(jsonrpc.CodeInvalidParams,
		"unknown prompt %q; use a name from prompts/list", safetext.Clip(name, 100))
}

func (r *request) getPrompt(ctx context.Context, params json.RawMessage) (json.RawMessage, error) {
	o, err := r.findPrompt(ctx, rawjson.GetString(params, "name"))
	if err != nil {
		return nil, err
	}
	args := rawjson.Object{}.
		Raw("name", rawjson.Get(o.definition, "name")).
		Raw("arguments", rawjson.Get(params, "arguments"))
	return r.relay(ctx, o.server, protocol.GetPrompt, args.Bytes(), nil)
}

// relay invokes an MCP method that is not a tool call as if it were the tool "server.method",
// so that grants, policies, the firewall and the audit trail apply to it. A send
// that is not nil makes a related request in its place, such as a subscription.
func (r *request) relay(
	ctx context.Context, s *fleet.Server, method string, params json.RawMessage, send sendFunc,
) (json.RawMessage, error) {
	call := postcall.Call{ToolID: s.ID + "." + method, Method: method, Args: params}
	if strings.HasPrefix(rawjson.GetString(params, "uri"), protocol.PageScheme) {
		call.Audience = postcall.App
	}
	reply := r.invoke(ctx, &invocation{Call: call, send: send})
	if remote := r.remoteError(reply); remote != nil {
		return nil, remote
	}
	if reply.Err != nil {
		return nil, errors.New(reply.Text())
	}
	return reply.JSON, nil
}

// complete asks the server behind a prompt or template for completions. One that has none to give is no failure.
func (r *request) complete(ctx context.Context, params json.RawMessage) (json.RawMessage, error) {
	ref := rawjson.Get(params, "ref")
	if rawjson.GetString(ref, "type") == "ref/prompt" {
		o, err := r.findPrompt(ctx, rawjson.GetString(ref, "name"))
		if err != nil {
			return nil, err
		}
		ref = rawjson.Set(ref, "name", rawjson.Get(o.definition, "name"))
		return r.relay(ctx, o.server, protocol.GetPrompt, ref, completion(params, ref))
	}
	s, own, err := r.findResource(ctx, rawjson.GetString(ref, "uri"))
	if err != nil {
		return nil, err
	}
	ref = rawjson.Set(ref, "uri", rawjson.Quote(own))
	return r.relay(ctx, s, protocol.ReadResource, ref, completion(params, ref))
}

func completion(params, ref json.RawMessage) sendFunc {
	return func(ctx context.Context, conn *fleet.Connection) (json.RawMessage, error) {
		forwarded := rawjson.Without(params, "_meta", "ref").Raw("ref", ref)
		result, err := conn.Call(ctx, protocol.Complete, forwarded.Bytes())
		if _, refused := errors.AsType[*jsonrpc.Error](err); refused {
			return json.RawMessage(`{"completion":{"values":[]}}`), nil
		}
		return result, err
	}
}
