package gateway

import (
	"context"
	"slices"
	"strings"

	"contextweaver/catalog"
	"contextweaver/internal/app/builtin"
	"contextweaver/internal/app/fleet"
	"contextweaver/router"
)

// search ranks tools by words, by what was learned from use and, given a provider, by meaning.
func (r *request) search(ctx context.Context, dir *fleet.Directory, query string, opts router.Options) []router.Match {
	query = r.secrets.Hide(query) // it may be stored, and sent to the provider
	if provider := r.services.Embeddings.For(ctx, r.who.Tenant); provider != nil {
		opts.Similarity = provider.Tools.Similarity(ctx, dir.Catalog, query)
	}
	ranker := r.services.ToolUsage.Router(ctx, r.who.Tenant, dir.Router())
	matches := ranker.Search(query, opts)
	asksForBuiltins := strings.Contains(strings.ToLower(query), builtin.Server)
	if !asksForBuiltins {
		matches = limitBuiltins(matches, ranker, query, opts)
	}
	ids := make([]string, len(matches))
	for i, match := range matches {
		ids[i] = match.Tool.ID
	}
	r.services.ToolUsage.Browsed(r.who.Tenant, r.who.Name, query, ids)
	return matches
}

// limitBuiltins keeps the many built-in tools from pushing the servers' tools off the page.
// They may take one place in five. Those beyond that move to the end, and stay only if there is room.
func limitBuiltins(matches []router.Match, ranker *router.Router, query string, opts router.Options) []router.Match {
	quota := (opts.Limit + defaultCards - 1) / defaultCards
	var kept, surplus []router.Match
	for _, match := range matches {
		switch {
		case match.Tool.Server != builtin.Server:
			kept = append(kept, match)
		case quota > 0:
			kept = append(kept, match)
			quota--
		default:
			surplus = append(surplus, match)
		}
	}
	if len(surplus) == 0 {
		return matches
	}

	allowed := opts.Allow
	opts.Allow = func(tool *catalog.Tool) bool { return tool.Server != builtin.Server && allowed(tool) }
	for _, candidate := range slices.Concat(ranker.Search(query, opts), surplus) {
		if len(kept) >= opts.Limit {
			break
		}
		if !slices.ContainsFunc(kept, func(match router.Match) bool { return match.Tool == candidate.Tool }) {
			kept = append(kept, candidate)
		}
	}
	return kept
}
