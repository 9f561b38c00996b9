package gateway

import (
	"slices"
	"strings"

	"contextweaver/catalog"
	"contextweaver/internal/app/builtin"
	"contextweaver/internal/app/fleet"
	"contextweaver/internal/base/safetext"
	"contextweaver/router"
)

// maxToolListBytes is the size of a catalog that is listed after a miss: about that of five cards.
const maxToolListBytes = 1200

// matchLines renders matches from start on. A reply that may hold no right tool says so
// first, and ends with what else there is.
func (r *request) matchLines(dir *fleet.Directory, matches []router.Match, start int, opts router.Options) []string {
	if len(matches) == 0 {
		return []string{"No tool fits that. " + r.alternatives(dir, opts.Allow)}
	}
	card := func(match router.Match) string {
		if match.ByMeaning {
			return dir.Card(match.Tool) + " (by meaning)"
		}
		return dir.Card(match.Tool)
	}
	lines := page(matches, start, opts.Limit, card, "No more tools fit that.")
	if start >= len(matches) {
		return lines
	}
	isConvincing := func(match router.Match) bool { return !match.Weak }
	if !slices.ContainsFunc(matches, isConvincing) {
		const warning = "Weak matches: there may be no tool for that."
		lines = slices.Concat([]string{warning}, lines, []string{r.alternatives(dir, opts.Allow)})
	}
	return append(lines, r.instructionsBelowCards(matches[start:])...)
}

// alternatives names the tools that were searched if they are few, and else the servers.
func (r *request) alternatives(dir *fleet.Directory, searched func(*catalog.Tool) bool) string {
	servers := r.visibleServers(dir)
	advice := "Try other words, or a server's path. Servers: " + serverNames(servers) + "."
	if ids := toolList(servers, searched); ids != "" {
		advice += " Tools: " + ids
	}
	return advice
}

// toolList returns the ids of the allowed tools, or "" if there are too many.
// It leaves out the built-in ones, whose number would hide that a catalog is small.
func toolList(servers []catalog.Server, allow func(*catalog.Tool) bool) string {
	var ids []string
	size := 0
	for _, server := range servers {
		for _, tool := range server.Tools {
			if server.Name == builtin.Server || !allow(tool) {
				continue
			}
			size += len(tool.ID) + len(", ")
			if size > maxToolListBytes {
				return ""
			}
			ids = append(ids, safetext.Line(tool.ID, maxToolListBytes))
		}
	}
	return strings.Join(ids, ", ")
}
