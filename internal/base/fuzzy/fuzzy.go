// Package fuzzy finds what a misspelt word or name may have meant.
//
// [Distance] counts the slips between two words. [Pairs] compare longer names, whose
// words may come in any order. A [Speller] searches a large vocabulary without
// comparing each of its words.
package fuzzy

import (
	"slices"
	"unicode"
)

// Distance counts the insertions, deletions, changes and swaps of neighbouring bytes that
// turn a into b: the optimal string alignment distance. Its cost is len(a) times len(b).
func Distance(a, b string) int {
	// Three rows of the usual table, in which row[j] is the distance to b[:j].
	width := len(b) + 1
	cells := slices.Grow(make([]int, 0, 128), 3*width)[:3*width] // on the stack, for a word
	older, previous, row := cells[:width], cells[width:2*width], cells[2*width:]
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		older, previous, row = previous, row, older
		row[0] = i + 1
		for j := range len(b) {
			if a[i] == b[j] {
				row[j+1] = previous[j]
				continue
			}
			row[j+1] = 1 + min(previous[j], previous[j+1], row[j])
			swapped := i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j]
			if swapped {
				row[j+1] = min(row[j+1], older[j-1]+1)
			}
		}
	}
	return row[len(b)]
}

// maxNameBytes is how much of a name is compared.
const maxNameBytes = 256

// Pairs are the neighbouring letters and digits of a name, its two ends included. They ignore
// case, separators and the order within a pair, so that swapping two letters costs little.
type Pairs []uint64

// Read replaces p with the pairs of name, and reuses its memory.
func (p *Pairs) Read(name string) {
	pairs := (*p)[:0]
	var previous rune // zero stands for an end
	for _, r := range name[:min(len(name), maxNameBytes)] {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			r = unicode.ToLower(r)
			pairs = append(pairs, pair(previous, r))
			previous = r
		}
	}
	pairs = append(pairs, pair(previous, 0))
	slices.Sort(pairs)
	*p = pairs
}

func pair(a, b rune) uint64 { return uint64(min(a, b))<<32 | uint64(max(a, b)) }

// Similarity is the share of their pairs that two names have in common, from 0 to 1.
func (p Pairs) Similarity(other Pairs) float64 {
	shared := 0
	for i, j := 0, 0; i < len(p) && j < len(other); {
		switch {
		case p[i] < other[j]:
			i++
		case p[i] > other[j]:
			j++
		default:
			shared++
			i++
			j++
		}
	}
	return dice(shared, len(p), len(other))
}

// dice is the Sørensen–Dice coefficient of two sets, given their sizes and that of their intersection.
func dice(shared, a, b int) float64 { return 2 * float64(shared) / float64(a+b) }
