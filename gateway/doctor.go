package gateway

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"contextweaver/catalog"
	"contextweaver/internal/glob"
	"contextweaver/internal/oneline"
	"contextweaver/internal/store"
	"contextweaver/internal/supervise"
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

// Diagnose checks that the store can be written, that each server starts
// before ctx ends, and that pinned tools and policies name tools that exist.
// progress, unless nil, gets each server's finding as it is known, one at a time.
func (g *Gateway) Diagnose(ctx context.Context, progress func(Finding)) []Finding {
	v := g.identify(ctx)
	var storage Finding
	var checking sync.WaitGroup
	var reporting sync.Mutex
	checking.Go(func() { storage = v.shown(v.diagnoseStore(ctx)) })
	servers := make([]Finding, len(v.fleet.servers))
	for i, s := range v.fleet.servers {
		checking.Go(func() {
			if servers[i] = v.shown(s.diagnose(ctx)); progress != nil {
				reporting.Lock()
				defer reporting.Unlock()
				progress(servers[i])
			}
		})
	}
	checking.Wait()
	return slices.Concat([]Finding{v.shown(v.diagnoseConfig()), storage}, servers, v.diagnoseGlobs())
}

// shown makes a finding fit to print.
func (v *visit) shown(f Finding) Finding {
	f.Name, f.Detail = oneline.Clip(v.secrets.Hide(f.Name), 200), oneline.Clip(v.secrets.Hide(f.Detail), 1000)
	return f
}

func (v *visit) diagnoseConfig() Finding {
	f := Finding{Check: "config", Detail: cmp.Or(v.config.Path, "the defaults")}
	if f.OK = len(v.fleet.servers)+len(v.config.Catalogs)+len(v.opts.Catalogs) > 0; !f.OK {
		f.Detail = "there are no servers in " + f.Detail
		f.Fix = "run `contextweaver init`, or list servers under mcpServers in the file that --config names"
	}
	return f
}

func (v *visit) diagnoseStore(ctx context.Context) Finding {
	place, fix := v.opts.StateDir, "make the state directory writable with space to spare, or name another with --state-dir"
	if v.config.Store.URL != "" {
		place, fix = "PostgreSQL", "check store.url, that the database is up, and that its user may write"
	}
	if err := writeAndErase(ctx, v.kv); err != nil {
		return Finding{Check: "store", Detail: err.Error(), Fix: fix}
	}
	return Finding{Check: "store", OK: true, Detail: "wrote and read in " + place}
}

func writeAndErase(ctx context.Context, kv store.KV) error {
	key, value := store.Key("health", rand.Text()), []byte("probe")
	var write, erase store.Batch
	write.Put(key, value)
	erase.Delete(key)
	if err := kv.Commit(ctx, write); err != nil {
		return err
	}
	item, err := kv.Get(ctx, key)
	if err == nil && !bytes.Equal(item.Value, value) {
		err = errors.New("it gave back something other than what was written")
	}
	return cmp.Or(err, kv.Commit(context.WithoutCancel(ctx), erase))
}

func (s *server) diagnose(ctx context.Context) Finding {
	f := Finding{Check: "server", Name: s.ID}
	if err := s.wait(ctx); err != nil {
		cause := cmp.Or(s.err(), err)
		f.Detail, f.Fix = cause.Error(), s.remedy(cause)
		return f
	}
	listed := s.listing()
	offered := len(s.filter(listed).Tools)
	f.Detail = fmt.Sprintf("offers %d of its %d tools", offered, len(listed.Tools))
	if f.OK = offered > 0 || len(listed.Tools) == 0; !f.OK {
		f.Fix = "widen include_tools or narrow exclude_tools; both match the server's own tool names"
	}
	return f
}

func (s *server) remedy(cause error) string {
	switch {
	case s.Problem != nil:
		return "mend that, or give the server `disabled: true`"
	case errors.Is(cause, supervise.ErrStarting):
		return "allow more time if it installs itself on first use; else check that it speaks MCP"
	case s.URL != "":
		return "check its url and headers, and that it is up; if it uses OAuth, run `contextweaver login " + s.ID + "`"
	default:
		return "check that its command is installed and runs in a shell with the same args, env and cwd"
	}
}

// diagnoseGlobs finds the pinned entries and the policies' globs that match no tool.
func (v *visit) diagnoseGlobs() []Finding {
	all := v.fleet.directory()
	var findings []Finding
	check := func(kind, name, pattern string) {
		if v.fleet.mayOffer(pattern) {
			return
		}
		fix := "correct or remove it; `contextweaver browse --path /` lists the tools"
		if near := all.Nearest(pattern, 1, v.allows); len(near) > 0 {
			fix = "correct or remove it; the nearest tool is " + oneline.Clip(v.secrets.Hide(near[0]), 200)
		}
		findings = append(findings, v.shown(Finding{Check: kind, Name: name, Detail: fmt.Sprintf("%q matches no tool", pattern), Fix: fix}))
	}
	for _, pattern := range v.config.Pinned {
		check("pinned", pattern, pattern)
	}
	tenants := []string{}
	for _, who := range v.principals() {
		tenants = append(tenants, who.Tenant)
	}
	seen := map[[2]string]bool{}
	for _, tenant := range slices.Compact(slices.Sorted(slices.Values(tenants))) {
		for _, p := range v.config.Policies.List(tenant) {
			if id := [2]string{p.Tenant, p.Name}; p.Enabled && !seen[id] {
				seen[id] = true
				for _, pattern := range p.Tools {
					check("policy", p.Name, pattern)
				}
			}
		}
	}
	return findings
}

// mayOffer reports whether a glob matches a tool, or could match one of a server that is not up.
func (f *fleet) mayOffer(pattern string) bool {
	literal, wild := pattern, strings.IndexAny(pattern, "*?")
	if wild >= 0 {
		literal = pattern[:wild]
	}
	return slices.ContainsFunc(f.directory().Tools(), func(tool *catalog.Tool) bool { return glob.Match(pattern, tool.ID) }) ||
		slices.ContainsFunc(f.servers, func(s *server) bool {
			return s.err() != nil && (strings.HasPrefix(literal, s.ID+".") || wild >= 0 && strings.HasPrefix(s.ID, literal))
		})
}
