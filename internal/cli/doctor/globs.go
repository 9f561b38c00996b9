package doctor

import (
	"fmt"
	"slices"
	"strings"

	"contextweaver/internal/base/glob"
	"contextweaver/internal/base/identity"
	"contextweaver/internal/base/toolname"
	"contextweaver/internal/govern/policy"
)

// checkGlobs finds the pinned entries and the policies' globs that match no
// tool, and could match none of a server that is down.
func (e *exam) checkGlobs(down []string) (findings []Finding) {
	var ids []string
	for _, tool := range e.gateway.Catalog().Tools() {
		ids = append(ids, tool.ID)
	}
	check := func(kind, name, pattern string) {
		if slices.ContainsFunc(ids, func(id string) bool { return glob.Match(pattern, id) }) ||
			slices.ContainsFunc(down, func(server string) bool { return mayMatchToolOf(server, pattern) }) {
			return
		}
		fix := "correct or remove it; `contextweaver browse --path /` lists the tools"
		if near := toolname.Nearest(ids, pattern, 1); len(near) > 0 {
			fix = "correct or remove it; the nearest tool is " + near[0]
		}
		findings = append(findings, Finding{Check: kind, Name: name, Detail: fmt.Sprintf("%q matches no tool", pattern), Fix: fix})
	}
	for _, pattern := range e.config.Pinned {
		check("pinned", pattern, pattern)
	}
	for _, p := range e.policiesInForce() {
		for _, pattern := range p.Tools {
			check("policy", p.Name, pattern)
		}
	}
	return findings
}

func mayMatchToolOf(server, pattern string) bool {
	wild := strings.IndexAny(pattern, "*?")
	return strings.HasPrefix(pattern, server+".") || wild >= 0 && strings.HasPrefix(server, pattern[:wild])
}

// policiesInForce returns, once each, the enabled policies that bind the local owner or a principal.
func (e *exam) policiesInForce() (inForce []policy.Policy) {
	tenants := []string{identity.DefaultTenant}
	for _, who := range e.config.Principals {
		tenants = append(tenants, who.Tenant)
	}
	seen := map[[2]string]bool{}
	for _, tenant := range slices.Compact(slices.Sorted(slices.Values(tenants))) {
		for _, p := range e.config.Policies.List(tenant) {
			if id := [2]string{p.Tenant, p.Name}; p.Enabled && !seen[id] {
				seen[id], inForce = true, append(inForce, p)
			}
		}
	}
	return inForce
}
