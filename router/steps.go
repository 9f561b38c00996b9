package router

import (
	"slices"
	"strings"

	"contextweaver/internal/search/lexical"
)

const (
	maxSteps = 4
	// maxStepsBytes is the longest query read as a list of steps: a longer one is pasted text.
	maxStepsBytes = 600
)

// bestForSteps returns the best tool for each step of a request with several,
// so that similar tools for one step do not take every card.
func (r *Router) bestForSteps(s *scratch, query string, concepts []concept, opts Options) []int {
	if len(query) > maxStepsBytes {
		return nil
	}
	steps := splitSteps(query)
	if len(steps) < 2 || len(steps) > maxSteps {
		return nil
	}
	var docs []int
	for _, step := range steps {
		terms := distinctTerms(step)
		own := slices.DeleteFunc(slices.Clone(concepts), func(c concept) bool { return !slices.Contains(terms, c.term) })
		if len(own) > 1 {
			r.score(s, own)
			docs = append(docs, r.best(s.scores, 1, opts)...)
		}
	}
	return docs
}

// splitSteps cuts a request after "then" and ";", and where an action follows "and" or a comma.
func splitSteps(query string) []string {
	var steps []string
	words := strings.Fields(query)
	start := 0
	for i := 1; i < len(words); i++ {
		previous := strings.ToLower(words[i-1])
		joined := previous == "and" || strings.HasSuffix(previous, ",")
		separated := previous == "then" || strings.HasSuffix(previous, ";")
		newAction := joined && isAction(lexical.Term(words[i]))
		if separated || newAction {
			steps = append(steps, strings.Join(words[start:i], " "))
			start = i
		}
	}
	return append(steps, strings.Join(words[start:], " "))
}
