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
	"contextweaver/internal/app/fleet"
	"contextweaver/internal/app/postcall"
	"contextweaver/internal/app/shell"
	"contextweaver/internal/base/identity"
	"contextweaver/internal/base/secret"
	"contextweaver/internal/base/toolname"
	"contextweaver/internal/govern/authn"
	"contextweaver/internal/govern/masking"
	"contextweaver/internal/govern/policy"
	"contextweaver/internal/memory/contextpack"
)

// A setup is one config and all that is built from it. A reload replaces it whole.
type setup struct {
	config      *config.Config
	secrets     *secret.Secrets
	masker      *masking.Masker // nil unless guard.secrets is mask
	snapshots   []catalog.Server
	auth        *authn.Authenticator
	certificate *tls.Certificate    // nil without tls
	owner       *identity.Principal // the local user, who does not sign in
	builtins    *builtin.Set
	fleet       *fleet.Fleet
	pipeline    *postcall.Pipeline
	// shellHasLabels says that hooks and `run` can add to what the local owner has seen.
	shellHasLabels bool
	offerCache     sync.Map // from offersKey to the []offer that was last listed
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
	cfg.Mode = cmp.Or(opts.Mode, cfg.Mode)
	if cfg.Mode != config.ModeGateway && cfg.Mode != config.ModeTransparent {
		return nil, nil, &config.Error{File: "mode", Cause: "must be gateway or transparent"}
	}
	for _, path := range cfg.Catalogs {
		servers, err := catalog.Load(path)
		if err != nil {
			return nil, nil, &config.Error{File: cfg.Path, Cause: "catalogs: " + err.Error()}
		}
		snapshots = append(snapshots, servers...)
	}
	for _, snapshot := range snapshots {
		if toolname.Server(snapshot.Name) == builtin.Server {
			const cause = "catalogs: the server name weaver is reserved for built-in tools; rename it"
			return nil, nil, &config.Error{File: cfg.Path, Cause: cause}
		}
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
	s := &setup{config: cfg, snapshots: snapshots, owner: identity.Owner(cfg.Workspace, workingDir)}
	if cfg.TLS.CertFile != "" {
		certificate, err := tls.LoadX509KeyPair(cfg.TLS.CertFile, cfg.TLS.KeyFile)
		if err != nil {
			cause := "tls: " + err.Error() + "; cert_file and key_file must be a matching pair in PEM"
			return nil, &config.Error{File: cfg.Path, Cause: cause}
		}
		s.certificate = &certificate
	}
	// A secret that a reload drops may still be in a server's output.
	g.allSecrets = slices.Concat(g.allSecrets, cfg.Secrets)
	slices.Sort(g.allSecrets)
	g.allSecrets = slices.Compact(g.allSecrets)
	s.secrets = secret.New(g.allSecrets)
	if cfg.Guard.MaskSecrets {
		s.masker = masking.New(g.vault, g.allSecrets)
		s.secrets = s.secrets.Then(s.masker.Hide)
	}
	s.shellHasLabels = slices.ContainsFunc(shell.ToolIDs(), func(id string) bool { return cfg.Guard.Labels.Of(id) != "" })
	g.logSecrets.Store(s.secrets)
	s.auth = authn.New(cfg.Principals, cfg.OIDC, g.log)
	return s, nil
}

// activate starts a setup's servers, and puts it in force.
func (g *Gateway) activate(s *setup) {
	g.latestMasker.Store(s.masker)
	s.pipeline = postcall.New(postcall.Options{
		Config:   s.config,
		Services: g.services,
		Secrets:  s.secrets,
		Masker:   s.masker,
		Metrics:  g.metrics,
		Logger:   g.log,
	})
	s.builtins = builtin.New(g.builtinServices(s), s.config.Builtins)
	if len(s.builtins.Catalog.Tools) > 0 {
		s.snapshots = append(s.snapshots, s.builtins.Catalog)
	}
	s.fleet = g.fleets.Start(s.config, s.snapshots)
	g.current.Store(s)
	g.fleets.Activate(s.fleet)
}

func (g *Gateway) builtinServices(s *setup) *builtin.Services {
	return &builtin.Services{
		Events:   g.services.Events,
		Memories: g.services.Memories,
		Episodes: g.services.Episodes,
		Patterns: g.services.Playbooks,
		Meanings: g.services.Embeddings,
		Packs: &contextpack.Builder{
			Events:    g.services.Events,
			Memories:  g.services.Memories,
			Artifacts: g.services.Artifacts,
			Meanings:  g.services.Embeddings,
			Policies: func(ctx context.Context, tenant string) []policy.Policy {
				return g.services.Policies(ctx, s.config).List(tenant)
			},
		},
		Batch:      g.runBatch,
		Hide:       s.secrets.Hide,
		Principals: s.principals,
		Health:     g.health,
		Metrics:    g.metrics.Snapshot,
	}
}

func (s *setup) principals() []*identity.Principal {
	return append(slices.Clone(s.auth.Principals()), s.owner)
}
