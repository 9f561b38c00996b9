package gateway

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"maps"
	"net"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"contextweaver/catalog"
	"contextweaver/internal/config"
	"contextweaver/internal/glob"
	"contextweaver/router"
	"contextweaver/upstream"
)

// launchWait is how long after launch a listing waits for servers that are starting.
const launchWait = 4 * time.Second

// A fleet is the servers behind a gateway, and the tools that they offer together.
type fleet struct {
	servers   []*server // in the config's order
	byID      map[string]*server
	snapshots []catalog.Server
	launched  time.Time

	stale   atomic.Bool // a server changed since current was built
	mu      sync.Mutex
	current *directory
}

// A server is an upstream as the config has it.
type server struct {
	config.Server
	upstream *upstream.Server // nil if it has a Problem
}

// A directory is every tool at one time. It is never modified.
type directory struct {
	*catalog.Catalog
	router func() *router.Router // built on the first search
	listed []catalog.Server      // what the servers offered, before the config's filters
}

func startFleet(cfg *config.Config, local map[string]*mcp.Server, snapshots []catalog.Server, log *slog.Logger) *fleet {
	f := &fleet{byID: map[string]*server{}, snapshots: snapshots, launched: time.Now()}
	f.stale.Store(true)
	entries := slices.Clone(cfg.Servers)
	for _, name := range slices.Sorted(maps.Keys(local)) {
		entries = append(entries, config.NewServer(name))
	}
	for _, entry := range entries {
		s := &server{Server: entry}
		f.servers, f.byID[s.ID] = append(f.servers, s), s
		if s.Problem != nil {
			log.Warn("server cannot start", "server", s.ID, "reason", s.Problem)
			continue
		}
		s.upstream = upstream.Start(context.Background(), upstream.Options{
			Name: s.ID, Command: s.Command, Args: s.Args, Env: cfg.Environ(entry), Dir: s.Dir, Dial: dialLocal(local[s.Name]),
			ProtocolVersion: s.ProtocolVersion, CallTimeout: s.CallTimeout, MaxResultBytes: cfg.Firewall.MaxResultBytes,
			Logger: log, OnChange: func() { f.stale.Store(true) },
		})
	}
	for _, snapshot := range snapshots {
		for _, err := range snapshot.Skipped {
			log.Warn("skipping a tool of a snapshot", "server", snapshot.Name, "error", err)
		}
	}
	return f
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

func (f *fleet) close() {
	var closing sync.WaitGroup
	for _, s := range f.servers {
		if s.upstream != nil {
			closing.Go(s.upstream.Close)
		}
	}
	closing.Wait()
}

// directory returns the tools as they are now.
func (f *fleet) directory() *directory {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.stale.Swap(false) {
		f.rebuild()
	}
	return f.current
}

func (f *fleet) rebuild() {
	listed, offered := make([]catalog.Server, len(f.servers)), make([]catalog.Server, len(f.servers))
	for i, s := range f.servers {
		listed[i] = s.listing()
		offered[i] = s.filter(listed[i])
	}
	// A restart usually changes nothing, and indexing many tools takes time.
	if old := f.current; old != nil && slices.EqualFunc(old.listed, listed, func(a, b catalog.Server) bool {
		return a.Description == b.Description && slices.Equal(a.Tools, b.Tools)
	}) {
		return
	}
	for _, snapshot := range f.snapshots {
		if s := f.byID[catalog.ServerID(snapshot.Name)]; s != nil {
			snapshot = s.filter(snapshot)
		}
		offered = append(offered, snapshot)
	}
	all := catalog.New(offered...)
	f.current = &directory{Catalog: all, listed: listed, router: sync.OnceValue(func() *router.Router { return router.New(all) })}
}

// awaitLaunch waits, shortly after launch only, for servers whose tools are not yet known.
func (f *fleet) awaitLaunch(ctx context.Context) {
	if time.Since(f.launched) > launchWait {
		return
	}
	ctx, cancel := context.WithDeadline(ctx, f.launched.Add(launchWait))
	defer cancel()
	for _, s := range f.servers {
		if errors.Is(s.err(), upstream.ErrStarting) && len(s.listing().Tools) == 0 {
			_ = s.upstream.Wait(ctx) // the listing names a server that is not up
		}
	}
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

// filter applies the config's word on which tools exist and which are read-only.
func (s *server) filter(listed catalog.Server) catalog.Server {
	tools := make([]*catalog.Tool, 0, len(listed.Tools))
	for _, tool := range listed.Tools {
		if !glob.Any(s.IncludeTools, tool.Name) || glob.Any(s.ExcludeTools, tool.Name) {
			continue
		}
		if readOnly := tool.ReadOnly && s.TrustAnnotations || glob.Any(s.ReadOnlyTools, tool.Name); readOnly != tool.ReadOnly {
			overruled := *tool
			overruled.ReadOnly, tool = readOnly, &overruled
		}
		tools = append(tools, tool)
	}
	listed.Tools = tools
	return listed
}
