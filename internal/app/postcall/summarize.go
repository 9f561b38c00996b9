package postcall

import (
	"context"

	"contextweaver/firewall"
	"contextweaver/internal/results/records"
	"contextweaver/internal/results/summary"
	"contextweaver/internal/search/embedding"
)

// Summarize is [firewall.Summarize] with a model for the intent, which may be nil.
// The budget must be positive.
func Summarize(ctx context.Context, data []byte, opts firewall.Options, model embedding.WordModel) firewall.Summary {
	if model == nil || opts.Intent == "" {
		return firewall.Summarize(data, opts)
	}
	doc := records.Split(data)
	s := summary.Of(data, doc, summary.Options{
		Intent:  opts.Intent,
		Hint:    opts.Hint,
		Budget:  opts.Budget,
		Handle:  opts.Handle,
		Nearest: summary.FinderOf(ctx, model, doc, opts.Intent),
	})
	result := firewall.Summary{Text: s.Text, Overview: s.Overview}
	for _, fact := range s.Facts {
		result.Facts = append(result.Facts, firewall.Fact(fact))
	}
	return result
}
