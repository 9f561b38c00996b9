package router

import (
	"maps"
	"slices"
	"strings"

	"contextweaver/internal/search/lexical"
)

// learnedQueries index the queries that have led to tools.
type learnedQueries struct {
	index *lexical.Index // nil if there are none
	docs  []int          // the tool of each of its documents
}

// Learn returns a router that also finds each tool by the earlier queries that
// led to it, given by tool id. They replace any that r has learned, and unknown
// ids are ignored. The result shares r's index, so the cost is that of reading
// the queries; r does not change.
func (r *Router) Learn(queries map[string][]string) *Router {
	learner := *r
	learner.learned = learnedQueries{}
	builder := lexical.NewBuilder(1)
	for _, id := range slices.Sorted(maps.Keys(queries)) {
		for _, doc := range r.named[strings.ToLower(id)] {
			if r.tools[doc].ID == id {
				builder.Add(head(strings.Join(queries[id], "\n")))
				learner.learned.docs = append(learner.learned.docs, doc)
			}
		}
	}
	learner.learned.index = builder.Build()
	return &learner
}

func (l learnedQueries) holders(term string) int {
	if l.index == nil {
		return 0
	}
	return l.index.Holders(term)
}
