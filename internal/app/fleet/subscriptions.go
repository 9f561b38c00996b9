package fleet

import (
	"context"
	"encoding/json"
	"strings"
	"sync"
	"time"

	"contextweaver/internal/base/rawjson"
	"contextweaver/internal/mcp/protocol"
)

// unsubscribeTimeout bounds the wait for a server to end a subscription.
const unsubscribeTimeout = 5 * time.Second

// subscriptions are those of all agents to the resources on one connection.
type subscriptions struct {
	// mu makes subscribe and unsubscribe requests reach the server in order.
	mu sync.Mutex
	// all is a set of *subscription. Updates read it without mu: they arrive on
	// the goroutine that must also deliver the reply that mu's holder waits for.
	all sync.Map
}

type subscription struct {
	uri     string
	updated func(params json.RawMessage)
}

// Subscribe has updated called for each change to a resource, or to one beneath it.
// The server is told only of the first subscriber to a URI, and when the last one leaves.
func (c *Connection) Subscribe(
	ctx context.Context, uri string, updated func(params json.RawMessage),
) (unsubscribe func(), err error) {
	subs := &c.subscriptions
	params := rawjson.Object{}.String("uri", uri).Bytes()

	subs.mu.Lock()
	defer subs.mu.Unlock()
	if !subs.has(uri) {
		if _, err := c.Call(ctx, protocol.Subscribe, params); err != nil {
			return nil, err
		}
	}
	sub := &subscription{uri: uri, updated: updated}
	subs.all.Store(sub, true)

	return func() {
		subs.mu.Lock()
		defer subs.mu.Unlock()
		subs.all.Delete(sub)
		if subs.has(uri) {
			return
		}
		ctx, cancel := context.WithTimeout(context.Background(), unsubscribeTimeout)
		defer cancel()
		_, _ = c.Call(ctx, protocol.Unsubscribe, params) // updates that still come find no subscriber
	}, nil
}

func (s *subscriptions) has(uri string) bool {
	for key := range s.all.Range {
		if key.(*subscription).uri == uri {
			return true
		}
	}
	return false
}

// notify passes on a server's notice that a resource was updated.
func (s *subscriptions) notify(params json.RawMessage) {
	uri := rawjson.GetString(params, "uri")
	for key := range s.all.Range {
		sub := key.(*subscription)
		beneath := strings.HasPrefix(uri, strings.TrimSuffix(sub.uri, "/")+"/")
		if uri == sub.uri || beneath {
			sub.updated(params)
		}
	}
}
