package gateway

import (
	"cmp"
	"context"
	"crypto/tls"
	"os"
	"slices"
	"sync"

	"contextweaver/catalog"
	"contextweaver/internal/app/builtin"
	"contextweaver/internal/app/config"
	"contextweaver/internal/base/identity"
	"contextweaver/internal/base/secret"
	"contextweaver/internal/base/toolname"
	"contextweaver/internal/govern/authn"
	"contextweaver/internal/govern/policy"
	"contextweaver/internal/memory/contextpack"
)

// A setup is a config and all that follows from it.
type setup struct {
	config      *config.Config
	secrets     *secret.Secrets
	snapshots   []catalog.Server
	auth        *authn.Authenticator
	certificate *tls.Certificate // nil without tls
	local       *identity.Principal
	builtins    *builtin.Set
	fleet       *fleet
	// lastOffers has the last []offer of each offersKey.
	lastOffers sync.Map
}

// A visit is one request: who makes it, under the setup in force when it came.
type visit struct {
	*Gateway
	*setup
	who *identity.Principal
}

// identify begins a visit. With no principal in ctx, the caller is the local owner.
func (g *Gateway) identify(ctx context.Context) *visit {
	now := g.current.Load()
	return &visit{Gateway: g, setup: now, who: cmp.Or(identity.From(ctx), now.local)}
}

// allows reports whether a tool exists for the visitor.
func (v *visit) allows(tool *catalog.Tool) bool {
	if tool.Server == builtin.Server {
		if permission := v.builtins.Permission(tool.Name); permission != "" && !v.who.Has(permission) {
			return false
		}
	}
	return v.who.MayCall(tool.ID)
}

// load reads the config, and the snapshots that it names.
func load(opts Options) (cfg *config.Config, snapshots []catalog.Server, err error) {
	if opts.Config != "" {
		cfg, err = config.Parse(opts.Config)
	} else {
		cfg, err = config.Load(opts.ConfigFile)
	}
	if err != nil {
		return nil, nil, err
	}
	if cfg.Mode = cmp.Or(opts.Mode, cfg.Mode); cfg.Mode != config.ModeGateway && cfg.Mode != config.ModeTransparent {
		return nil, nil, &config.Error{File: "mode", Cause: "must be gateway or transparent"}
	}
	for _, path := range cfg.Catalogs {
		servers, err := catalog.Load(path)
		if err != nil {
			return nil, nil, &config.Error{File: cfg.Path, Cause: "catalogs: " + err.Error()}
		}
		snapshots = append(snapshots, servers...)
	}
	if slices.ContainsFunc(snapshots, func(s catalog.Server) bool { return toolname.Server(s.Name) == builtin.Server }) {
		return nil, nil, &config.Error{File: cfg.Path, Cause: "catalogs: the server name weaver is reserved for built-in tools; rename it"}
	}
	return cfg, snapshots, nil
}

// prepare reads and checks all that a setup needs, and starts nothing.
func (g *Gateway) prepare() (*setup, error) {
	cfg, snapshots, err := load(g.opts)
	if err != nil {
		return nil, err
	}
	workingDir, _ := os.Getwd()
	s := &setup{config: cfg, snapshots: snapshots, local: identity.Local(cmp.Or(cfg.Workspace, workingDir))}
	if cfg.TLS.CertFile != "" {
		certificate, err := tls.LoadX509KeyPair(cfg.TLS.CertFile, cfg.TLS.KeyFile)
		if err != nil {
			return nil, &config.Error{File: cfg.Path, Cause: "tls: " + err.Error() + "; cert_file and key_file must be a matching pair in PEM"}
		}
		s.certificate = &certificate
	}
	// A secret that a reload drops may still be in a server's output.
	g.everySecret = slices.Compact(slices.Sorted(slices.Values(slices.Concat(g.everySecret, cfg.Secrets))))
	s.secrets = secret.New(g.everySecret)
	g.logSecrets.Store(s.secrets)
	s.auth = authn.New(cfg.Principals, cfg.OIDC, g.log)
	return s, nil
}

// activate starts a setup's servers, and puts it in force.
func (g *Gateway) activate(s *setup, old *fleet) {
	s.builtins = builtin.New(&builtin.Services{
		Events: g.events, Memories: g.memories, Episodes: g.episodes, Patterns: g.patterns, Meanings: g.meanings,
		Packs: &contextpack.Builder{
			Events: g.events, Memories: g.memories, Artifacts: g.artifacts,
			Policies: func(ctx context.Context, tenant string) []policy.Policy {
				return g.policies(ctx, s.config).List(tenant)
			},
		},
		Batch: runBatch, Hide: s.secrets.Hide, Principals: s.principals, Health: g.health, Metrics: g.metrics.Snapshot,
	}, s.config.Builtins)
	if len(s.builtins.Catalog.Tools) > 0 {
		s.snapshots = append(s.snapshots, s.builtins.Catalog)
	}
	s.fleet = g.startFleet(s.config, s.snapshots, old)
	g.current.Store(s)
	g.changes.note()
}

func (s *setup) principals() []*identity.Principal {
	return append(slices.Clone(s.auth.Principals()), s.local)
}
