package postcall

import (
	"context"

	"contextweaver/internal/results/records"
	"contextweaver/internal/results/summary"
	"contextweaver/internal/search/embedding"
)

// A Summary is that of package summary.
type Summary = summary.Summary

// SummaryOptions are those of package summary.
type SummaryOptions = summary.Options

// Summarize summarizes data with a model for the intent, which may be nil. The budget must be positive.
func Summarize(ctx context.Context, data []byte, opts SummaryOptions, model embedding.WordModel) Summary {
	doc := records.Split(data)
	if model != nil && opts.Intent != "" {
		opts.Nearest = summary.FinderOf(ctx, model, doc, opts.Intent)
	}
	return summary.Of(data, doc, opts)
}
