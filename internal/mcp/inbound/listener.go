package inbound

import (
	"context"
	"encoding/json"
	"slices"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"contextweaver/internal/base/rawjson"
	"contextweaver/internal/mcp/protocol"
)

const (
	maxSubscriptions = 1000
	// maxNotices is how many notifications may wait for a listener that is not reading.
	maxNotices = 256
)

// A listener delivers change notifications to a legacy session, or
// to one subscriptions/listen request. It has a queue of its own, so that a
// slow agent holds up neither a server nor other agents.
type listener struct {
	server  *Server
	id      json.RawMessage // of the request, which each notification names; nil for a session
	changes []string        // the list_changed methods that it wants
	notices chan protocol.Message

	mu    sync.Mutex
	stops map[string]func() // by the URI of each subscription; nil once the listener has ended
}

func (s *Server) newListener(id json.RawMessage, changes []string) *listener {
	l := &listener{
		server:  s,
		id:      id,
		changes: changes,
		notices: make(chan protocol.Message, maxNotices),
		stops:   map[string]func(){},
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.listeners[l] = true
	return l
}

// run sends the listener's notifications to out until ctx ends.
func (l *listener) run(ctx context.Context, out stream) {
	for {
		select {
		case notice := <-l.notices:
			_ = out.send(notice.Append(nil)) // over HTTP, a session may have no stream open
		case <-ctx.Done():
			return
		}
	}
}

func (l *listener) end() {
	l.server.mu.Lock()
	delete(l.server.listeners, l)
	l.server.mu.Unlock()
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, stop := range l.stops {
		stop()
	}
	l.stops = nil
}

func (l *listener) notify(method string, params json.RawMessage) {
	select {
	case l.notices <- l.notice(method, params):
	default: // the queue is full, and the agent is not reading
	}
}

func (l *listener) notice(method string, params json.RawMessage) protocol.Message {
	object := rawjson.Without(params, "_meta")
	if meta := protocol.EndToEnd(rawjson.Get(params, "_meta")).Raw(mcp.MetaKeySubscriptionID, l.id); meta != nil {
		object = object.Raw("_meta", meta.Bytes())
	}
	return protocol.Message{Method: method, Params: object.Bytes()}
}

func (l *listener) subscribe(ctx context.Context, uri string) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.stops == nil || l.stops[uri] != nil {
		return nil
	}
	if len(l.stops) >= maxSubscriptions {
		return protocol.Errorf(jsonrpc.CodeInvalidRequest, "there are %d subscriptions already; end some first", maxSubscriptions)
	}
	stop, err := l.server.opts.Subscribe(ctx, uri, func(params json.RawMessage) { l.notify(protocol.ResourceUpdated, params) })
	if err == nil {
		l.stops[uri] = stop
	}
	return err
}

func (l *listener) unsubscribe(uri string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if stop := l.stops[uri]; stop != nil {
		stop()
		delete(l.stops, uri)
	}
}

// listen serves subscriptions/listen, which lasts until the agent or the server ends it.
func (s *Server) listen(ctx context.Context, m protocol.Message, out stream) (json.RawMessage, error) {
	var wanted mcp.NotificationSubscriptions
	err := json.Unmarshal(rawjson.Get(m.Params, "notifications"), &wanted)
	if err != nil || len(wanted.ResourceSubscriptions) > maxSubscriptions {
		return nil, protocol.Errorf(jsonrpc.CodeInvalidParams, "notifications must be an object, with at most %d resources", maxSubscriptions)
	}
	var changes []string
	for method, on := range map[string]bool{
		protocol.ToolsChanged:     wanted.ToolsListChanged,
		protocol.PromptsChanged:   wanted.PromptsListChanged,
		protocol.ResourcesChanged: wanted.ResourcesListChanged,
	} {
		if on {
			changes = append(changes, method)
		}
	}
	l := s.newListener(m.ID, changes)
	defer l.end()
	// The acknowledgement names only the subscriptions that could be made.
	wanted.ResourceSubscriptions = slices.DeleteFunc(wanted.ResourceSubscriptions, func(uri string) bool {
		return l.subscribe(ctx, uri) != nil
	})
	agreed, err := json.Marshal(wanted)
	if err == nil {
		err = out.send(l.notice(protocol.Listening, rawjson.Object{}.Raw("notifications", agreed).Bytes()).Append(nil))
	}
	if err != nil {
		return nil, err
	}
	l.run(ctx, out)
	return l.notice("", nil).Params, nil
}
