package gateway

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"net"
	"slices"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"contextweaver/catalog"
	"contextweaver/internal/app/config"
	"contextweaver/internal/mcp/oauth"
	"contextweaver/internal/mcp/protocol"
	"contextweaver/internal/mcp/supervisor"
)

// launchWait is how long after launch a listing waits for servers that are starting.
const launchWait = 4 * time.Second

// A fleet is the servers behind a gateway, and the tools that they offer together.
type fleet struct {
	config    *config.Config
	servers   []*server // in the config's order
	byID      map[string]*server
	snapshots []catalog.Server
	launched  time.Time

	changes *changes
	mu      sync.Mutex
	current *directory
	builtAt int64 // the count of changes that current reflects
}

// A server is an upstream as the config has it.
type server struct {
	config.Server
	*pool              // nil if it has a Problem
	fingerprint string // of its config; "" for one in this process

	// What the store has of its supervisor's memory. Once the server has started, only followChanges uses them.
	remembered   []byte
	rememberedAt time.Time
}

// startFleet starts a config's servers, but takes from the old fleet, if any, those that are unchanged.
func (g *Gateway) startFleet(cfg *config.Config, snapshots []catalog.Server, old *fleet) *fleet {
	f := &fleet{config: cfg, byID: map[string]*server{}, snapshots: snapshots, launched: time.Now(), changes: &g.changes}
	for _, entry := range cfg.Servers {
		f.servers = append(f.servers, &server{Server: entry, fingerprint: fingerprint(entry)})
	}
	g.recallTools(g.life, f.servers)
	for _, name := range slices.Sorted(maps.Keys(g.opts.Servers)) {
		f.servers = append(f.servers, &server{Server: config.NewServer(name)})
	}
	for _, s := range f.servers {
		if f.byID[s.ID] = s; s.Problem != nil {
			g.log.Warn("server cannot start", "server", s.ID, "reason", s.Problem)
		} else if s.pool = old.unchanged(cfg, s); s.pool == nil {
			s.pool = g.startPool(cfg, s)
		}
	}
	for _, snapshot := range snapshots {
		for _, err := range snapshot.Skipped {
			g.log.Warn("skipping a tool of a snapshot", "server", snapshot.Name, "error", err)
		}
	}
	return f
}

// unchanged returns the fleet's pool for a server that a new config would start in just the same way, or nil.
func (f *fleet) unchanged(cfg *config.Config, s *server) *pool {
	if f == nil {
		return nil
	}
	old := f.byID[s.ID]
	if old == nil || old.fingerprint != s.fingerprint || old.Transport != s.Transport || old.CallTimeout != s.CallTimeout ||
		old.PerPrincipal != s.PerPrincipal || f.config.Firewall.MaxResultBytes != cfg.Firewall.MaxResultBytes {
		return nil
	}
	return old.pool
}

func (g *Gateway) startPool(cfg *config.Config, s *server) *pool {
	opts := g.upstreamOptions(cfg, s)
	opts.Dial, opts.OnChange = dialLocal(g.opts.Servers[s.Name]), g.changes.note
	p := &pool{personal: map[string]*connection{}}
	p.open = func() *connection {
		c, own := &connection{}, opts
		if p.shared != nil {
			own.Memory, own.OnChange = p.shared.Memory(), nil
		}
		c.Server = supervisor.Start(protocol.WithCaller(g.life, g.standingCaller(c)), own)
		return c
	}
	p.shared = p.open()
	return p
}

func (g *Gateway) upstreamOptions(cfg *config.Config, s *server) supervisor.Options {
	opts := supervisor.Options{
		Name: s.ID, Command: s.Command, Args: s.Args, Env: cfg.Environ(s.Server), Dir: s.Dir,
		URL: s.URL, Headers: s.Headers, Transport: s.Transport,
		Memory: s.remembered, ProtocolVersion: s.ProtocolVersion, CallTimeout: s.CallTimeout,
		MaxResultBytes: cfg.Firewall.MaxResultBytes, Logger: g.log,
	}
	if s.URL != "" {
		opts.HTTPClient = oauth.Client(oauth.Options{StateDir: g.opts.StateDir, Server: s.ID, URL: s.URL, Headers: s.Headers})
	}
	return opts
}

// standingCaller takes what a server says outside any call.
func (g *Gateway) standingCaller(c *connection) *protocol.Caller {
	caller := g.front.Standing()
	tellAgent := caller.Notify
	caller.Notify = func(method string, params json.RawMessage) {
		switch method {
		case protocol.PromptsChanged, protocol.ResourcesChanged:
			g.front.Broadcast(method)
		case protocol.ResourceUpdated:
			c.watchers.update(params)
		case protocol.Log, protocol.ElicitationDone:
			tellAgent(method, params)
		}
	}
	return caller
}

// dialLocal connects to a server in this process, if there is one.
func dialLocal(local *mcp.Server) func(context.Context) (io.ReadWriteCloser, error) {
	if local == nil {
		return nil
	}
	return func(ctx context.Context) (io.ReadWriteCloser, error) {
		ours, theirs := net.Pipe()
		_, err := local.Connect(context.WithoutCancel(ctx), &mcp.IOTransport{Reader: theirs, Writer: theirs}, nil)
		return ours, err
	}
}

// each runs work for every server that can start, side by side, and waits.
func (f *fleet) each(work func(i int, s *server)) {
	var working sync.WaitGroup
	for i, s := range f.servers {
		if s.pool != nil {
			working.Go(func() { work(i, s) })
		}
	}
	working.Wait()
}

func (f *fleet) close() { f.each(func(_ int, s *server) { s.close() }) }

// awaitLaunch waits, shortly after launch only, for servers whose tools are not yet known.
func (f *fleet) awaitLaunch(ctx context.Context) {
	if time.Since(f.launched) > launchWait {
		return
	}
	for _, s := range f.servers {
		if len(s.listing().Tools) == 0 {
			f.awaitStart(ctx, s)
		}
	}
}

// awaitStart waits, shortly after launch only, for a server that is starting.
func (f *fleet) awaitStart(ctx context.Context, s *server) {
	if errors.Is(s.err(), supervisor.ErrStarting) {
		ctx, cancel := context.WithDeadline(ctx, f.launched.Add(launchWait))
		defer cancel()
		_ = s.shared.Wait(ctx) // a listing does without a server that is not up
	}
}

// wait waits for a server that is starting or restarting, and fails if it is down.
func (s *server) wait(ctx context.Context) error {
	err := s.Problem
	if err == nil {
		err = s.shared.Wait(ctx)
	}
	if err != nil {
		return unavailable(s, err)
	}
	return nil
}

// err says why the server is not up, or is nil.
func (s *server) err() error {
	if s.Problem != nil {
		return s.Problem
	}
	return s.shared.Err()
}

func (s *server) listing() catalog.Server {
	if s.pool == nil {
		return catalog.Server{Name: s.ID}
	}
	return s.shared.Catalog()
}
