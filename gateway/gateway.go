// Package gateway is contextweaver's runtime: MCP servers behind five tools,
// with a firewall on their results, and policies, an audit trail and memory.
//
// Begin with [Open]. [Gateway.Serve] speaks MCP to an agent, and
// [Gateway.Browse], [Gateway.Hydrate], [Gateway.Execute] and [Gateway.View] are
// the same tools for a Go program. They return what an agent would get, so a
// failure is a [Result] too.
//
// Later releases keep every name here and its meaning, and read the same configs
// and stores. They may add fields to structs. Of a result's text, error codes and
// the data of a view stay; cards, summaries and advice may be reworded.
package gateway

import (
	"cmp"
	"context"
	"encoding/json"
	"io"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"contextweaver/internal/app/config"
	"contextweaver/internal/app/telemetry"
	"contextweaver/internal/base/secret"
	"contextweaver/internal/govern/approval"
	"contextweaver/internal/govern/audit"
	"contextweaver/internal/govern/authn"
	"contextweaver/internal/mcp/inbound"
	"contextweaver/internal/memory"
	"contextweaver/internal/memory/episode"
	"contextweaver/internal/memory/playbook"
	"contextweaver/internal/memory/toolusage"
	"contextweaver/internal/results/artifactstore"
	"contextweaver/internal/search/embedding"
	"contextweaver/internal/store"
	"contextweaver/internal/store/backend"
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
	// Logger gets the gateway's log, with configured secrets masked; nil discards it.
	Logger *slog.Logger
}

// A Gateway stands between agents and MCP servers. It is safe for concurrent use.
type Gateway struct {
	opts     Options
	log      *slog.Logger
	front    *inbound.Server
	metrics  *telemetry.Metrics
	tracer   *telemetry.Tracer
	limiter  authn.Limiter
	inFlight atomic.Int32
	exposed  atomic.Bool // it serves beyond loopback

	current     atomic.Pointer[setup]
	changes     changes
	reloading   sync.Mutex
	everySecret []string // of every config so far
	logSecrets  atomic.Pointer[secret.Secrets]

	kv        store.KV
	artifacts *artifactstore.Store
	events    *audit.Log
	memories  *memory.Store
	approvals *approval.Store
	lessons   *toolusage.Lessons
	meanings  *embedding.Providers
	episodes  *episode.Store
	patterns  *playbook.Store

	serving     context.Context // ends when Close begins, and life when no call is left
	stopServing context.CancelFunc
	life        context.Context // of upkeep
	stop        context.CancelFunc
	upkeep      sync.WaitGroup
}

// Open reads the config and starts its servers in the background.
func Open(ctx context.Context, opts Options) (*Gateway, error) {
	g := &Gateway{opts: opts, changes: changes{news: make(chan struct{}, 1)}}
	g.log = secret.Logger(cmp.Or(opts.Logger, slog.New(slog.DiscardHandler)), func(text string) string { return g.logSecrets.Load().Hide(text) })
	first, err := g.prepare()
	if err != nil {
		return nil, err
	}
	if g.opts.StateDir, err = config.StateDir(opts.StateDir); err != nil {
		return nil, err
	}
	if g.kv, err = backend.Open(ctx, first.config.Store.URL, g.opts.StateDir, g.log); err != nil {
		return nil, err
	}
	g.life, g.stop = context.WithCancel(context.WithoutCancel(ctx))
	g.serving, g.stopServing = context.WithCancel(g.life)
	g.startServices(first.config)
	g.front = inbound.NewServer(g.frontOptions())
	g.metrics = telemetry.NewMetrics(telemetry.MetricsOptions{InFlight: func() int { return int(g.inFlight.Load()) }, Servers: g.serversUp})
	g.tracer = telemetry.NewTracer(g.life, g.log)
	g.activate(first, nil)
	g.upkeep.Go(func() { g.followChanges(g.life) })
	return g, nil
}

// startServices starts all that lives on the store.
func (g *Gateway) startServices(cfg *config.Config) {
	g.artifacts = artifactstore.New(g.kv, artifactstore.Options{Retention: cfg.Store.Retention, MaxBytes: cfg.Store.MaxBytes, Logger: g.log})
	g.events = audit.NewLog(g.kv, audit.Options{Retention: cfg.Store.EventRetention, Logger: g.log})
	g.memories = memory.New(g.kv, memory.Options{ObservedRetention: cfg.Store.EventRetention})
	g.approvals = approval.New(g.kv, g.events)
	g.lessons = toolusage.New(g.kv, g.log)
	g.meanings = embedding.NewProviders(cfg.Embeddings, g.kv, g.log)
	g.patterns = playbook.New(g.kv)
	g.episodes = episode.New(g.kv, g.events, episode.Options{Logger: g.log, Learn: g.patterns.Learn, Forget: g.patterns.Forget})
	for _, run := range []func(context.Context){g.artifacts.Run, g.events.Run, g.memories.Run, g.lessons.Run, g.episodes.Run} {
		g.upkeep.Go(func() { run(g.life) })
	}
}

func (g *Gateway) frontOptions() inbound.Options {
	return inbound.Options{
		Handle: func(ctx context.Context, method string, params json.RawMessage) (json.RawMessage, error) {
			return g.identify(ctx).handle(ctx, method, params)
		},
		Subscribe: func(ctx context.Context, uri string, updated func(json.RawMessage)) (func(), error) {
			return g.identify(ctx).subscribe(ctx, uri, updated)
		},
		InputSchema:  func(ctx context.Context, tool string) json.RawMessage { return g.identify(ctx).directSchema(tool) },
		Instructions: func(ctx context.Context) string { return g.identify(ctx).instructions() },
		Owner:        func(ctx context.Context) string { return principalKey(g.identify(ctx).who) },
		RootsChanged: func() { g.current.Load().fleet.announceRoots() },
		Logger:       g.log,
	}
}

// Serve speaks MCP to one agent over newline-delimited messages, such as
// standard input and output, until in or ctx ends.
func (g *Gateway) Serve(ctx context.Context, in io.Reader, out io.Writer) error {
	return g.front.ServeStream(ctx, in, out)
}

// Close ends the servers, with all that they started, and closes the store.
func (g *Gateway) Close() error {
	g.reloading.Lock()
	defer g.reloading.Unlock()
	g.stopServing()
	g.current.Load().fleet.close()
	// Calls that this cut short are about to leave their events.
	for deadline := time.Now().Add(time.Second); g.inFlight.Load() > 0 && time.Now().Before(deadline); {
		time.Sleep(5 * time.Millisecond)
	}
	g.stop()
	g.upkeep.Wait()
	g.meanings.Close()
	g.tracer.Close()
	return g.kv.Close()
}
