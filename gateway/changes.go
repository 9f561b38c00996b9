package gateway

import (
	"context"
	"sync/atomic"
	"time"

	"contextweaver/catalog"
	"contextweaver/internal/base/identity"
	"contextweaver/internal/base/wait"
	"contextweaver/internal/mcp/protocol"
)

// changes counts how often a server, or the config, has changed.
type changes struct {
	count atomic.Int64
	news  chan struct{} // of capacity one
}

func (c *changes) note() {
	c.count.Add(1)
	wait.Wake(c.news)
}

// followChanges tells agents, the embedding provider and the store of what the servers offer, as that changes.
func (g *Gateway) followChanges(ctx context.Context) {
	listed := g.current.Load().fleet.directory().direct()
	var up map[*pool]catalog.Server
	for wait.Until(ctx, g.changes.news) {
		f := g.current.Load().fleet
		dir := f.directory()
		if provider := g.meanings.For(ctx, identity.DefaultTenant); provider != nil {
			provider.Tools.Prepare(dir.Catalog)
		}
		if now := dir.direct(); !now.equal(listed) {
			listed = now
			g.front.Broadcast(protocol.ToolsChanged)
		}
		up = g.followServers(ctx, f, up)
	}
}

// followServers acts on each server that has come up or changed its tools since before, and returns what those that are up offer.
func (g *Gateway) followServers(ctx context.Context, f *fleet, before map[*pool]catalog.Server) map[*pool]catalog.Server {
	up := map[*pool]catalog.Server{}
	for _, s := range f.servers {
		if s.err() != nil {
			continue
		}
		earlier, wasUp := before[s.pool]
		if !wasUp && time.Since(f.launched) > launchWait { // its prompts and resources were missing from lists
			g.front.Broadcast(protocol.PromptsChanged)
			g.front.Broadcast(protocol.ResourcesChanged)
		}
		if up[s.pool] = s.listing(); !wasUp || !sameListing(earlier, up[s.pool]) {
			g.rememberTools(ctx, s)
		}
	}
	return up
}

// announceRoots tells the servers that are up to ask for the agent's roots again.
func (f *fleet) announceRoots() {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	f.each(func(_ int, s *server) {
		if s.err() == nil {
			_, _ = s.shared.Call(ctx, protocol.RootsChanged, nil) // one that misses this asks when it restarts
		}
	})
}
