// Package doctor checks a config, its servers and its store, and says how to mend what is wrong.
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
)

// A Finding is the outcome of one check.
type Finding struct {
	// Check is "config", "store", "server", "pinned" or "policy".
	Check string `json:"check"`
	// Name says which server, pinned glob or policy was checked.
	Name string `json:"name,omitempty"`
	OK   bool   `json:"ok"`
	// Detail is what was found: for a problem, its cause. It is one line, without configured secrets.
	Detail string `json:"detail"`
	// Fix is what to do about a problem.
	Fix string `json:"fix,omitempty"`
}

// Options say what to examine.
type Options struct {
	// Gateway names the config's file, the state directory and the logger.
	Gateway gateway.Options
	// Patience is how long the servers and the store may take.
	Patience time.Duration
	// Progress gets each server's finding as soon as it is known.
	Progress func(Finding)
}

// An exam is one run of the checks on an open gateway.
type exam struct {
	Options
	gateway *gateway.Gateway
	config  *config.Config
	secrets *secret.Secrets
}

// Examine checks that the gateway opens, that the store can be written, that
// each server starts, and that pinned tools and policies name tools that exist.
func Examine(ctx context.Context, opts Options) []Finding {
	cfg, err := config.Load(opts.Gateway.ConfigFile)
	if err != nil {
		return cannotOpen(err)
	}
	g, err := gateway.Open(ctx, opts.Gateway)
	if err != nil {
		return cannotOpen(err)
	}
	e := &exam{Options: opts, gateway: g, config: cfg, secrets: secret.New(cfg.Secrets)}
	findings := e.run(ctx)
	if err := g.Close(); err != nil {
		findings = append(findings, cannotOpen(err)...)
	}
	return findings
}

func cannotOpen(err error) (findings []Finding) {
	wrong, ok := errors.AsType[*config.Error](err)
	if !ok {
		return []Finding{{Check: "store", Detail: err.Error(), Fix: "check --state-dir, or store.url in the config"}}
	}
	for mistake := range strings.SplitSeq(wrong.Error(), "\n") {
		findings = append(findings, Finding{Check: "config", Detail: mistake, Fix: "correct the file; the other checks need it"})
	}
	return findings
}

func (e *exam) run(ctx context.Context) []Finding {
	ctx, cancel := context.WithTimeout(ctx, e.Patience)
	defer cancel()
	var storage Finding
	var checking sync.WaitGroup
	checking.Go(func() { storage = e.checkStore(ctx) })
	servers, down := e.checkServers(ctx)
	checking.Wait()
	findings := slices.Concat([]Finding{e.checkConfig(), storage}, servers, e.checkGlobs(down))
	for i, f := range findings {
		findings[i] = e.shown(f)
	}
	return findings
}

// shown makes a finding fit to print.
func (e *exam) shown(f Finding) Finding {
	clip := func(text string, most int) string { return safetext.Clip(e.secrets.Hide(text), most) }
	f.Name, f.Detail, f.Fix = clip(f.Name, 200), clip(f.Detail, 1000), clip(f.Fix, 300)
	return f
}

func (e *exam) checkConfig() Finding {
	f := Finding{Check: "config", Detail: cmp.Or(e.config.Path, "the defaults")}
	if f.OK = len(e.config.Servers)+len(e.config.Catalogs) > 0; !f.OK {
		f.Detail = "there are no servers in " + f.Detail
		f.Fix = "run `contextweaver init`, or list servers under mcpServers in the file that --config names"
	}
	return f
}
