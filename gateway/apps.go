package gateway

import (
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"contextweaver/catalog"
	"contextweaver/internal/app/fleet"
	"contextweaver/internal/app/postcall"
	"contextweaver/internal/mcp/protocol"
)

// directTools returns the tools that the caller's client gets listed.
func (r *request) directTools() *fleet.DirectTools {
	if r.agent.ShowsApps() {
		return r.fleet.Directory().DirectWithApps()
	}
	return r.fleet.Directory().Direct()
}

// withOwnPage returns a tool that names its page by a URI which leads to its own server.
func (r *request) withOwnPage(tool *catalog.Tool) *catalog.Tool {
	apps := r.fleet.Directory().Apps
	page := apps.Page(tool.ID)
	if len(apps.ServersOf(page)) > 1 || r.isQualified(page) {
		return fleet.WithPage(tool, qualify(tool.Server, page))
	}
	return tool
}

// findForApp returns the tool that an app means by a name which is not listed, or nil.
// The request does not say which app made it, so a name that two servers' apps use is refused.
func (r *request) findForApp(name string) (*catalog.Tool, error) {
	if !r.agent.ShowsApps() {
		return nil, nil
	}
	var found *catalog.Tool
	for _, tool := range r.fleet.Directory().Apps.Callable(name) {
		if !r.allows(tool) {
			continue
		}
		if found != nil {
			return nil, protocol.Errorf(jsonrpc.CodeInvalidParams,
				"an app may mean %s or %s; leave one out with exclude_tools, or connect its server directly",
				found.ID, tool.ID)
		}
		found = tool
	}
	return found, nil
}

// audienceOf returns who reads the result of a listed tool.
func (r *request) audienceOf(tool *catalog.Tool) postcall.Audience {
	apps := r.fleet.Directory().Apps
	switch {
	case apps.AppOnly(tool.ID) != nil:
		return postcall.App
	case apps.Page(tool.ID) != "" && r.agent.ShowsApps():
		return postcall.ModelAndApp
	}
	return postcall.Model
}
