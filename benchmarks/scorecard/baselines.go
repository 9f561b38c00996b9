package main

import (
	"cmp"
	"slices"
	"sort"
	"strings"

	"contextweaver/internal/base/tokens"
	"contextweaver/internal/search/lexical"
)

// maxPassageBytes cuts a long line, such as minified JSON, into parts that BM25 can choose among.
const maxPassageBytes = 400

// baselines are what a few lines of code do in a budget.
func baselines(budget int) []method {
	infallible := func(pass func(payload, intent string) string) passFunc {
		return func(payload, intent string) (string, error) { return pass(payload, intent), nil }
	}
	return []method{
		{"BM25", infallible(func(payload, intent string) string { return bestPassages(payload, intent, budget) })},
		{"tail cut", infallible(func(payload, _ string) string { return suffix(payload, budget) })},
		{"head and tail cut", infallible(func(payload, _ string) string {
			start := tokens.Prefix(payload, budget/2)
			return start + suffix(payload[len(start):], budget/2)
		})},
	}
}

// suffix returns the longest end of text that has at most budget tokens.
func suffix(text string, budget int) string {
	text = text[max(0, len(text)-12*budget):]
	return text[sort.Search(len(text), func(start int) bool { return tokens.Count(text[start:]) <= budget }):]
}

// bestPassages returns the passages that BM25 ranks highest for the intent, in their own order.
// If none has a word of it, it returns the end of the payload.
func bestPassages(payload, intent string, budget int) string {
	passages, builder := passagesOf(payload), lexical.NewBuilder(1)
	for _, passage := range passages {
		builder.Add(passage)
	}
	hits := builder.Build().Search(lexical.Terms(intent), len(passages), nil)
	if len(hits) == 0 {
		return suffix(payload, budget)
	}
	var kept []lexical.Hit
	for _, hit := range hits {
		if cost := tokens.Count(passages[hit.Doc]); cost <= budget {
			budget -= cost
			kept = append(kept, hit)
		}
	}
	slices.SortFunc(kept, func(a, b lexical.Hit) int { return cmp.Compare(a.Doc, b.Doc) })
	var text strings.Builder
	for _, hit := range kept {
		text.WriteString(passages[hit.Doc])
	}
	return text.String()
}

// passagesOf cuts a payload into runs of whole lines where it can, so that a match brings its neighbours.
func passagesOf(payload string) (passages []string) {
	for len(payload) > maxPassageBytes {
		end := maxPassageBytes
		if lineEnd := strings.LastIndexByte(payload[:end], '\n'); lineEnd >= 0 {
			end = lineEnd + 1
		}
		passages, payload = append(passages, payload[:end]), payload[end:]
	}
	return append(passages, payload)
}
