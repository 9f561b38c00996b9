package main

import (
	"cmp"
	"maps"
	"slices"

	"contextweaver/catalog"
	"contextweaver/internal/search/lexical"
)

// plainBM25 is the baseline: the lower-case words of names and descriptions,
// with no stemming, stop words or fields.
func plainBM25(tools []*catalog.Tool) ranker {
	const k1, b = 1.2, 0.75
	counts := map[string]map[int]float64{}
	lengths := make([]float64, len(tools))
	var meanLength float64
	for doc, tool := range tools {
		for _, word := range plainWords(tool.Name + " " + tool.Description) {
			if counts[word] == nil {
				counts[word] = map[int]float64{}
			}
			counts[word][doc]++
			lengths[doc]++
		}
		meanLength += lengths[doc] / float64(len(tools))
	}
	return func(query string) (best []*catalog.Tool) {
		scores := map[int]float64{}
		for _, word := range plainWords(query) {
			rarity := float64(lexical.Rarity(len(counts[word]), len(tools)))
			for doc, n := range counts[word] {
				scores[doc] += rarity * n * (k1 + 1) / (n + k1*(1-b+b*lengths[doc]/meanLength))
			}
		}
		// Of tools with the same score, the earlier one wins.
		byScore := func(x, y int) int { return cmp.Or(cmp.Compare(scores[x], scores[y]), y-x) }
		for range min(cards, len(scores)) {
			doc := slices.MaxFunc(slices.Collect(maps.Keys(scores)), byScore)
			best = append(best, tools[doc])
			delete(scores, doc)
		}
		return best
	}
}
