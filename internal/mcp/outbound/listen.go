package outbound

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"contextweaver/internal/base/rawjson"
	"contextweaver/internal/base/wait"
	"contextweaver/internal/mcp/protocol"
)

// A watch is the state of the subscriptions/listen request on which a modern server
// reports changes. The request is restarted whenever the set of resources changes.
type watch struct {
	mu      sync.Mutex
	uris    map[string]bool
	restart context.CancelFunc
}

// Watch subscribes to a resource's updates, or ends that subscription.
func (c *Conn) Watch(ctx context.Context, uri string, on bool) error {
	if !c.Modern() {
		method := protocol.Unsubscribe
		if on {
			method = protocol.Subscribe
		}
		_, err := c.callOnce(ctx, c.opts.Standing, method, rawjson.Object{}.String("uri", uri).Bytes())
		return err
	}
	c.watch.mu.Lock()
	defer c.watch.mu.Unlock()
	if on {
		c.watch.uris[uri] = true
	} else {
		delete(c.watch.uris, uri)
	}
	c.watch.restart()
	return nil
}

func (c *Conn) startListening() {
	if c.Modern() {
		c.watch.uris, c.watch.restart = map[string]bool{}, func() {}
		c.spawn(c.listen)
	}
}

func (c *Conn) listen() {
	// The shortest delay lets the server finish with the old request, whose end could undo the new one.
	const minDelay, maxDelay = 50 * time.Millisecond, time.Minute
	for delay := minDelay; c.Err() == nil; delay = min(2*delay, maxDelay) {
		ctx, restart := context.WithCancel(c.life)
		started := time.Now()
		if wanted := c.wanted(restart); wanted == nil {
			<-ctx.Done()
		} else if _, err := c.request(ctx, protocol.Listen, wanted); err != nil && !errors.Is(err, context.Canceled) {
			c.opts.Logger.Debug("the stream of changes ended", "error", err)
			if errors.Is(err, ErrLost) {
				c.opts.Standing.Notify(protocol.ToolsChanged, nil) // another server may have taken its place
			}
		}
		if ctx.Err() != nil || time.Since(started) > maxDelay {
			delay = minDelay
			c.opts.Standing.Notify(protocol.ToolsChanged, nil) // one may come while nothing listens
		}
		restart()
		wait.For(c.life, delay)
	}
}

// wanted returns the parameters of the next subscriptions/listen, or nil if there is nothing to listen for.
func (c *Conn) wanted(restart context.CancelFunc) json.RawMessage {
	c.watch.mu.Lock()
	defer c.watch.mu.Unlock()
	c.watch.restart = restart
	offered := c.Server.Capabilities
	wanted := mcp.NotificationSubscriptions{
		ToolsListChanged:      offered.Tools != nil && offered.Tools.ListChanged,
		PromptsListChanged:    offered.Prompts != nil && offered.Prompts.ListChanged,
		ResourcesListChanged:  offered.Resources != nil && offered.Resources.ListChanged,
		ResourceSubscriptions: slices.Sorted(maps.Keys(c.watch.uris)),
	}
	notifications, err := json.Marshal(wanted)
	if err != nil || string(notifications) == "{}" {
		return nil
	}
	return rawjson.Object{}.Raw("notifications", notifications).Bytes()
}
