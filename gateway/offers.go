package gateway

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"contextweaver/internal/base/rawjson"
	"contextweaver/internal/base/safetext"
	"contextweaver/internal/base/toolname"
	"contextweaver/internal/mcp/protocol"
)

// listTimeout is how long a list of prompts or resources waits for one server.
const listTimeout = 5 * time.Second

// An offer is a prompt, a resource or a template, and the server that has it.
type offer struct {
	server     *server
	definition json.RawMessage
	key        string // the name, URI or template by which agents know it
}

// An offerKind says how one kind of offer is listed and used.
type offerKind struct {
	list, items string // the method, and its result's member
	key         string // the member that identifies an item
	use         string // the method whose grant covers it
}

var (
	prompts   = offerKind{protocol.ListPrompts, "prompts", "name", protocol.GetPrompt}
	resources = offerKind{protocol.ListResources, "resources", "uri", protocol.ReadResource}
	templates = offerKind{protocol.ListTemplates, "resourceTemplates", "uriTemplate", protocol.ReadResource}
)

// offers asks every server for its offers of one kind. One that fails affects only its own.
func (v *visit) offers(ctx context.Context, kind offerKind) []offer {
	ctx, cancel := context.WithTimeout(ctx, listTimeout)
	defer cancel()
	lists := make([][]offer, len(v.fleet.servers))
	v.fleet.each(func(i int, s *server) {
		if !v.who.MayCall(s.ID + "." + kind.use) {
			return
		}
		definitions, err := v.list(ctx, s, kind)
		if err != nil {
			v.log.Warn("a server's list is left out", "server", s.ID, "method", kind.list, "error", err)
		}
		for _, definition := range definitions {
			if key := rawjson.GetString(definition, kind.key); key != "" {
				lists[i] = append(lists[i], offer{server: s, definition: definition, key: key})
			}
		}
	})
	all := slices.Concat(lists...)
	if kind == prompts {
		renamePrompts(all)
	}
	v.lastOffers.Store(offersKey{kind, principalKey(v.who)}, all)
	return all
}

func (v *visit) list(ctx context.Context, s *server, kind offerKind) ([]json.RawMessage, error) {
	v.fleet.awaitStart(ctx, s)
	conn, release, err := v.connect(s)
	if err != nil {
		return nil, err
	}
	defer release()
	if conn != s.shared && s.err() == nil {
		_ = conn.Wait(ctx) // it may only now be starting; if it fails, it has nothing to list
	}
	return conn.List(ctx, kind.list, kind.items)
}

// An offersKey names one list as one principal last got it.
type offersKey struct {
	kind      offerKind
	principal string
}

// renamePrompts prefixes names as those of tools are. URIs stay, so that links in results keep working.
func renamePrompts(all []offer) {
	items := make([]toolname.Item, len(all))
	for i, o := range all {
		items[i] = toolname.Item{Server: o.server.ID, Prefix: o.server.Prefix, Name: o.key}
	}
	for i, name := range toolname.Aliases(items) {
		all[i].key = name
	}
}

func (v *visit) listOffers(ctx context.Context, kind offerKind) json.RawMessage {
	var definitions [][]byte
	seen := map[string]bool{}
	for _, o := range v.offers(ctx, kind) {
		if !seen[o.key] {
			seen[o.key] = true
			definitions = append(definitions, rawjson.Set(o.definition, kind.key, rawjson.Quote(o.key)))
		}
	}
	return rawjson.Object{}.Raw(kind.items, rawjson.Array(definitions...)).Bytes()
}

// findOffer returns the first offer that matches, from the last list or, if fresh is set, a new one.
func (v *visit) findOffer(ctx context.Context, kind offerKind, fresh bool, matches func(key string) bool) (offer, bool) {
	last, _ := v.lastOffers.Load(offersKey{kind, principalKey(v.who)})
	all, _ := last.([]offer)
	if fresh {
		all = v.offers(ctx, kind)
	}
	if i := slices.IndexFunc(all, func(o offer) bool { return matches(o.key) }); i >= 0 {
		return all[i], true
	}
	return offer{}, false
}

func (v *visit) findPrompt(ctx context.Context, name string) (offer, error) {
	for _, fresh := range []bool{false, true} {
		if o, ok := v.findOffer(ctx, prompts, fresh, func(key string) bool { return key == name }); ok {
			return o, nil
		}
	}
	return offer{}, protocol.Errorf(jsonrpc.CodeInvalidParams, "unknown prompt %q; use a name from prompts/list", safetext.Clip(name, 100))
}

func (v *visit) getPrompt(ctx context.Context, params json.RawMessage) (json.RawMessage, error) {
	o, err := v.findPrompt(ctx, rawjson.GetString(params, "name"))
	if err != nil {
		return nil, err
	}
	args := rawjson.Object{}.Raw("name", rawjson.Get(o.definition, "name")).Raw("arguments", rawjson.Get(params, "arguments"))
	return v.relay(ctx, o.server, protocol.GetPrompt, args.Bytes(), nil)
}

// relay takes a request that is no tool call down the path of one, under the id "server.method".
// With send, the request is one that goes with that method, such as a subscription.
func (v *visit) relay(ctx context.Context, s *server, method string, params json.RawMessage,
	send func(context.Context, *connection) (json.RawMessage, error),
) (json.RawMessage, error) {
	a := &attempt{Call: Call{ToolID: s.ID + "." + method, Args: params}, method: method, send: send, threshold: v.config.Firewall.ThresholdBytes}
	reply := v.attempt(ctx, a)
	if remote := v.remoteError(reply); remote != nil {
		return nil, remote
	}
	if reply.err != nil {
		return nil, errors.New(reply.Text())
	}
	return reply.JSON, nil
}

// complete asks the server behind a prompt or template for completions. One that has none to give is no failure.
func (v *visit) complete(ctx context.Context, params json.RawMessage) (json.RawMessage, error) {
	ref := rawjson.Get(params, "ref")
	if rawjson.GetString(ref, "type") == "ref/prompt" {
		o, err := v.findPrompt(ctx, rawjson.GetString(ref, "name"))
		if err != nil {
			return nil, err
		}
		ref = rawjson.Set(ref, "name", rawjson.Get(o.definition, "name"))
		return v.relay(ctx, o.server, protocol.GetPrompt, ref, completion(params, ref))
	}
	s, err := v.findResource(ctx, rawjson.GetString(ref, "uri"))
	if err != nil {
		return nil, err
	}
	return v.relay(ctx, s, protocol.ReadResource, ref, completion(params, ref))
}

func completion(params, ref json.RawMessage) func(context.Context, *connection) (json.RawMessage, error) {
	return func(ctx context.Context, conn *connection) (json.RawMessage, error) {
		result, err := conn.Call(ctx, protocol.Complete, rawjson.Without(params, "_meta", "ref").Raw("ref", ref).Bytes())
		if _, refused := errors.AsType[*jsonrpc.Error](err); refused {
			return json.RawMessage(`{"completion":{"values":[]}}`), nil
		}
		return result, err
	}
}
