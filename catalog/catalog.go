// Package catalog holds an immutable set of MCP tools.
//
// Begin with [New], which gathers the tools of servers: live ones from package
// upstream, snapshots from [Load] or [Parse], or your own from [ParseTool].
// Definitions stay the raw JSON that the server sent. A schema is compiled only
// when [Tool.Check] first needs it, and can load neither files nor URLs.
// Everything is safe for concurrent use.
//
// Later releases keep every name here and its meaning, give the same tool ids
// and read the same snapshots. They may add fields to structs, and reword errors.
package catalog

import (
	"slices"

	"contextweaver/internal/base/toolname"
)

// A Server is a named group of tools.
type Server struct {
	Name        string
	Description string
	Tools       []*Tool
	// Skipped says why [Parse] left definitions of a snapshot out of Tools.
	Skipped []error
}

// A Catalog is an immutable set of tools with distinct ids.
type Catalog struct {
	servers []Server
	tools   []*Tool
	byID    map[string]*Tool
}

// New returns the catalog of the given servers. It shares their tools, and so
// their compiled schemas. Servers whose names give the same [Tool.Server] become
// one, and of tools with the same id the first is kept: put live servers before snapshots.
func New(servers ...Server) *Catalog {
	total := 0
	for _, server := range servers {
		total += len(server.Tools)
	}
	c := &Catalog{tools: make([]*Tool, 0, total), byID: make(map[string]*Tool, total)}
	positions := make(map[string]int, len(servers))
	for _, server := range servers {
		id := toolname.Server(server.Name)
		if _, known := positions[id]; !known {
			positions[id] = len(c.servers)
			c.servers = append(c.servers, Server{Name: id})
		}
		c.merge(&c.servers[positions[id]], server)
	}
	return c
}

func (c *Catalog) merge(into *Server, from Server) {
	if into.Description == "" {
		into.Description = from.Description
	}
	first := len(c.tools)
	for _, tool := range from.Tools {
		if tool != nil && c.byID[tool.ID] == nil {
			c.byID[tool.ID] = tool
			c.tools = append(c.tools, tool)
		}
	}
	into.Tools = slices.Clip(append(into.Tools, c.tools[first:]...))
}

// Tool returns the tool with exactly this id.
func (c *Catalog) Tool(id string) (*Tool, bool) {
	tool, ok := c.byID[id]
	return tool, ok
}

// Servers returns the servers in the order given to [New], each named as in
// [Tool.Server]. The caller must not change the slice or those within it.
func (c *Catalog) Servers() []Server {
	return slices.Clip(c.servers)
}

// Tools returns every tool, in the order given to [New]. The caller must not change the slice.
func (c *Catalog) Tools() []*Tool {
	return slices.Clip(c.tools)
}
