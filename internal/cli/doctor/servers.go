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
func (e *exam) checkServers(ctx context.Context) (findings []Finding, down []string) {
	findings = make([]Finding, len(e.config.Servers))
	for listed, err := range e.gateway.Servers(ctx) {
		i := slices.IndexFunc(e.config.Servers, func(s config.Server) bool { return s.ID == listed.Name })
		if i < 0 { // the file changed between our reading and the gateway's
			continue
		}
		if err == nil {
			findings[i] = e.checkOffer(listed)
		} else {
			findings[i] = Finding{Check: "server", Name: listed.Name, Detail: err.Error(), Fix: remedy(e.config.Servers[i], err)}
			down = append(down, listed.Name)
		}
		e.Progress(e.shown(findings[i]))
	}
	return findings, down
}

func (e *exam) checkOffer(listed catalog.Server) Finding {
	offered := len(snapshot.Within(e.gateway.Catalog(), listed.Tools))
	f := Finding{Check: "server", Name: listed.Name, Detail: fmt.Sprintf("offers %d of its %d tools", offered, len(listed.Tools))}
	if f.OK = offered > 0 || len(listed.Tools) == 0; !f.OK {
		f.Fix = "widen include_tools or narrow exclude_tools; both match the server's own tool names"
	}
	return f
}

func remedy(s config.Server, cause error) string {
	switch {
	case s.Problem != nil:
		return "mend that, or give the server `disabled: true`"
	case errors.Is(cause, supervisor.ErrStarting):
		return "allow more time if it installs itself on first use; else check that it speaks MCP"
	case s.URL != "":
		return "check its url and headers, and that it is up; if it uses OAuth, run `contextweaver login " + s.ID + "`"
	default:
		return "check that its command is installed and runs in a shell with the same args, env and cwd"
	}
}
