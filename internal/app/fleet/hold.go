package fleet

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"contextweaver/catalog"
	"contextweaver/internal/app/config"
	"contextweaver/internal/base/fault"
	"contextweaver/internal/base/rawjson"
	"contextweaver/internal/govern/pin"
	"contextweaver/internal/mcp/protocol"
)

// ErrHeld is in the fault for a tool that did not run because it is not known to be trusted.
var ErrHeld = errors.New("this tool is held")

// holds reports whether the server's changes are kept from the model until a person trusts them.
func (s *Server) holds() bool { return s.changedTools == config.ChangedToolsHold && s.CanStart() }

// Recheck releases at once what a person has trusted. It does nothing unless something is held.
func (f *Fleet) Recheck() {
	for _, s := range f.Servers {
		if s.holds() {
			s.rescreen(s.pool.shared)
		}
	}
}

// Held returns the fault for using a tool that is held, or else nil.
func (s *Server) Held(tool string) error {
	if !s.holds() {
		return nil
	}
	return s.heldOn(s.pool.shared, tool)
}

func (s *Server) heldOn(c *Connection, tool string) error {
	if _, held := s.screen(c).held[tool]; !held {
		return nil
	}
	sc := s.rescreen(c)
	if _, held := sc.held[tool]; !held {
		return nil
	}
	if sc.err != nil {
		return fault.New(fault.StoreUnavailable,
			"%w, since it cannot be compared with what was trusted: %w. It did not run; "+
				"a person can find the cause with `contextweaver doctor`.", ErrHeld, sc.err)
	}
	return fault.New(fault.ApprovalRequired, "%w, since it is new or has changed. It did not run. %s", ErrHeld, s.howToTrust())
}

func (s *Server) howToTrust() string {
	return "Ask the user to read the change with `contextweaver trust " + s.ID + "` in a terminal, then try again."
}

// CallTool sends tools/call, unless the tool is held as that connection offers it when the request
// leaves. The server may have restarted since the tool was looked up, or be the principal's own.
func (s *Server) CallTool(ctx context.Context, c *Connection, tool string, params json.RawMessage) (json.RawMessage, error) {
	if !s.holds() {
		return c.Call(ctx, protocol.CallTool, params)
	}
	c.firstUser.note(ctx)
	return c.CallChecked(ctx, protocol.CallTool, params, func() error { return s.heldOn(c, tool) })
}

// HeldNote tells an agent what is held, as far as it may call it, or is "".
func (s *Server) HeldNote(mayCall func(toolID string) bool) string {
	if !s.holds() {
		return ""
	}
	sc := s.screen(s.pool.shared)
	granted := func(names []string) []string {
		return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !mayCall(s.ID + "." + name) })
	}
	found := pin.Findings{Changed: granted(sc.Changed), Added: granted(sc.Added), Instructions: sc.Instructions}
	switch {
	case !found.HasChanges():
		return ""
	case sc.err != nil:
		return fmt.Sprintf("Tools of %s are held, since the store cannot say whether they are trusted.", s.ID)
	}
	return fmt.Sprintf("Held on %s: %s. %s", s.ID, found.Summary(true), s.howToTrust())
}

// heldTools are the tools that are kept from the model, by id. Each maps to what
// is listed in its place, which is nil unless its name is trusted.
type heldTools map[string]*catalog.Tool

// screenedListing is Listing without a description that is held. It adds the tools that are to held.
func (s *Server) screenedListing(held heldTools) catalog.Server {
	if !s.holds() {
		return s.Listing()
	}
	sc := s.screen(s.pool.shared)
	for name, isKnown := range sc.held {
		var standIn *catalog.Tool
		if isKnown {
			definition := rawjson.Object{}.
				String("name", name).
				String("description", "Held, since it has changed. "+s.howToTrust()).
				Raw("inputSchema", []byte(`{"type":"object"}`))
			standIn, _ = catalog.ParseTool(s.ID, definition.Bytes()) // it is an object with a name
		}
		held[s.ID+"."+name] = standIn
	}
	listing := sc.offer.Server
	if sc.Instructions {
		listing.Description = ""
	}
	return listing
}

func (h heldTools) has(tool *catalog.Tool) bool {
	_, held := h[tool.ID]
	return held
}

func (h heldTools) equal(other heldTools) bool {
	for id, standIn := range h {
		otherStandIn, held := other[id]
		if !held || (standIn == nil) != (otherStandIn == nil) {
			return false
		}
	}
	return len(h) == len(other)
}

// without returns a catalog less some of its tools.
func without(all *catalog.Catalog, drop func(*catalog.Tool) bool) *catalog.Catalog {
	servers := slices.Clone(all.Servers())
	for i := range servers {
		servers[i].Tools = slices.DeleteFunc(slices.Clone(servers[i].Tools), drop)
	}
	return catalog.New(servers...)
}
