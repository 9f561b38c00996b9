package gateway

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"contextweaver/catalog"
	"contextweaver/internal/app/config"
	"contextweaver/internal/app/postcall"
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
	return resultOf(g.newRequest(ctx).browse(ctx, query))
}

func (r *request) browse(ctx context.Context, query Query) postcall.Reply {
	return r.lookup(ctx, browseTool, cmp.Or(query.Text, query.Path), func(ctx context.Context, _ *audit.Event) (postcall.Reply, error) {
		lines, err := r.browseLines(ctx, query)
		return postcall.TextReply(strings.Join(lines, "\n")), err
	})
}

// browseLines returns the lines of a reply to tool_browse: cards, and what is missing from them.
func (r *request) browseLines(ctx context.Context, query Query) ([]string, error) {
	r.fleet.AwaitLaunch(ctx)
	r.fleet.Recheck()
	lines, err := r.cards(ctx, query)
	lines = append(lines, r.heldNotes()...)
	if note := r.unavailableServers(); note != "" {
		lines = append(lines, note)
	}
	return lines, err
}

func (r *request) cards(ctx context.Context, query Query) ([]string, error) {
	start, err := strconv.Atoi(cmp.Or(query.Cursor, "0"))
	if err != nil || start < 0 || start > maxCursor {
		return nil, fault.New(fault.ArgsInvalid,
			"the cursor is not one that tool_browse gave. Leave it out to start again.")
	}
	dir := r.fleet.Directory()
	text, path := strings.TrimSpace(query.Text), strings.Trim(query.Path, "/ ")
	if text == "" && path == "" {
		const none = "There are no servers: add some to the config."
		return page(r.visibleServers(dir), start, maxCards, serverLine, none), nil
	}
	opts := router.Options{Allow: r.allows}
	var tools []*catalog.Tool
	if path != "" {
		server, ok := findServer(r.visibleServers(dir), toolname.Server(path))
		if !ok {
			return nil, fault.New(fault.ToolNotFound, "there is no server %q. Servers: %s.",
				safetext.Clip(path, 100), serverNames(r.visibleServers(dir)))
		}
		tools = server.Tools
		opts.Allow = func(tool *catalog.Tool) bool { return tool.Server == server.Name && r.allows(tool) }
	}
	limit := defaultCards
	if query.Limit > 0 {
		limit = min(query.Limit, maxCards)
	}
	if text == "" {
		lines := page(tools, start, limit, dir.Card, "No tools here.")
		if start == 0 {
			lines = append(lines, r.instructionsAtPath(toolname.Server(path))...)
		}
		return lines, nil
	}
	opts.Limit = start + limit
	return r.matchLines(dir, r.search(ctx, dir, text, opts), start, opts), nil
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
		more := fmt.Sprintf(`%d more: repeat with "cursor": "%d", or a higher top_k.`, len(items)-end, end)
		lines = append(lines, more)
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
	description := safetext.Clip(server.Description, 120)
	return strings.TrimSpace(fmt.Sprintf("/%s (%d tools) %s", server.Name, len(server.Tools), description))
}

// serverNames lists the servers, as many as fit in a tool's description.
func serverNames(all []catalog.Server) string {
	const maxBytes = 600
	var names []string
	size := 0
	for i, server := range all {
		size += len(server.Name) + len(", ")
		if size > maxBytes {
			names = append(names, fmt.Sprintf("and %d more", len(all)-i))
			break
		}
		names = append(names, server.Name)
	}
	return cmp.Or(strings.Join(names, ", "), "none")
}

// unavailableServers names the servers that are starting or down, with the reason, on one line.
func (r *request) unavailableServers() string {
	var notes []string
	for _, s := range r.fleet.Servers {
		err := s.Err()
		if err == nil || !r.who.MaySeeServer(s.ID) {
			continue
		}
		// Its tools are known from an earlier run, and a call to one will wait for it.
		if errors.Is(err, supervisor.ErrStarting) && len(s.Listing().Tools) > 0 {
			continue
		}
		room := max(60, 300/(len(notes)+1)) // each reason gets less than the one before
		notes = append(notes, s.ID+": "+safetext.Clip(r.reason(err), room))
	}
	if notes == nil {
		return ""
	}
	return safetext.Clip("Not available now: "+strings.Join(notes, "; "), 1500)
}

// Hydrate returns a tool's whole description, input schema and annotations, as JSON.
func (g *Gateway) Hydrate(ctx context.Context, toolID string) Result {
	r := g.retainRequest(ctx)
	defer r.release()
	return resultOf(r.hydrate(ctx, toolID))
}

func (r *request) hydrate(ctx context.Context, toolID string) postcall.Reply {
	return r.lookup(ctx, hydrateTool, toolID, func(ctx context.Context, _ *audit.Event) (postcall.Reply, error) {
		tool, _, err := r.findTool(ctx, toolID, "")
		if err != nil {
			return postcall.Reply{}, err
		}
		description := rawjson.Object{}.
			String("tool_id", tool.ID).
			String("description", tool.Description).
			Raw("inputSchema", tool.InputSchema).
			Raw("annotations", tool.Annotations)
		if instructions := r.unreadInstructions(tool.Server); instructions != "" {
			description = description.String("server_instructions", instructions)
		}
		return postcall.TextReply(string(description.Bytes())), nil
	})
}

// prepareIndex builds a large catalog's index while the agent connects, so that its first browse need not wait.
func (g *Gateway) prepareIndex() {
	const manyTools = 500 // Fewer take a few milliseconds.
	current := g.current.Load()
	_ = fault.Recover(g.log, func() error {
		dir := current.fleet.Directory()
		if current.config.Mode != config.ModeTransparent && len(dir.Tools()) >= manyTools {
			dir.Router()
		}
		return nil
	})
}
