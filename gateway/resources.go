package gateway

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"contextweaver/internal/app/fleet"
	"contextweaver/internal/base/rawjson"
	"contextweaver/internal/base/safetext"
	"contextweaver/internal/mcp/protocol"
)

// findResource returns the server that a URI leads to, and the URI as that server knows it.
func (r *request) findResource(ctx context.Context, uri string) (_ *fleet.Server, own string, _ error) {
	if s, own := r.unqualify(uri); s != nil {
		return s, own, nil
	}
	s := r.knownOwner(uri)
	if s == nil {
		r.offers(ctx, resources)
		r.offers(ctx, templates)
		s = cmp.Or(r.knownOwner(uri), r.likelyOwner(uri))
	}
	if s != nil {
		return s, uri, nil
	}
	unknown := protocol.Errorf(jsonrpc.CodeInvalidParams,
		"no server has the resource %q; use a URI from resources/list", safetext.Clip(uri, 200))
	unknown.Data = rawjson.Object{}.String("uri", uri).Bytes()
	return nil, "", unknown
}

// knownOwner returns the server that has named a URI, listed it, or listed a template for it, or nil.
func (r *request) knownOwner(uri string) *fleet.Server {
	if s := r.namedBy(uri); s != nil {
		return s
	}
	for _, o := range r.lastOffers(resources) {
		if o.own == uri {
			return o.server
		}
	}
	for _, o := range r.lastOffers(templates) {
		if o.fits(uri) {
			return o.server
		}
	}
	return nil
}

// likelyOwner is for a URI that stood in a result's text, or in a link from before a restart. The candidates are
// the servers with resources of its scheme, or else all with resources. Of several, the one called last is best.
func (r *request) likelyOwner(uri string) *fleet.Server {
	scheme, _, _ := strings.Cut(uri, ":")
	var ofScheme, withResources []*fleet.Server
	for _, o := range slices.Concat(r.lastOffers(resources), r.lastOffers(templates)) {
		if strings.HasPrefix(o.own, scheme+":") {
			ofScheme = append(ofScheme, o.server)
		}
	}
	for _, s := range r.fleet.Servers {
		if r.mayRead(s) && (s.Offers(protocol.ReadResource) || len(r.fleet.Servers) == 1) {
			withResources = append(withResources, s)
		}
	}
	lastID, _ := r.lastCalled.Get(r.principalKey())
	last := r.fleet.Server(lastID)
	switch {
	case slices.Contains(ofScheme, last):
		return last
	case len(ofScheme) > 0:
		return ofScheme[0]
	case slices.Contains(withResources, last):
		return last
	case len(withResources) == 1:
		return withResources[0]
	}
	return nil
}

func (r *request) readResource(ctx context.Context, params json.RawMessage) (json.RawMessage, error) {
	uri := rawjson.GetString(params, "uri")
	s, own, err := r.findResource(ctx, uri)
	if err != nil {
		return nil, err
	}
	result, err := r.relay(ctx, s, protocol.ReadResource, rawjson.Object{}.String("uri", own).Bytes(), nil)
	if err != nil || own == uri {
		return result, err
	}
	return mapElements(result, "contents", func(contents []byte) []byte { return withQualifiedURI(s, contents) }), nil
}

// subscribe has updated called for each change to a resource, until stop is called.
// It is granted and recorded as a read of the resource.
func (r *request) subscribe(ctx context.Context, uri string, updated func(json.RawMessage)) (stop func(), err error) {
	s, own, err := r.findResource(ctx, uri)
	if err != nil {
		return nil, err
	}
	notify := updated
	if own != uri {
		notify = func(params json.RawMessage) { updated(withQualifiedURI(s, params)) }
	}
	// The connection must stay open for as long as the subscription, not just for the call.
	conn, release, err := s.Connect(r.connectionKey())
	if err != nil {
		return nil, err
	}
	var unsubscribe func()
	send := func(ctx context.Context, _ *fleet.Connection) (_ json.RawMessage, err error) {
		unsubscribe, err = conn.Subscribe(ctx, own, notify)
		return protocol.Empty, err
	}
	stop = func() {
		defer release()
		if unsubscribe != nil {
			unsubscribe()
		}
	}
	params := rawjson.Object{}.String("uri", own).Bytes()
	if _, err := r.relay(ctx, s, protocol.ReadResource, params, send); err != nil {
		stop()
		return nil, err
	}
	return stop, nil
}
