// Package fleet runs the upstream MCP servers of a config, and keeps one
// catalog of the tools that they offer together.
//
// A [Manager] lasts as long as a gateway. For each config it starts a [Fleet],
// which takes over the running servers whose settings are unchanged. Tools are
// looked up in [Fleet.Directory], and called over [Server.Connect].
package fleet

import (
	"context"
	"encoding/json"
	"io"
	"log/slog"
	"maps"
	"net"
	"slices"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"contextweaver/catalog"
	"contextweaver/internal/app/config"
	"contextweaver/internal/govern/pin"
	"contextweaver/internal/mcp/oauth"
	"contextweaver/internal/mcp/protocol"
	"contextweaver/internal/mcp/supervisor"
	"contextweaver/internal/store"
)

// Agents are the clients that are connected to the gateway.
type Agents interface {
	// Standing returns a caller for what a server says or asks outside any call.
	Standing() *protocol.Caller
	// Broadcast sends every agent a notification that has no params.
	Broadcast(method string)
}

// Options configure a [Manager]. KV, Agents and Logger are required.
type Options struct {
	// KV keeps the servers' tool lists from one run to the next.
	KV store.KV
	// Pins has what the servers are trusted to offer. A config with servers needs it.
	Pins *pin.Store
	// StateDir holds the servers' OAuth tokens.
	StateDir string
	// InProcess are servers that run in this process, by name, beside those of the config.
	InProcess map[string]*mcp.Server
	// ReservedNames are never given to a tool in [DirectTools].
	ReservedNames []string
	// Shared reports whether principals can reach the gateway now; nil means never.
	Shared func() bool
	Agents Agents
	Logger *slog.Logger
}

// A Manager starts fleets, and follows the changes of the active one.
type Manager struct {
	opts     Options
	lifetime context.Context // of every server
	active   atomic.Pointer[Fleet]

	changes atomic.Int64  // how often a server or the config has changed
	changed chan struct{} // wakes Follow
	offered chan struct{} // wakes followPins
}

type withoutServersKey struct{}

// WithoutServers returns a context whose manager leaves out the config's servers,
// for a command that only reads the store.
func WithoutServers(ctx context.Context) context.Context {
	return context.WithValue(ctx, withoutServersKey{}, true)
}

// NewManager returns a manager whose servers run until their fleet is closed or ctx ends.
func NewManager(ctx context.Context, opts Options) *Manager {
	return &Manager{opts: opts, lifetime: ctx, changed: make(chan struct{}, 1), offered: make(chan struct{}, 1)}
}

// Start starts a config's servers in the background, except those that the
// active fleet already runs with the same settings. Snapshots add tools that
// have no server.
func (m *Manager) Start(cfg *config.Config, snapshots []catalog.Server) *Fleet {
	f := &Fleet{manager: m, config: cfg, byID: map[string]*Server{}, snapshots: snapshots, launched: time.Now()}
	if m.lifetime.Value(withoutServersKey{}) == nil {
		for _, entry := range cfg.Servers {
			f.Servers = append(f.Servers, &Server{
				Server:       entry,
				Fingerprint:  fingerprint(entry),
				manager:      m,
				pin:          Pins(entry)[0],
				changedTools: cfg.Guard.ChangedTools,
			})
		}
	}
	m.loadToolLists(m.lifetime, f.Servers)
	for _, name := range slices.Sorted(maps.Keys(m.opts.InProcess)) {
		f.Servers = append(f.Servers, &Server{Server: config.NewServer(name)})
	}
	for _, s := range f.Servers {
		f.byID[s.ID] = s
		if !s.CanStart() {
			m.opts.Logger.Warn("server cannot start", "server", s.ID, "reason", s.Problem)
			continue
		}
		if s.ForeignSandbox {
			m.opts.Logger.Warn("server is not confined: its sandbox has none of read, write and network", "server", s.ID)
		}
		s.pool = m.reusablePool(cfg, s)
		if s.pool == nil {
			s.pool = m.startPool(cfg, s)
		}
		s.pool.fleets.Add(1)
	}
	for _, snapshot := range snapshots {
		for _, err := range snapshot.Skipped {
			m.opts.Logger.Warn("skipping a tool of a snapshot", "server", snapshot.Name, "error", err)
		}
	}
	return f
}

// Activate makes f the active fleet. Agents may be told at once to list the
// tools again, so call it only when their requests already reach f.
func (m *Manager) Activate(f *Fleet) {
	m.active.Store(f)
	m.noteChange()
}

