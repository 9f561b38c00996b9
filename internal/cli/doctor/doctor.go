// Package doctor checks a config, its servers, its store and the clients' hooks, and says how to fix what is wrong.
//
// [Run] does the work of `contextweaver doctor`, and returns a [Finding] for each check.
package doctor

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"contextweaver/gateway"
	"contextweaver/internal/app/config"
	"contextweaver/internal/base/safetext"
	"contextweaver/internal/base/secret"
	"contextweaver/internal/cli/install"
	"contextweaver/internal/store"
)

// A Finding is the outcome of one check.
type Finding struct {
	// Check is "config", "store", "model", "server", "tools", "pinned", "policy" or "hooks".
	Check string `json:"check"`
	// Name says which server, pinned glob, policy or client was checked.
	Name string `json:"name,omitempty"`
	OK   bool   `json:"ok"`
	// Warning is set if it is no problem, but a person should look.
	Warning bool `json:"warning,omitempty"`
	// Detail is what was found: for a problem, its cause. It is one line, without configured secrets.
	Detail string `json:"detail"`
	// Fix is what to do about a problem or a warning.
	Fix string `json:"fix,omitempty"`
}

// Options say what to check.
type Options struct {
	// Gateway names the config's file, the state directory and the logger.
	Gateway gateway.Options
	// Hooks is the state of the clients' hooks.
	Hooks []install.HookStatus
	// Timeout is how long the servers and the store may take.
	Timeout time.Duration
	// Starting is called before the wait for the servers, if there are any.
	Starting func()
	// Progress gets each server's finding as soon as it is known.
	Progress func(Finding)
}

// A checker runs the checks on an open gateway.
type checker struct {
	Options
	gateway *gateway.Gateway
	config  *config.Config
	secrets *secret.Secrets
}

// Run checks that the gateway opens, that the store can be written and read, that
// each server starts, and that pinned tools and policies name tools that exist.
func Run(ctx context.Context, opts Options) []Finding {
	cfg, err := config.Load(opts.Gateway.ConfigFile)
	if err != nil {
		return cannotOpen(err)
	}
	if len(cfg.Servers) > 0 {
		opts.Starting()
	}
	g, err := gateway.Open(ctx, opts.Gateway)
	if err != nil {
		return cannotOpen(err)
	}
	c := &checker{Options: opts, gateway: g, config: cfg, secrets: secret.New(cfg.Secrets)}
	findings := c.run(ctx)
	if err := g.Close(); err != nil {
		findings = append(findings, cannotOpen(err)...)
	}
	return append(findings, c.checkPins(ctx)...)
}

// cannotOpen turns the gateway's error into findings: one for each mistake in the config, or else one for the store.
func cannotOpen(err error) (findings []Finding) {
	if errors.Is(err, store.ErrDamaged) {
		return []Finding{{Check: "store", Detail: err.Error(), Fix: repairFix}}
	}
	configErr, ok := errors.AsType[*config.Error](err)
	if !ok {
		return []Finding{{Check: "store", Detail: err.Error(), Fix: "check --state-dir, or store.url in the config"}}
	}
	for mistake := range strings.SplitSeq(configErr.Error(), "\n") {
		findings = append(findings, Finding{Check: "config", Detail: mistake, Fix: "correct the file; the other checks need it"})
	}
	return findings
}

func (c *checker) run(ctx context.Context) []Finding {
	ctx, cancel := context.WithTimeout(ctx, c.Timeout)
	defer cancel()
	var storage Finding
	var checking sync.WaitGroup
	checking.Go(func() { storage = c.checkStore(ctx) })
	var models []Finding
	checking.Go(func() { models = c.checkModels(ctx) })
	servers, down := c.checkServers(ctx)
	checking.Wait()
	findings := slices.Concat([]Finding{c.checkConfig(), storage}, models, servers, c.checkGlobs(down), c.checkHooks())
	for i, f := range findings {
		findings[i] = c.printable(f)
	}
	return findings
}

// printable masks the secrets in a finding, and cuts each of its texts to one short line.
func (c *checker) printable(f Finding) Finding {
	clip := func(text string, maxBytes int) string { return safetext.Clip(c.secrets.Hide(text), maxBytes) }
	f.Name = clip(f.Name, 200)
	f.Detail = clip(f.Detail, 1000)
	f.Fix = clip(f.Fix, 300)
	return f
}

func (c *checker) checkConfig() Finding {
	f := Finding{Check: "config", Detail: cmp.Or(c.config.Path, "the defaults")}
	f.OK = len(c.config.Servers)+len(c.config.Catalogs) > 0 || c.hasHooks()
	if !f.OK {
		f.Detail = "there are no servers in " + f.Detail
		f.Fix = "run `contextweaver init` or `contextweaver init --hooks`, or list servers under mcpServers in the file that --config names"
	}
	return f
}
