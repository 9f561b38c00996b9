// Package tokens measures text in cl100k_base tokens: exactly with [Count],
// which loads a tokenizer on first use, or cheaply with [Estimate].
package tokens

import "sort"

// chunkBytes bounds what the tokenizer sees at once, since its time grows with
// the square of an unbroken run.
const chunkBytes = 1024

// Preload begins to load the vocabulary, which takes about 5 ms, for a caller that has other work first.
func Preload() { go cl100k() }

// Count returns the number of tokens in s. Special tokens count as ordinary
// text. It is exact, except that a run of over 1 KB in which no word or number
// ends is counted in pieces, each of which may add a token.
func Count(s string) int {
	total := 0
	for s != "" {
		end := chunkEnd(s)
		total += countChunk(s[:end])
		s = s[end:]
	}
	return total
}

// Prefix returns the longest prefix of s that ends on a rune boundary and has
// at most budget tokens. Its cost depends on the budget, not on the size of s.
func Prefix(s string, budget int) string {
	for start := 0; start < len(s); {
		chunk := s[start : start+chunkEnd(s[start:])]
		n := countChunk(chunk)
		if n > budget {
			return s[:start+fit(chunk, budget)]
		}
		budget -= n
		start += len(chunk)
	}
	return s
}

// fit returns the length of the longest prefix of chunk within budget.
func fit(chunk string, budget int) int {
	var cuts []int
	for i := range chunk {
		cuts = append(cuts, i)
	}
	over := func(i int) bool { return countChunk(chunk[:cuts[i]]) > budget }
	best := max(sort.Search(len(cuts), over)-1, 0)
	// Half a word can cost more than the whole of it, so look a little further.
	const lookahead = 16
	for i := min(best+lookahead, len(cuts)-1); i > best; i-- {
		if !over(i) {
			return cuts[i]
		}
	}
	return cuts[best]
}

// chunkEnd returns where the first chunk of s ends: if possible at the end of a
// word or a number, which no token crosses.
func chunkEnd(s string) int {
	if len(s) <= chunkBytes {
		return len(s)
	}
	var boundary, lastRune int
	var prev rune
	for i, r := range s {
		if i > chunkBytes {
			break
		}
		if endsWord(prev, r) {
			boundary = i
		}
		prev, lastRune = r, i
	}
	if boundary == 0 {
		return lastRune
	}
	return boundary
}