// reusablePool returns the active fleet's pool for a server that cfg would start in just the same way, or nil.
func (m *Manager) reusablePool(cfg *config.Config, s *Server) *pool {
	active := m.active.Load()
	if active == nil || active.byID[s.ID] == nil {
		return nil
	}
	old := active.byID[s.ID]
	sameServer := old.Fingerprint == s.Fingerprint && old.Transport == s.Transport && old.PerPrincipal == s.PerPrincipal
	sameLimits := old.CallTimeout == s.CallTimeout &&
		active.config.Firewall.MaxResultBytes == cfg.Firewall.MaxResultBytes
	if !sameServer || !sameLimits || !old.Sandbox.Equal(s.Sandbox) || old.pool == nil {
		return nil
	}
	// A server remembers roots, so one that has a client's must start afresh before principals share it.
	gainsPrincipals := hasPrincipals(cfg) && !hasPrincipals(active.config)
	if gainsPrincipals && !s.PerPrincipal && old.pool.shared.HasRoots() {
		return nil
	}
	return old.pool
}

func hasPrincipals(cfg *config.Config) bool { return len(cfg.Principals) > 0 || cfg.OIDC.Issuer != "" }

func (m *Manager) startPool(cfg *config.Config, s *Server) *pool {
	opts := m.supervisorOptions(cfg, s)
	standing := m.opts.Agents.Standing()
	if !s.PerPrincipal { // otherwise only the local owner makes calls over this connection
		standing.Shared = m.opts.Shared
	}
	p := &pool{shared: m.open(&Connection{}, standing, opts), personal: map[string]*Connection{}}
	p.openPersonal = func() *Connection {
		// Only the shared connection feeds the catalog.
		personal := opts
		personal.Memory = p.shared.Memory()
		personal.OnChange = nil
		user := newFirstUser()
		return m.open(&Connection{firstUser: user}, user.standing(m.opts.Agents.Standing()), personal)
	}
	return p
}

func (m *Manager) open(c *Connection, standing *protocol.Caller, opts supervisor.Options) *Connection {
	c.Server = supervisor.Start(protocol.WithCaller(m.lifetime, m.standingCaller(c, standing)), opts)
	return c
}

func (m *Manager) supervisorOptions(cfg *config.Config, s *Server) supervisor.Options {
	opts := supervisor.Options{
		Name:            s.ID,
		Command:         s.Command,
		Args:            s.Args,
		Env:             cfg.Environ(s.Server),
		Dir:             s.Dir,
		Sandbox:         s.Sandbox.Hiding(cfg.Path, m.opts.StateDir),
		URL:             s.URL,
		Headers:         s.Headers,
		Transport:       s.Transport,
		Dial:            dialInProcess(m.opts.InProcess[s.Name]),
		Memory:          s.stored,
		ProtocolVersion: s.ProtocolVersion,
		CallTimeout:     s.CallTimeout,
		MaxResultBytes:  cfg.Firewall.MaxResultBytes,
		OnChange:        m.noteChange,
		Logger:          m.opts.Logger,
	}
	if s.URL != "" {
		opts.HTTPClient = oauth.Client(oauth.Options{
			StateDir: m.opts.StateDir,
			Server:   s.ID,
			URL:      s.URL,
			Headers:  s.Headers,
		})
	}
	return opts
}

// standingCaller routes the notifications that a server sends outside any call.
func (m *Manager) standingCaller(c *Connection, caller *protocol.Caller) *protocol.Caller {
	notifyAgent := caller.Notify
	caller.Notify = func(method string, params json.RawMessage) {
		switch method {
		case protocol.PromptsChanged, protocol.ResourcesChanged:
			m.opts.Agents.Broadcast(method)
		case protocol.ResourceUpdated:
			c.subscriptions.notify(params)
		case protocol.Log, protocol.ElicitationDone:
			notifyAgent(method, params)
		}
	}
	return caller
}

// dialInProcess returns a function that connects to server over a pipe, or nil if server is nil.
func dialInProcess(server *mcp.Server) func(context.Context) (io.ReadWriteCloser, error) {
	if server == nil {
		return nil
	}
	return func(ctx context.Context) (io.ReadWriteCloser, error) {
		ours, theirs := net.Pipe()
		_, err := server.Connect(context.WithoutCancel(ctx), &mcp.IOTransport{Reader: theirs, Writer: theirs}, nil)
		return ours, err
	}
}
