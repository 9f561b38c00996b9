package gateway

import (
	"context"
	"encoding/json"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/yosida95/uritemplate/v3"

	"contextweaver/internal/base/rawjson"
	"contextweaver/internal/base/safetext"
	"contextweaver/internal/mcp/protocol"
)

// findResource returns the server that lists a URI, or has a template for it,
// or else has resources of its scheme, or is the only server: tools link to
// resources that no list names.
func (v *visit) findResource(ctx context.Context, uri string) (*server, error) {
	for _, fresh := range []bool{false, true} {
		if o, ok := v.findOffer(ctx, resources, fresh, func(key string) bool { return key == uri }); ok {
			return o.server, nil
		}
		if o, ok := v.findOffer(ctx, templates, fresh, func(key string) bool { return key == uri || fitsTemplate(key, uri) }); ok {
			return o.server, nil
		}
	}
	scheme, _, _ := strings.Cut(uri, ":")
	for _, kind := range []offerKind{resources, templates} {
		if o, ok := v.findOffer(ctx, kind, false, func(key string) bool { return strings.HasPrefix(key, scheme+":") }); ok {
			return o.server, nil
		}
	}
	if servers := v.fleet.servers; len(servers) == 1 && servers[0].pool != nil && v.who.MayCall(servers[0].ID+"."+protocol.ReadResource) {
		return servers[0], nil
	}
	unknown := protocol.Errorf(jsonrpc.CodeInvalidParams, "no server has the resource %q; use a URI from resources/list", safetext.Clip(uri, 200))
	unknown.Data = rawjson.Object{}.String("uri", uri).Bytes()
	return nil, unknown
}

func fitsTemplate(template, uri string) bool {
	const longest = 2048
	fixed, _, _ := strings.Cut(template, "{")
	if len(template) > longest || !strings.HasPrefix(uri, fixed) {
		return false
	}
	parsed, err := uritemplate.New(template)
	return err == nil && parsed.Regexp().MatchString(uri)
}

func (v *visit) readResource(ctx context.Context, params json.RawMessage) (json.RawMessage, error) {
	uri := rawjson.GetString(params, "uri")
	s, err := v.findResource(ctx, uri)
	if err != nil {
		return nil, err
	}
	return v.relay(ctx, s, protocol.ReadResource, rawjson.Object{}.String("uri", uri).Bytes(), nil)
}

// subscribe adds an agent to those who watch a resource. Its server hears of the first and the last.
func (v *visit) subscribe(ctx context.Context, uri string, updated func(json.RawMessage)) (stop func(), err error) {
	s, err := v.findResource(ctx, uri)
	if err != nil {
		return nil, err
	}
	params := rawjson.Object{}.String("uri", uri).Bytes()
	conn, release, err := v.connect(s)
	if err != nil {
		return nil, err
	}
	w := &watcher{uri: uri, updated: updated}
	_, err = v.relay(ctx, s, protocol.ReadResource, params, func(ctx context.Context, _ *connection) (json.RawMessage, error) {
		conn.watchers.changing.Lock()
		defer conn.watchers.changing.Unlock()
		if !conn.watchers.watched(uri) {
			if _, err := conn.Call(ctx, protocol.Subscribe, params); err != nil {
				return nil, err
			}
		}
		conn.watchers.all.Store(w, true)
		return protocol.Empty, nil
	})
	if err != nil {
		release()
		return nil, err
	}
	return func() {
		defer release()
		conn.watchers.changing.Lock()
		defer conn.watchers.changing.Unlock()
		if conn.watchers.all.Delete(w); !conn.watchers.watched(uri) {
			ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
			defer cancel()
			_, _ = conn.Call(ctx, protocol.Unsubscribe, params) // updates that still come find no watcher
		}
	}, nil
}

// watchers are the agents that subscribe to one server's resources.
type watchers struct {
	changing sync.Mutex // keeps a subscription from crossing its own end
	all      sync.Map   // of *watcher; read without the lock, since updates come on the server's reader
}

type watcher struct {
	uri     string
	updated func(params json.RawMessage)
}

func (ws *watchers) watched(uri string) bool {
	for w := range ws.all.Range {
		if w.(*watcher).uri == uri {
			return true
		}
	}
	return false
}

// update passes on a notice about a watched resource, or about one beneath it.
func (ws *watchers) update(params json.RawMessage) {
	uri := rawjson.GetString(params, "uri")
	for key := range ws.all.Range {
		if w := key.(*watcher); uri == w.uri || strings.HasPrefix(uri, strings.TrimSuffix(w.uri, "/")+"/") {
			w.updated(params)
		}
	}
}
