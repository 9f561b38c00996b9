package toolname

import (
	"cmp"
	"slices"
	"strings"

	"contextweaver/internal/base/fuzzy"
)

const minSimilarity = 0.5

// Nearest returns up to n of the known ids that a caller who asked for id may have meant,
// likeliest first. It sees through typos, letter case, other separators, and a
// missing or wrong server; it offers nothing that is quite unlike id.
func Nearest(known []string, id string, n int) []string {
	type candidate struct {
		id    string
		score float64
	}
	var candidates []candidate
	var askedID, askedName, toolID, toolName fuzzy.Pairs
	askedID.Read(id)
	askedName.Read(withoutServer(id))
	for _, tool := range known {
		_, name, _ := strings.Cut(tool, ".")
		toolID.Read(tool)
		toolName.Read(name)
		byID := askedID.Similarity(toolID)
		best := max(byID, askedID.Similarity(toolName), askedName.Similarity(toolName))
		if best >= minSimilarity {
			// Among tools of one name, a little of the whole id picks the likelier server.
			candidates = append(candidates, candidate{tool, best + byID/10})
		}
	}
	slices.SortFunc(candidates, func(a, b candidate) int {
		return cmp.Or(cmp.Compare(b.score, a.score), cmp.Compare(a.id, b.id))
	})
	var ids []string
	for _, best := range candidates[:min(n, len(candidates))] {
		ids = append(ids, best.id)
	}
	return ids
}

// withoutServer drops what looks like a server's name, in the spellings that clients use.
func withoutServer(id string) string {
	if i := strings.LastIndex(id, "__"); i >= 0 {
		return id[i+len("__"):]
	}
	return id[strings.IndexAny(id, "./:")+1:]
}
