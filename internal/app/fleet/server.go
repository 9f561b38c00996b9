package fleet

import (
	"context"
	"encoding/json"
	"time"

	"contextweaver/catalog"
	"contextweaver/internal/app/config"
	"contextweaver/internal/base/fault"
	"contextweaver/internal/base/glob"
	"contextweaver/internal/base/toolname"
	"contextweaver/internal/govern/pin"
)

// A Server is one upstream: its settings, and the connections to it.
type Server struct {
	config.Server
	// Fingerprint is a hash of the settings that say what is run. It is "" for a server in this process.
	Fingerprint string

	pool *pool // nil if the server cannot start

	// These are zero for a server in this process, which is not pinned.
	manager      *Manager
	pin          pin.Server
	changedTools string // as in config.Guard

	// The tool list as the store has it. Once the server has started, only Manager.Follow uses these.
	stored   []byte
	storedAt time.Time
}

// CanStart reports whether the server's settings are usable.
func (s *Server) CanStart() bool { return s.Problem == nil }

// Err returns why the server is not up, or nil.
func (s *Server) Err() error {
	if !s.CanStart() {
		return s.Problem
	}
	return s.pool.shared.Err()
}

// Wait waits for a server that is starting or restarting. It returns a fault if the server is down.
func (s *Server) Wait(ctx context.Context) error {
	if !s.CanStart() {
		return s.Unavailable(s.Problem)
	}
	if err := s.pool.shared.Wait(ctx); err != nil {
		return s.Unavailable(err)
	}
	return nil
}

// Unavailable returns the fault for a call that never reached the server.
func (s *Server) Unavailable(reason error) error {
	return fault.New(fault.UpstreamUnavailable,
		"server %s is not available: %w. The tool did not run; try again once that is mended.", s.ID, reason)
}

// Connect returns a connection to a server that can start. If the server is
// per_principal and principal is not "", the connection is that principal's
// own, and stays open at least until release is called.
func (s *Server) Connect(principal string) (conn *Connection, release func(), err error) {
	if !s.PerPrincipal || principal == "" {
		return s.pool.shared, func() {}, nil
	}
	conn = s.pool.acquire(principal)
	if conn == nil {
		return nil, nil, fault.New(fault.RateLimited,
			"server %s has no connection to spare, of %d. The tool did not run; retry in some minutes.",
			s.ID, maxPersonal)
	}
	return conn, func() { s.pool.release(conn) }, nil
}

// List returns the items of a list such as prompts/list, as a principal sees
// it. The member is the one that holds them in the method's result.
func (s *Server) List(ctx context.Context, principal, method, member string) ([]json.RawMessage, error) {
	conn, release, err := s.Connect(principal)
	if err != nil {
		return nil, err
	}
	defer release()
	conn.firstUser.note(ctx)
	if conn != s.pool.shared && s.Err() == nil {
		_ = conn.Wait(ctx) // it may only now be starting; if it fails, it has nothing to list
	}
	return conn.List(ctx, method, member)
}

// Listing returns all the tools that the server lists, before the config's filters, and also those that are held.
func (s *Server) Listing() catalog.Server {
	if !s.CanStart() {
		return catalog.Server{Name: s.ID}
	}
	return s.pool.shared.Catalog()
}

// Instructions returns what the server says about using it, as last heard in this run or an earlier one.
// It is "" while that is held.
func (s *Server) Instructions() string {
	if !s.CanStart() {
		return ""
	}
	if s.holds() {
		sc := s.screen(s.pool.shared)
		if sc.Instructions {
			return ""
		}
		return sc.offer.Instructions
	}
	return s.pool.shared.Instructions()
}

// Offers reports whether the server is up, and claims the capability behind a method.
func (s *Server) Offers(method string) bool { return s.CanStart() && s.pool.shared.Offers(method) }

// Tools returns the server's tools that the config lets through.
func (s *Server) Tools() []*catalog.Tool { return s.filter(s.Listing()).Tools }

// exposes reports whether the config lets a tool through.
func (s *Server) exposes(tool string) bool {
	// A rule that came from a client spells the name as the client does.
	excluded := glob.Any(s.ExcludeTools, tool) || glob.Any(s.ExcludeTools, toolname.Clean(tool))
	return !excluded && glob.Any(s.IncludeTools, tool)
}

// filter applies the config's rules on which tools exist and which are read-only.
func (s *Server) filter(listed catalog.Server) catalog.Server {
	tools := make([]*catalog.Tool, 0, len(listed.Tools))
	for _, tool := range listed.Tools {
		if !s.exposes(tool.Name) {
			continue
		}
		trustedClaim := tool.ReadOnly && s.TrustAnnotations
		readOnly := trustedClaim || glob.Any(s.ReadOnlyTools, tool.Name)
		if readOnly != tool.ReadOnly {
			overruled := *tool // the original is shared with other fleets
			overruled.ReadOnly = readOnly
			tool = &overruled
		}
		tools = append(tools, tool)
	}
	listed.Tools = tools
	return listed
}

// Modern reports whether the server is up, and speaks the era without sessions.
func (s *Server) Modern() bool { return s.CanStart() && s.pool.shared.Modern() }
