package doctor

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"contextweaver/internal/app/shell"
	"contextweaver/internal/base/glob"
	"contextweaver/internal/base/identity"
	"contextweaver/internal/base/toolname"
	"contextweaver/internal/govern/policy"
)

// checkGlobs finds the pinned entries, and the globs of policies, labels and
// firewall.tools, that match no tool, and could match none of a server that is down.
func (c *checker) checkGlobs(down []string) (findings []Finding) {
	ids := shell.ToolIDs()
	for _, tool := range c.gateway.Catalog().Tools() {
		ids = append(ids, tool.ID)
	}
	check := func(kind, name, pattern string) {
		matches := slices.ContainsFunc(ids, func(id string) bool { return glob.Match(pattern, id) })
		mayMatch := slices.ContainsFunc(down, func(server string) bool { return mayMatchToolOf(server, pattern) })
		if matches || mayMatch {
			return
		}
		fix := "correct or remove it; `contextweaver browse --path /` lists the tools"
		if near := toolname.Nearest(ids, pattern, 1); len(near) > 0 {
			fix = "correct or remove it; the nearest tool is " + near[0]
		}
		findings = append(findings, Finding{Check: kind, Name: name, Detail: fmt.Sprintf("%q matches no tool", pattern), Fix: fix})
	}
	for _, pattern := range c.config.Pinned {
		check("pinned", pattern, pattern)
	}
	for _, limits := range c.config.Firewall.Tools {
		check("firewall.tools", limits.Glob, limits.Glob)
	}
	for _, name := range slices.Sorted(maps.Keys(c.config.Guard.Labels)) {
		for _, pattern := range c.config.Guard.Labels[name] {
			if !strings.HasPrefix(pattern, "*") { // That is a net for tools to come.
				check("label", name, pattern)
			}
		}
	}
	for _, p := range c.policiesInForce() {
		for _, pattern := range p.Tools {
			check("policy", p.Name, pattern)
		}
	}
	return findings
}

// mayMatchToolOf reports whether a glob could match a tool of a server whose tools are unknown.
func mayMatchToolOf(server, pattern string) bool {
	if strings.HasPrefix(pattern, server+".") {
		return true
	}
	wildcard := strings.IndexAny(pattern, "*?")
	return wildcard >= 0 && strings.HasPrefix(server, pattern[:wildcard])
}

// policiesInForce returns, once each, the enabled policies that bind the local owner or a principal.
func (c *checker) policiesInForce() (inForce []policy.Policy) {
	tenants := []string{identity.DefaultTenant}
	for _, who := range c.config.Principals {
		tenants = append(tenants, who.Tenant)
	}
	seen := map[[2]string]bool{}
	for _, tenant := range slices.Compact(slices.Sorted(slices.Values(tenants))) {
		for _, p := range c.config.Policies.List(tenant) {
			id := [2]string{p.Tenant, p.Name}
			if p.Enabled && !seen[id] {
				seen[id] = true
				inForce = append(inForce, p)
			}
		}
	}
	return inForce
}
