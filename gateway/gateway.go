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

// To read the code, start at invoke in call.go: every call passes through it.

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

	"contextweaver/catalog"
	"contextweaver/internal/app/config"
	"contextweaver/internal/app/fleet"
	"contextweaver/internal/app/roster"
	"contextweaver/internal/app/services"
	"contextweaver/internal/app/telemetry"
	"contextweaver/internal/base/identity"
	"contextweaver/internal/base/inflight"
	"contextweaver/internal/base/recent"
	"contextweaver/internal/base/secret"
	"contextweaver/internal/base/wait"
	"contextweaver/internal/govern/authn"
	"contextweaver/internal/govern/masking"
	"contextweaver/internal/mcp/inbound"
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
	// ExpectAgent says that [Gateway.Serve] is called next. Servers then wait, for 2 s at most,
	// to be told what that agent can do. Otherwise they may be told what agents usually can.
	ExpectAgent bool
	// Logger gets the gateway's log, with configured secrets masked; nil discards it.
	Logger *slog.Logger
}

// closeWait bounds how long Close waits for the calls that it cut short to record their events.
const closeWait = time.Second

// A Gateway stands between agents and MCP servers. It is safe for concurrent use.
type Gateway struct {
	opts      Options
	log       *slog.Logger
	services  *services.Services
	fleets    *fleet.Manager
	roster    *roster.Roster
	hasAgents chan struct{} // is woken when it begins to serve them
	inbound   *inbound.Server
	metrics   *telemetry.Metrics
	tracer    *telemetry.Tracer
	limiter   authn.Limiter
	inFlight  inflight.Counter
	exposed   atomic.Bool // it serves beyond loopback
	listening atomic.Bool // it has served HTTP

	briefings  recent.Map[briefing, uint32] // a checksum of the instructions that were given
	links      recent.Map[link, string]     // the id of the server that gave each
	lastCalled recent.Map[string, string]   // by principal, the id of the server with resources that it called last

	current    atomic.Pointer[setup]
	reloading  sync.Mutex // held to replace current, and guards allSecrets
	allSecrets []string   // of every config so far
	logSecrets atomic.Pointer[secret.Secrets]
	// latestMasker is for servers' messages, which may come before their setup is current.
	latestMasker atomic.Pointer[masking.Masker]
	vault        *masking.Vault

	serving        context.Context // ends when Close begins
	stopServing    context.CancelFunc
	background     sync.WaitGroup
	stopBackground context.CancelFunc
}

// Open reads the config and starts its servers in the background.
func Open(ctx context.Context, opts Options) (*Gateway, error) {
	g := &Gateway{opts: opts, hasAgents: make(chan struct{}, 1)}
	hideSecrets := func(text string) string { return g.logSecrets.Load().Hide(text) }
	g.log = secret.Logger(cmp.Or(opts.Logger, slog.New(slog.DiscardHandler)), hideSecrets)
	stateDir, err := config.StateDir(opts.StateDir)
	if err != nil {
		return nil, err
	}
	g.vault = masking.NewVault(stateDir)
	first, err := g.prepare()
	if err != nil {
		return nil, err
	}
	g.services, err = services.Open(ctx, first.config, stateDir, g.log)
	if err != nil {
		return nil, err
	}

	// From here on it is Close that ends things, not the caller's context.
	ctx, g.stopBackground = context.WithCancel(context.WithoutCancel(ctx))
	g.serving, g.stopServing = context.WithCancel(ctx)
	g.roster = roster.New(g.services.KV)
	g.inbound = inbound.NewServer(g.inboundOptions())
	g.metrics = telemetry.NewMetrics(telemetry.MetricsOptions{InFlight: g.inFlight.Count, Servers: g.serversUp})
	g.tracer = telemetry.NewTracer(ctx, g.log)
	g.fleets = fleet.NewManager(ctx, fleet.Options{
		KV:            g.services.KV,
		Pins:          g.services.Pins,
		StateDir:      stateDir,
		InProcess:     opts.Servers,
		ReservedNames: []string{browseTool, hydrateTool, executeTool, executeReadOnlyTool, viewTool},
		Shared:        g.isShared,
		Agents:        maskedAgents{g.inbound, g},
		Logger:        g.log,
	})
	g.activate(first)
	g.background.Go(func() {
		g.fleets.Follow(ctx, func(tools *catalog.Catalog) {
			g.roster.NoteChange()
			g.embedTools(ctx, tools)
		})
	})
	g.background.Go(func() {
		if wait.Until(g.serving, g.hasAgents) {
			g.background.Go(g.prepareIndex)
			g.roster.Publish(g.serving, first.config.Path, g.serverStates)
		}
	})
	return g, nil
}

// isShared reports whether principals can reach the gateway.
func (g *Gateway) isShared() bool {
	return g.listening.Load() && g.current.Load().auth.Enabled()
}

// embedTools has new tools embedded before the first search needs them.
func (g *Gateway) embedTools(ctx context.Context, tools *catalog.Catalog) {
	if provider := g.services.Embeddings.For(ctx, identity.DefaultTenant); provider != nil {
		provider.Tools.Prepare(tools)
	}
}

func (g *Gateway) inboundOptions() inbound.Options {
	return inbound.Options{
		Handle: func(ctx context.Context, method string, params json.RawMessage) (json.RawMessage, error) {
			r := g.retainRequest(ctx)
			defer r.release()
			return r.handle(r.withMaskedAgent(ctx), method, params)
		},
		Subscribe: func(ctx context.Context, uri string, updated func(json.RawMessage)) (func(), error) {
			r := g.retainRequest(ctx)
			defer r.release()
			return r.subscribe(ctx, uri, updated)
		},
		InputSchema: func(ctx context.Context, tool string) json.RawMessage {
			return g.newRequest(ctx).directSchema(tool)
		},
		Instructions: func(ctx context.Context, conversation int64) string {
			return g.newRequest(ctx).handshakeInstructions(conversation)
		},
		ExpectAgent:  g.opts.ExpectAgent,
		Owner:        func(ctx context.Context) string { return g.newRequest(ctx).principalKey() },
		RootsChanged: func() { g.current.Load().fleet.AnnounceRoots() },
		Logger:       g.log,
	}
}

// Serve speaks MCP to one agent over newline-delimited messages, such as
// standard input and output, until in or ctx ends.
func (g *Gateway) Serve(ctx context.Context, in io.Reader, out io.Writer) error {
	wait.Wake(g.hasAgents)
	return g.inbound.ServeStream(ctx, in, out)
}

// Close ends the servers, with all that they started, and closes the store.
func (g *Gateway) Close() error {
	g.reloading.Lock()
	defer g.reloading.Unlock()
	g.stopServing()
	g.current.Load().fleet.Close()

	ctx, cancel := context.WithTimeout(context.Background(), closeWait)
	defer cancel()
	g.inFlight.Wait(ctx)

	g.stopBackground()
	g.background.Wait()
	g.tracer.Close()
	return g.services.Close()
}
