package snapshot

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"contextweaver/catalog"
	"contextweaver/gateway"
)

// Live returns what a gateway offers of each running server. It fails if a
// server is down, since its tools would seem to have been removed.
func Live(ctx context.Context, g *gateway.Gateway) ([]catalog.Server, error) {
	var servers []catalog.Server
	down := map[string]error{}
	for server, err := range g.Servers(ctx) {
		servers = append(servers, server)
		if err != nil {
			down[server.Name] = fmt.Errorf("server %s is not available: %w", server.Name, err)
		}
	}
	var failures []error
	for _, name := range slices.Sorted(maps.Keys(down)) {
		failures = append(failures, down[name])
	}
	if failures != nil {
		return nil, errors.Join(failures...)
	}
	offered := g.Catalog()
	for i, server := range servers {
		servers[i].Tools = Within(offered, server.Tools)
	}
	return servers, nil
}

// Within returns those of tools whose ids a catalog has.
func Within(c *catalog.Catalog, tools []*catalog.Tool) []*catalog.Tool {
	return slices.DeleteFunc(slices.Clone(tools), func(tool *catalog.Tool) bool {
		_, ok := c.Tool(tool.ID)
		return !ok
	})
}
