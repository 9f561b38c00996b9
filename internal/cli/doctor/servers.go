package doctor

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"contextweaver/catalog"
	"contextweaver/internal/app/config"
	"contextweaver/internal/cli/snapshot"
	"contextweaver/internal/mcp/supervisor"
)

// checkServers returns a finding for each server, in the config's order, and the ids of those that are not up.
func (c *checker) checkServers(ctx context.Context) (findings []Finding, down []string) {
	findings = make([]Finding, len(c.config.Servers))
	for listed, err := range c.gateway.Servers(ctx) {
		i := slices.IndexFunc(c.config.Servers, func(s config.Server) bool { return s.ID == listed.Name })
		if i < 0 { // the file changed between our reading and the gateway's
			continue
		}
		if err == nil {
			findings[i] = c.checkOfferedTools(listed)
			findings[i].Detail += confinement(c.config.Servers[i])
		} else {
			findings[i] = Finding{Check: "server", Name: listed.Name, Detail: err.Error(), Fix: remedy(c.config.Servers[i], err)}
			down = append(down, listed.Name)
		}
		c.Progress(c.printable(findings[i]))
	}
	return findings, down
}

func (c *checker) checkOfferedTools(listed catalog.Server) Finding {
	offered := len(snapshot.Within(c.gateway.Catalog(), listed.Tools))
	f := Finding{Check: "server", Name: listed.Name, Detail: fmt.Sprintf("offers %d of its %d tools", offered, len(listed.Tools))}
	f.OK = offered > 0 || len(listed.Tools) == 0
	if !f.OK {
		f.Fix = "widen include_tools or narrow exclude_tools; both match the server's own tool names"
	}
	return f
}

// confinement returns what to add to the finding of a server that is up.
func confinement(s config.Server) string {
	switch {
	case s.Sandbox != nil:
		return "; " + s.Sandbox.String()
	case s.ForeignSandbox:
		return "; not confined, since its sandbox has none of read, write and network"
	}
	return ""
}

func remedy(s config.Server, cause error) string {
	switch {
	case s.Problem != nil:
		return "mend that, or give the server `disabled: true`"
	case errors.Is(cause, supervisor.ErrStarting):
		return "allow more time if it installs itself on first use; else check that it speaks MCP"
	case s.URL != "":
		return "check its url and headers, and that it is up; if it uses OAuth, run `contextweaver login " + s.ID + "`"
	case s.Sandbox != nil:
		return "if it starts without its sandbox, list what it needs in sandbox.read or sandbox.write, or allow sandbox.network"
	default:
		return "check that its command is installed and runs in a shell with the same args, env and cwd"
	}
}
