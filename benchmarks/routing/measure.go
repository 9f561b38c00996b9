package main

import (
	"math/rand/v2"
	"slices"
	"strings"
	"unicode"

	"contextweaver/catalog"
	"contextweaver/internal/base/tokens"
	"contextweaver/router"
)

const (
	cards          = 5
	lessonsPerTool = 10 // as many as the gateway keeps
)

// A ranker returns the tools on the cards for a query.
type ranker func(query string) []*catalog.Tool

// figures are means over queries.
type figures struct {
	recall1, recall5, mrr, tokens float64
	doubts                        doubts
}

func (f *figures) add(g figures, share float64) {
	f.recall1 += g.recall1 * share
	f.recall5 += g.recall5 * share
	f.mrr += g.mrr * share
	f.tokens += g.tokens * share
	f.doubts.wrong += g.doubts.wrong * share
	f.doubts.right += g.doubts.right * share
}

func measure(queries []query, rank ranker) figures {
	var mean figures
	cost := map[*catalog.Tool]int{}
	for _, q := range queries {
		var f figures
		for i, tool := range rank(q.Text) {
			if cost[tool] == 0 {
				cost[tool] = tokens.Count(router.Card(tool) + "\n")
			}
			f.tokens += float64(cost[tool])
			if !slices.Contains(q.Gold, tool.ID) {
				continue
			}
			f.recall5 += 1 / float64(len(q.Gold))
			f.mrr = max(f.mrr, 1/float64(i+1))
			if i == 0 {
				f.recall1 = f.recall5
			}
		}
		mean.add(f, 1/float64(len(queries)))
	}
	return mean
}

// halve shuffles queries, and returns one half as lessons and the other to measure.
func halve(queries []query) (lessons map[string][]string, rest []query) {
	queries = slices.Clone(queries)
	rand.New(rand.NewPCG(1, 1)).Shuffle(len(queries), func(i, j int) { queries[i], queries[j] = queries[j], queries[i] })
	lessons = map[string][]string{}
	for _, q := range queries[:len(queries)/2] {
		if id := q.Gold[0]; len(lessons[id]) < lessonsPerTool {
			lessons[id] = append(lessons[id], q.Text)
		}
	}
	return lessons, queries[len(queries)/2:]
}

func plainWords(text string) []string {
	return strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}
