package gateway

import (
	"cmp"
	"context"
	"os"
	"slices"
	"sync"

	"contextweaver/catalog"
	"contextweaver/internal/builtin"
	"contextweaver/internal/config"
	"contextweaver/internal/identity"
	"contextweaver/internal/pack"
	"contextweaver/internal/policy"
	"contextweaver/internal/redact"
)

// A setup is a config and all that follows from it.
type setup struct {
	config   *config.Config
	secrets  *redact.Secrets
	local    *identity.Principal
	builtins *builtin.Set
	fleet    *fleet
	// lastOffers has the last []offer of each offerKind.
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
	snapshots = append(snapshots, opts.Catalogs...)
	if slices.ContainsFunc(snapshots, func(s catalog.Server) bool { return catalog.ServerID(s.Name) == builtin.Server }) {
		return nil, nil, &config.Error{File: cfg.Path, Cause: "catalogs: the server name weaver is reserved for built-in tools; rename it"}
	}
	return cfg, snapshots, nil
}

func (g *Gateway) newSetup(cfg *config.Config, snapshots []catalog.Server) *setup {
	workingDir, _ := os.Getwd()
	s := &setup{config: cfg, secrets: redact.New(cfg.Secrets), local: identity.Local(cmp.Or(cfg.Workspace, workingDir))}
	s.builtins = builtin.New(&builtin.Services{
		Events: g.events, Memories: g.memories, Episodes: g.episodes, Patterns: g.patterns, Meanings: g.meanings,
		Batch: runBatch, Hide: s.secrets.Hide,
		Packs: &pack.Builder{Events: g.events, Memories: g.memories, Artifacts: g.artifacts,
			Policies: func(ctx context.Context, tenant string) []policy.Policy { return g.policies(ctx, cfg).List(tenant) },
		},
	}, cfg.Builtins)
	if len(s.builtins.Catalog.Tools) > 0 {
		snapshots = append(snapshots, s.builtins.Catalog)
	}
	s.fleet = g.startFleet(cfg, snapshots)
	return s
}
