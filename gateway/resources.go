package gateway

import (
	"context"
	"encoding/json"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/yosida95/uritemplate/v3"

	"contextweaver/internal/app/fleet"
	"contextweaver/internal/base/rawjson"
	"contextweaver/internal/base/safetext"
	"contextweaver/internal/mcp/protocol"
)

// findResource returns the server that lists a URI, or has a template for it.
// Tools also link to resources that no list names, so failing that it takes a
// server with resources of the same scheme, or the only server.
func (r *request) findResource(ctx context.Context, uri string) (*fleet.Server, error) {
	isURI := func(key string) bool { return key == uri }
	coversURI := func(template string) bool { return template == uri || fitsTemplate(template, uri) }
	for _, fresh := range []bool{false, true} {
		if o, ok := r.findOffer(ctx, resources, fresh, isURI); ok {
			return o.server, nil
		}
		if o, ok := r.findOffer(ctx, templates, fresh, coversURI); ok {
			return o.server, nil
		}
	}
	scheme, _, _ := strings.Cut(uri, ":")
	sameScheme := func(key string) bool { return strings.HasPrefix(key, scheme+":") }
	for _, kind := range []offerKind{resources, templates} {
		if o, ok := r.findOffer(ctx, kind, false, sameScheme); ok {
			return o.server, nil
		}
	}
	if len(r.fleet.Servers) == 1 {
		only := r.fleet.Servers[0]
		if only.CanStart() && r.who.MayCall(only.ID+"."+protocol.ReadResource) {
			return only, nil
		}
	}
	unknown := protocol.Errorf(jsonrpc.CodeInvalidParams,
		"no server has the resource %q; use a URI from resources/list", safetext.Clip(uri, 200))
	unknown.Data = rawjson.Object{}.String("uri", uri).Bytes()
	return nil, unknown
}

func fitsTemplate(template, uri string) bool {
	const maxTemplateBytes = 2048
	fixed, _, _ := strings.Cut(template, "{")
	if len(template) > maxTemplateBytes || !strings.HasPrefix(uri, fixed) {
		return false
	}
	parsed, err := uritemplate.New(template)
	return err == nil && parsed.Regexp().MatchString(uri)
}

func (r *request) readResource(ctx context.Context, params json.RawMessage) (json.RawMessage, error) {
	uri := rawjson.GetString(params, "uri")
	s, err := r.findResource(ctx, uri)
	if err != nil {
		return nil, err
	}
	return r.relay(ctx, s, protocol.ReadResource, rawjson.Object{}.String("uri", uri).Bytes(), nil)
}

// subscribe has updated called for each change to a resource, until stop is called.
// It is granted and recorded as a read of the resource.
func (r *request) subscribe(ctx context.Context, uri string, updated func(json.RawMessage)) (stop func(), err error) {
	s, err := r.findResource(ctx, uri)
	if err != nil {
		return nil, err
	}
	// The connection must stay open for as long as the subscription, not just for the call.
	conn, release, err := s.Connect(r.connectionKey())
	if err != nil {
		return nil, err
	}
	var unsubscribe func()
	send := func(ctx context.Context, _ *fleet.Connection) (_ json.RawMessage, err error) {
		unsubscribe, err = conn.Subscribe(ctx, uri, updated)
		return protocol.Empty, err
	}
	stop = func() {
		defer release()
		if unsubscribe != nil {
			unsubscribe()
		}
	}
	params := rawjson.Object{}.String("uri", uri).Bytes()
	if _, err := r.relay(ctx, s, protocol.ReadResource, params, send); err != nil {
		stop()
		return nil, err
	}
	return stop, nil
}
