// Package gateway is contextweaver's runtime: MCP servers behind five tools,
// with a firewall on their results.
//
// Begin with [Open]. [Gateway.Serve] speaks MCP to an agent, and
// [Gateway.Browse], [Gateway.Hydrate], [Gateway.Execute] and [Gateway.View] are
// the same tools for a Go program. They return what an agent would get, so a
// failure is a [Result] too.
package gateway

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"log/slog"
	"sync"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"contextweaver/catalog"
	"contextweaver/internal/artifact"
	"contextweaver/internal/config"
	"contextweaver/internal/embed"
	"contextweaver/internal/front"
	"contextweaver/internal/learn"
	"contextweaver/internal/redact"
	"contextweaver/internal/store"
)

// Options configure [Open]. The zero value opens the user's own gateway.
type Options struct {
	// ConfigFile is the config's path. With "", it is looked for in
	// CONTEXTWEAVER_CONFIG, then in the user's config folder.
	ConfigFile string
	// Config is a config in YAML or JSON, to be used in place of a file.
	Config string
	// StateDir holds the store; "" is the user's state folder. Gateways may share one.
	StateDir string
	// Mode is "gateway" or "transparent"; "" is the config's.
	Mode string
	// Servers run in this process, by name, beside those of the config.
	Servers map[string]*mcp.Server
	// Catalogs are offline snapshots, beside those of the config.
	Catalogs []catalog.Server
	// Logger gets the gateway's log, with configured secrets masked; nil discards it.
	Logger *slog.Logger
}

// A Gateway stands between agents and MCP servers. It is safe for concurrent use.
type Gateway struct {
	config    *config.Config
	stateDir  string
	log       *slog.Logger
	secrets   *redact.Secrets
	kv        store.KV
	artifacts *artifact.Store
	lessons   *learn.Lessons
	meanings  *embed.Index // nil with no provider
	fleet     *fleet
	front     *front.Server
	inFlight  atomic.Int32
	// lastOffers has the last []offer of each offerKind.
	lastOffers sync.Map

	stop   context.CancelFunc // ends upkeep
	upkeep sync.WaitGroup
}

// Open reads the config and starts its servers in the background.
func Open(ctx context.Context, opts Options) (*Gateway, error) {
	cfg, err := loadConfig(opts)
	if err != nil {
		return nil, err
	}
	snapshots, err := loadSnapshots(cfg)
	if err != nil {
		return nil, err
	}
	g := &Gateway{config: cfg, secrets: redact.New(cfg.Secrets)}
	g.log = g.secrets.Logger(cmp.Or(opts.Logger, slog.New(slog.DiscardHandler)))
	if g.stateDir, err = config.StateDir(opts.StateDir); err != nil {
		return nil, err
	}
	if g.kv, err = store.Open(ctx, store.Options{Dir: g.stateDir, Logger: g.log}); err != nil {
		return nil, fmt.Errorf("opening the store: %w", err)
	}
	g.artifacts = artifact.New(g.kv, artifact.Options{Retention: cfg.Store.Retention, MaxBytes: cfg.Store.MaxBytes, Logger: g.log})
	life, stop := context.WithCancel(context.WithoutCancel(ctx))
	g.stop = stop
	g.upkeep.Go(func() { g.artifacts.Run(life) })
	g.lessons = learn.New(g.kv, g.log)
	g.upkeep.Go(func() { g.lessons.Run(life) })
	if len(cfg.Embeddings) > 0 {
		provider := cfg.Embeddings[0]
		g.meanings = embed.NewIndex(embed.New(embed.Options{URL: provider.URL, Model: provider.Model, APIKey: provider.APIKey, KV: g.kv, Logger: g.log}))
		g.upkeep.Go(func() {
			<-life.Done()
			g.meanings.Close()
		})
	}
	g.front = front.NewServer(front.Options{
		Handle: g.handle, Instructions: g.instructions, Subscribe: g.subscribe, RootsChanged: g.announceRoots,
		InputSchema: g.directSchema, Owner: func(context.Context) string { return "" }, Logger: g.log,
	})
	g.fleet = g.startFleet(life, opts.Servers, append(snapshots, opts.Catalogs...))
	g.upkeep.Go(func() { g.followChanges(life, g.fleet) })
	return g, nil
}

func loadConfig(opts Options) (cfg *config.Config, err error) {
	if opts.Config != "" {
		cfg, err = config.Parse(opts.Config)
	} else {
		cfg, err = config.Load(opts.ConfigFile)
	}
	if err != nil {
		return nil, err
	}
	if cfg.Mode = cmp.Or(opts.Mode, cfg.Mode); cfg.Mode != config.ModeGateway && cfg.Mode != config.ModeTransparent {
		return nil, &config.Error{File: "mode", Cause: "must be gateway or transparent"}
	}
	return cfg, nil
}

func loadSnapshots(cfg *config.Config) ([]catalog.Server, error) {
	var snapshots []catalog.Server
	for _, path := range cfg.Catalogs {
		servers, err := catalog.Load(path)
		if err != nil {
			return nil, &config.Error{File: cfg.Path, Cause: "catalogs: " + err.Error()}
		}
		snapshots = append(snapshots, servers...)
	}
	return snapshots, nil
}

// Serve speaks MCP to one agent over newline-delimited messages, such as
// standard input and output, until in or ctx ends.
func (g *Gateway) Serve(ctx context.Context, in io.Reader, out io.Writer) error {
	return g.front.ServeStream(ctx, in, out)
}

// Close ends the servers, with all that they started, and closes the store.
func (g *Gateway) Close() error {
	g.stop()
	g.fleet.close()
	g.upkeep.Wait()
	return g.kv.Close()
}
