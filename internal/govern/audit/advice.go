package audit

import "contextweaver/internal/base/glob"

// AllSentTokens is all that the model read: results and summaries, and also views, cards and schemas.
func (u Usage) AllSentTokens() int64 { return u.SentTokens + u.LookupTokens }

// FetchedWhole returns the tools that gain nothing from a summary, because agents go on
// to view more than half of their results. It leaves out those that are exempt already.
func (t Totals) FetchedWhole(exempt []string) (tools []NamedUsage) {
	for _, tool := range t.ByTool {
		repeated := tool.Summarized > 1
		mostlyViewed := 2*tool.ViewTokens > tool.SummarizedRawTokens
		canBeExempted := tool.Name != Other && !glob.Any(exempt, tool.Name)
		if repeated && mostlyViewed && canBeExempted {
			tools = append(tools, tool)
		}
	}
	return tools
}
