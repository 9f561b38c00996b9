package gateway

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"contextweaver/catalog"
	"contextweaver/internal/base/fault"
	"contextweaver/internal/base/rawjson"
	"contextweaver/internal/base/safetext"
	"contextweaver/internal/base/toolname"
	"contextweaver/internal/govern/audit"
	"contextweaver/internal/mcp/supervisor"
	"contextweaver/router"
)

const (
	defaultCards = 5
	maxCards     = 50
	maxCursor    = 1_000_000
)

// A Query asks for tools. With neither Text nor Path it lists the servers.
type Query struct {
	// Text says what the tool should do.
	Text string
	// Path is "/" for the servers, or "/name" for the tools of one.
	Path string
	// Limit is the most cards to return; 0 is 5, and the most is 50.
	Limit int
	// Cursor continues an earlier reply.
	Cursor string
}

// Browse returns a ChoiceCard for each tool that fits, one to a line and best first.
func (g *Gateway) Browse(ctx context.Context, query Query) Result {
	return g.identify(ctx).browse(ctx, query)
}

func (v *visit) browse(ctx context.Context, query Query) Result {
	return v.lookup(ctx, "tool_browse", cmp.Or(query.Text, query.Path), func(*audit.Event) (Result, error) {
		v.fleet.awaitLaunch(ctx)
		lines, err := v.cards(ctx, query)
		if note := v.absentServers(); note != "" {
			lines = append(lines, note)
		}
		return textResult(strings.Join(lines, "\n")), err
	})
}

func (v *visit) cards(ctx context.Context, query Query) ([]string, error) {
	start, err := strconv.Atoi(cmp.Or(query.Cursor, "0"))
	if err != nil || start < 0 || start > maxCursor {
		return nil, fault.New(fault.ArgsInvalid, "the cursor is not one that tool_browse gave. Leave it out to start again.")
	}
	dir := v.fleet.directory()
	text, path := strings.TrimSpace(query.Text), strings.Trim(query.Path, "/ ")
	if text == "" && path == "" {
		return page(v.servers(dir), start, maxCards, serverLine, "There are no servers: add some to the config."), nil
	}
	opts := router.Options{Allow: v.allows}
	var tools []*catalog.Tool
	if path != "" {
		server, ok := findServer(v.servers(dir), toolname.Server(path))
		if !ok {
			return nil, fault.New(fault.ToolNotFound, "there is no server %q. Servers: %s.", safetext.Clip(path, 100), serverNames(v.servers(dir)))
		}
		tools, opts.Allow = server.Tools, func(tool *catalog.Tool) bool { return tool.Server == server.Name && v.allows(tool) }
	}
	limit := min(cmp.Or(max(query.Limit, 0), defaultCards), maxCards)
	if text == "" {
		return page(tools, start, limit, dir.card, "No tools here."), nil
	}
	opts.Limit = start + limit
	if tools = v.search(ctx, dir, text, opts); len(tools) == 0 {
		return []string{"No tool fits that. Try other words, or a server's path. Servers: " + serverNames(v.servers(dir)) + "."}, nil
	}
	return page(tools, start, limit, dir.card, "No more tools fit that."), nil
}

// page renders some items from start on, and says how to get those that follow.
func page[T any](items []T, start, limit int, render func(T) string, none string) []string {
	if start >= len(items) {
		return []string{none}
	}
	end := min(start+limit, len(items))
	lines := make([]string, 0, end-start+2)
	for _, item := range items[start:end] {
		lines = append(lines, render(item))
	}
	if end < len(items) {
		lines = append(lines, fmt.Sprintf(`%d more: repeat with "cursor": "%d", or a higher top_k.`, len(items)-end, end))
	}
	return lines
}

func findServer(all []catalog.Server, id string) (catalog.Server, bool) {
	for _, server := range all {
		if server.Name == id {
			return server, true
		}
	}
	return catalog.Server{}, false
}

func serverLine(server catalog.Server) string {
	return strings.TrimSpace(fmt.Sprintf("/%s (%d tools) %s", server.Name, len(server.Tools), safetext.Clip(server.Description, 120)))
}

// serverNames lists the servers, as many as fit in a tool's description.
func serverNames(all []catalog.Server) string {
	const mostBytes = 700
	var names []string
	size := 0
	for i, server := range all {
		if size += len(server.Name) + len(", "); size > mostBytes {
			names = append(names, fmt.Sprintf("and %d more", len(all)-i))
			break
		}
		names = append(names, server.Name)
	}
	return cmp.Or(strings.Join(names, ", "), "none")
}

// absentServers names the servers that are starting or down, with the reason, on one line.
func (v *visit) absentServers() string {
	var notes []string
	for _, s := range v.fleet.servers {
		err := s.err()
		if err == nil || !v.knowsOf(s.ID) || errors.Is(err, supervisor.ErrStarting) && len(s.listing().Tools) > 0 {
			continue
		}
		notes = append(notes, s.ID+": "+safetext.Clip(v.secrets.Hide(err.Error()), max(60, 300/(len(notes)+1))))
	}
	if notes == nil {
		return ""
	}
	return safetext.Clip("Not available now: "+strings.Join(notes, "; "), 1500)
}

// Hydrate returns a tool's whole description, input schema and annotations, as JSON.
func (g *Gateway) Hydrate(ctx context.Context, toolID string) Result {
	return g.identify(ctx).hydrate(ctx, toolID)
}

func (v *visit) hydrate(ctx context.Context, toolID string) Result {
	return v.lookup(ctx, "tool_hydrate", toolID, func(*audit.Event) (Result, error) {
		tool, _, err := v.findTool(ctx, toolID, "")
		if err != nil {
			return Result{}, err
		}
		return textResult(string(rawjson.Object{}.String("tool_id", tool.ID).String("description", tool.Description).
			Raw("inputSchema", tool.InputSchema).Raw("annotations", tool.Annotations).Bytes())), nil
	})
}
