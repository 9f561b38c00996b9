package changes

import (
	"bytes"
	"strings"

	"contextweaver/internal/results/records"
	"contextweaver/internal/results/summary"
)

const (
	// shortList is a length at which a list is shown whole, whatever its order.
	shortList = 3
	// rankingTokens is the budget of the summary that ranks a list.
	rankingTokens = 700
)

// notableFirst moves to the front of a list the entries that a summary of it
// would show, so that failures are judged here as they are there.
func notableFirst(entries []string) []string {
	if len(entries) <= shortList {
		return entries
	}
	text := []byte(strings.Join(entries, "\n"))
	facts := summary.Of(text, entriesOf(text), summary.Options{Budget: rankingTokens}).Facts

	ranked := make([]string, 0, len(entries))
	isMoved := make([]bool, len(entries))
	for _, fact := range facts {
		if i := fact.Line - 1; !isMoved[i] {
			isMoved[i] = true
			ranked = append(ranked, entries[i])
		}
	}
	for i, entry := range entries {
		if !isMoved[i] {
			ranked = append(ranked, entry)
		}
	}
	return ranked
}

// entriesOf takes each line of a list for one of a program's output, whatever it looks like.
func entriesOf(list []byte) records.Document {
	return records.Document{Format: "text", Records: func(yield func(*records.Record) bool) {
		record := records.Record{Role: records.Entry, Unit: "lines"}
		for entry := range bytes.Lines(list) {
			record.Line++
			record.Start, record.End = record.End, record.End+len(entry)
			record.Text = bytes.TrimSuffix(entry, []byte("\n"))
			if !yield(&record) {
				return
			}
		}
	}}
}
