package gateway

import (
	"context"
	"slices"
	"strings"

	"contextweaver/catalog"
	"contextweaver/internal/app/builtin"
	"contextweaver/internal/base/glob"
	"contextweaver/router"
)

// search ranks tools by words, by what was learned from use and, given a provider, by meaning.
func (v *visit) search(ctx context.Context, dir *directory, query string, opts router.Options) []*catalog.Tool {
	query = v.secrets.Hide(query) // it may be stored, and sent to the provider
	if provider := v.meanings.For(ctx, v.who.Tenant); provider != nil {
		opts.Similarity = provider.Tools.Similarity(ctx, dir.Catalog, query)
	}
	ranker := v.lessons.Router(ctx, v.who.Tenant, dir.router())
	matches := ranker.Search(query, opts)
	if !strings.Contains(strings.ToLower(query), builtin.Server) {
		matches = uncrowd(matches, ranker, query, opts)
	}
	tools, ids := make([]*catalog.Tool, len(matches)), make([]string, len(matches))
	for i, match := range matches {
		tools[i], ids[i] = match.Tool, match.Tool.ID
	}
	v.lessons.Browsed(v.who.Tenant, v.who.Name, query, ids)
	return tools
}

// uncrowd leaves built-in tools one card in five, and those that no other tool has a use for.
func uncrowd(matches []router.Match, ranker *router.Router, query string, opts router.Options) []router.Match {
	isOwn := func(match router.Match) bool { return match.Tool.Server == builtin.Server }
	own := slices.DeleteFunc(slices.Clone(matches), func(match router.Match) bool { return !isOwn(match) })
	share := (opts.Limit + defaultCards - 1) / defaultCards
	if len(own) <= share {
		return matches
	}
	allowed := opts.Allow
	opts.Allow = func(tool *catalog.Tool) bool { return tool.Server != builtin.Server && allowed(tool) }
	others := ranker.Search(query, opts)
	matches = slices.DeleteFunc(matches, func(match router.Match) bool { return slices.Contains(own[share:], match) })
	for _, match := range append(others, own[share:]...) {
		if len(matches) < opts.Limit && !slices.ContainsFunc(matches, func(m router.Match) bool { return m.Tool == match.Tool }) {
			matches = append(matches, match)
		}
	}
	return matches
}

// servers returns the servers as the visitor may know them, with the tools that exist for it.
func (v *visit) servers(dir *directory) []catalog.Server {
	var servers []catalog.Server
	for _, server := range dir.Servers() {
		if v.who.Tools != nil || server.Name == builtin.Server {
			server.Tools = slices.DeleteFunc(slices.Clone(server.Tools), func(tool *catalog.Tool) bool { return !v.allows(tool) })
		}
		if len(server.Tools) > 0 || v.knowsOf(server.Name) {
			servers = append(servers, server)
		}
	}
	return servers
}

// knowsOf reports whether one of the visitor's grants is for a server, whatever tools that has now.
func (v *visit) knowsOf(serverID string) bool {
	return v.who.Tools == nil || slices.ContainsFunc(v.who.Tools, func(grant string) bool {
		servers, _, _ := strings.Cut(grant, ".")
		return glob.Match(servers, serverID)
	})
}
