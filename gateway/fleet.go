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
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"contextweaver/catalog"
	"contextweaver/internal/config"
	"contextweaver/internal/oauth"
	"contextweaver/internal/wire"
	"contextweaver/upstream"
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

	stale   atomic.Bool   // a server changed since current was built
	changed chan struct{} // the same news, for whoever tells the agents
	mu      sync.Mutex
	current *directory
}

// A server is an upstream as the config has it.
type server struct {
	config.Server
	upstream    *upstream.Server // nil if it has a Problem
	fingerprint string           // of its config; "" for one in this process
	remembered  []byte           // its upstream's memory, as the store has it
	watchers    watchers
}

func (g *Gateway) startFleet(cfg *config.Config, snapshots []catalog.Server) *fleet {
	f := &fleet{config: cfg, byID: map[string]*server{}, snapshots: snapshots, launched: time.Now(), changed: make(chan struct{}, 1)}
	ctx, local := g.life, g.opts.Servers
	f.stale.Store(true)
	for _, entry := range cfg.Servers {
		f.servers = append(f.servers, &server{Server: entry, fingerprint: fingerprint(entry)})
	}
	g.recallTools(ctx, f.servers)
	for _, name := range slices.Sorted(maps.Keys(local)) {
		f.servers = append(f.servers, &server{Server: config.NewServer(name)})
	}
	for _, s := range f.servers {
		if f.byID[s.ID] = s; s.Problem != nil {
			g.log.Warn("server cannot start", "server", s.ID, "reason", s.Problem)
			continue
		}
		opts := g.upstreamOptions(cfg, s)
		opts.Dial, opts.OnChange = dialLocal(local[s.Name]), f.noteChange
		s.upstream = upstream.Start(wire.WithCaller(ctx, g.standingCaller(s)), opts)
	}
	for _, snapshot := range snapshots {
		for _, err := range snapshot.Skipped {
			g.log.Warn("skipping a tool of a snapshot", "server", snapshot.Name, "error", err)
		}
	}
	g.upkeep.Go(func() { g.followChanges(ctx, f) })
	return f
}

func (g *Gateway) upstreamOptions(cfg *config.Config, s *server) upstream.Options {
	opts := upstream.Options{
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
func (g *Gateway) standingCaller(s *server) *wire.Caller {
	caller := g.front.Standing()
	tellAgent := caller.Notify
	caller.Notify = func(method string, params json.RawMessage) {
		switch method {
		case wire.PromptsChanged, wire.ResourcesChanged:
			g.front.Broadcast(method)
		case wire.ResourceUpdated:
			s.watchers.update(params)
		case wire.Log, wire.ElicitationDone:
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

func (f *fleet) noteChange() {
	f.stale.Store(true)
	select {
	case f.changed <- struct{}{}:
	default:
	}
}

// each runs work for every server that can start, side by side, and waits.
func (f *fleet) each(work func(i int, s *server)) {
	var working sync.WaitGroup
	for i, s := range f.servers {
		if s.upstream != nil {
			working.Go(func() { work(i, s) })
		}
	}
	working.Wait()
}

func (f *fleet) close() { f.each(func(_ int, s *server) { s.upstream.Close() }) }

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
	if errors.Is(s.err(), upstream.ErrStarting) {
		ctx, cancel := context.WithDeadline(ctx, f.launched.Add(launchWait))
		defer cancel()
		_ = s.upstream.Wait(ctx) // a listing does without a server that is not up
	}
}

// wait waits for a server that is starting or restarting, and fails if it is down.
func (s *server) wait(ctx context.Context) error {
	err := s.Problem
	if err == nil {
		err = s.upstream.Wait(ctx)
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
	return s.upstream.Err()
}

func (s *server) listing() catalog.Server {
	if s.upstream == nil {
		return catalog.Server{Name: s.ID}
	}
	return s.upstream.Catalog()
}
