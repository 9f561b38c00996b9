package gateway

import (
	"cmp"
	"context"
	"slices"

	"contextweaver/catalog"
	"contextweaver/internal/app/builtin"
	"contextweaver/internal/app/fleet"
	"contextweaver/internal/base/identity"
	"contextweaver/internal/mcp/process"
	"contextweaver/internal/mcp/protocol"
	"contextweaver/internal/store"
)

// A request is one caller's use of the gateway. It keeps the setup that was in
// force when it arrived, so a reload never changes the rules halfway through.
type request struct {
	*Gateway
	*setup
	who *identity.Principal
	// agent is the client that made the request, or nil if it did not come over MCP.
	agent *protocol.Caller
	// forApp lets the request call the tools that are hidden from the model.
	forApp bool
}

// newRequest begins a request by the principal in ctx, or else by the local owner.
func (g *Gateway) newRequest(ctx context.Context) *request {
	current := g.current.Load()
	return &request{
		Gateway: g,
		setup:   current,
		who:     cmp.Or(identity.From(ctx), current.owner),
		agent:   protocol.CallerFrom(ctx),
	}
}

// retainRequest is newRequest for a request that may use a server.
// No reload ends the servers of its setup before release is called.
func (g *Gateway) retainRequest(ctx context.Context) *request {
	for {
		r := g.newRequest(ctx)
		r.fleet.Retain()
		if r.setup == g.current.Load() {
			return r
		}
		r.release() // a reload came in between, and may not have waited
	}
}

func (r *request) release() { r.fleet.Release() }

// principalKey tells the caller from all others, in any tenant.
func (r *request) principalKey() string { return store.Key(r.who.Tenant, r.who.Name) }

// connectionKey picks the caller's connection to a per_principal server. The local owner uses the shared one.
func (r *request) connectionKey() string {
	if r.isOwner() {
		return ""
	}
	return r.principalKey()
}

func (r *request) isOwner() bool { return r.who == r.owner }

// reason returns a server's failure as the caller may read it. Only the local
// owner sees the server's standard error, which may quote the calls of others.
func (r *request) reason(err error) string {
	if r.isOwner() {
		return r.secrets.Hide(err.Error())
	}
	return r.secrets.Hide(process.WithoutOutput(err))
}

// allows reports whether the caller may see and call a tool.
func (r *request) allows(tool *catalog.Tool) bool {
	if tool.Server == builtin.Server {
		permission := r.builtins.Permission(tool.Name)
		if permission != "" && !r.who.Has(permission) {
			return false
		}
	}
	return r.who.MayCall(tool.ID)
}

// visibleServers returns the servers that the caller may see, each with the tools that it may call.
func (r *request) visibleServers(dir *fleet.Directory) []catalog.Server {
	forbidden := func(tool *catalog.Tool) bool { return !r.allows(tool) }
	var servers []catalog.Server
	for _, server := range dir.Servers() {
		if r.who.Tools != nil || server.Name == builtin.Server {
			server.Tools = slices.DeleteFunc(slices.Clone(server.Tools), forbidden)
		}
		if len(server.Tools) > 0 || r.who.MaySeeServer(server.Name) {
			servers = append(servers, server)
		}
	}
	return servers
}
