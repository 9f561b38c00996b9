package summary

import "contextweaver/internal/results/records"

// matchBytes is the size that the text of a Match aims at.
const matchBytes = 600

// A Match is a record that answers a query.
type Match struct {
	// Place says where the record is, as in "line 12", "row 7" or "byte 4096".
	Place string
	// Text is the record with its context, cut to the part that matches if it is
	// longer than about 600 bytes. It is valid UTF-8, and may have several lines.
	Text string
	// Line, Row, Start and End are those of the [records.Record].
	Line, Row, Start, End int
}

// Search returns at most limit records that match query, best first, scored as
// for an intent. It finds no more than 256, and a greater limit only extends
// the list. doc is the split of data.
func Search(data []byte, doc records.Document, query string, limit int) []Match {
	s := newSurvey(data, doc, Options{Intent: query})
	var matches []Match
	for _, f := range s.relevant.best(0, min(limit, shortlistSize), (*item).textGist) {
		matches = append(matches, Match{
			Place: s.place(f.item), Text: s.statement(f.item, matchBytes),
			Line: f.Line, Row: f.Row, Start: f.Start, End: f.End,
		})
	}
	return matches
}
