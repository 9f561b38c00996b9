package toolname

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
)

const (
	maxComparedBytes = 256
	minLikeness      = 0.5
)

// Nearest returns up to n of the known ids that a caller who asked for id may have meant,
// likeliest first. It sees through typos, letter case, other separators, and a
// missing or wrong server; it offers nothing that is quite unlike id.
func Nearest(known []string, id string, n int) []string {
	type candidate struct {
		id       string
		likeness float64
	}
	var candidates []candidate
	whole, name := appendPairs(nil, id), appendPairs(nil, withoutServer(id))
	var toolID, toolName []pair
	for _, tool := range known {
		_, bare, _ := strings.Cut(tool, ".")
		toolID, toolName = appendPairs(toolID[:0], tool), appendPairs(toolName[:0], bare)
		byID, byName := likeness(whole, toolID), max(likeness(whole, toolName), likeness(name, toolName))
		if best := max(byID, byName); best >= minLikeness {
			candidates = append(candidates, candidate{tool, best + byID/10}) // of equal names, the likelier server
		}
	}
	slices.SortFunc(candidates, func(a, b candidate) int {
		return cmp.Or(cmp.Compare(b.likeness, a.likeness), cmp.Compare(a.id, b.id))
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

// A pair is two neighbouring characters, in either order so that swapping them costs little.
type pair uint64

// appendPairs appends the sorted pairs of a name's letters and digits, its two ends included.
func appendPairs(pairs []pair, name string) []pair {
	var previous rune
	for _, r := range name[:min(len(name), maxComparedBytes)] {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			r = unicode.ToLower(r)
			pairs, previous = append(pairs, pair(min(previous, r))<<32|pair(max(previous, r))), r
		}
	}
	pairs = append(pairs, pair(previous))
	slices.Sort(pairs)
	return pairs
}

// likeness is the share of pairs that two names have in common, from 0 to 1.
func likeness(a, b []pair) float64 {
	shared := 0
	for i, j := 0, 0; i < len(a) && j < len(b); {
		switch {
		case a[i] < b[j]:
			i++
		case a[i] > b[j]:
			j++
		default:
			shared, i, j = shared+1, i+1, j+1
		}
	}
	return 2 * float64(shared) / float64(len(a)+len(b))
}
