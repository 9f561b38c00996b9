// Package firewall replaces a large tool result with a short text that keeps
// the answer: what the result is, the records that match an intent, those that
// stand out, and how to see the rest.
//
// Begin with [Summarize]. It calls no model and keeps no state, so the same
// input always gives the same summary.
//
// Later releases keep every name here and its meaning, and may add fields to
// structs. The wording of a summary is meant for a model, and may improve.
package firewall

import (
	"contextweaver/internal/results/records"
	"contextweaver/internal/results/summary"
)

const (
	defaultBudget = 700
	maxBudget     = 1 << 24
)

// Options say what a summary is for. The zero value gives a general summary.
type Options struct {
	// Intent is what the caller wants to learn, in plain words. The records that
	// match it come first. If it is empty, those that stand out do.
	Intent string

	// Hint is further text that may point at records, such as the values of the
	// call's arguments. It counts for much less than Intent.
	Hint string

	// Budget is the most that Summary.Text may take, in cl100k_base tokens.
	// Zero or less means 700.
	Budget int

	// Handle names the stored result. If it is empty, the summary says that
	// nothing was stored and offers no view.
	Handle string
}

// A Summary stands in for a result. All of its text is valid UTF-8.
type Summary struct {
	// Text is the whole reply for a model: handle, size, description, facts,
	// what was left out and a view of it. It takes at most Options.Budget tokens,
	// and at most 4.8 bytes for each token of that budget.
	Text string

	// Overview says in one line what the result is. It holds no values.
	Overview string

	// Facts are the findings in Text, the most important first.
	Facts []Fact
}

// A Fact is a short statement that can be read by itself: an excerpt, or a row
// as name=value pairs. Values are verbatim, and "…" marks what was cut.
type Fact struct {
	Text string

	// Line is the line of the result on which the record starts, from 1.
	Line int
	// Row is the record's position in its table or array, from 1, or else 0.
	Row int
	// Offset is where the record starts in the result, in bytes.
	Offset int
}

// Summarize summarizes data of any size, choosing the format by content. Time
// grows with the size of data, which is neither changed nor kept. It is safe
// for concurrent use.
func Summarize(data []byte, opts Options) Summary {
	if opts.Budget <= 0 {
		opts.Budget = defaultBudget
	}
	opts.Budget = min(opts.Budget, maxBudget)
	s := summary.Of(data, records.Split(data), summary.Options{
		Intent: opts.Intent, Hint: opts.Hint, Budget: opts.Budget, Handle: opts.Handle,
	})
	return Summary{Text: s.Text, Overview: s.Overview, Facts: summary.PublicFacts[Fact](s)}
}
