// Package summary writes what a model gets in place of a large result. It works
// on the records that package records splits a payload into, and knows no format.
//
// Begin with [Of]. A survey reads the records once, and keeps those that match
// the intent, stand out or report a failure. A page then gives each of its
// sections a share of the budget. [Search] lists the same matches in full.
//
// Its reader acts without seeing what was left out, so a summary may miss but
// must not mislead:
//
//  1. A value stands with its own name and record, spelled as the payload has it.
//  2. A list says how many of how many it shows.
//  3. An intent adds to failures, alerts and the outline, and never replaces them.
//  4. Meaning is not guessed: for "oldest", both ends of a column are shown, and
//     what a model finds near the intent stands under a heading that says so.
//  5. A line is shown with the lines that it stands under.
package summary

import "contextweaver/internal/results/records"

// Options are those of the firewall package, and a Finder or nil. Budget must be positive.
type Options struct {
	Intent, Hint string
	Budget       int
	Handle       string
	Nearest      Finder
}

// A Summary is the text for a model, and its parts for other uses.
type Summary struct {
	Text, Overview string
	Facts          []Fact
	// Quoted are the records and lines that Text quotes, whole or in part.
	Quoted []Span
}

// A Span is the start and the end of some bytes of the data.
type Span = [2]int

// A Fact is a statement about one record, and that record's place.
type Fact struct {
	Text              string
	Line, Row, Offset int
	End               int
	// Lasting says that the fact is worth remembering: it answers the intent, reports
	// trouble or stands out. A title does not, nor does anything in the snapshot of a screen.
	Lasting bool
}

// Of summarizes data, which doc is the split of.
func Of(data []byte, doc records.Document, opts Options) Summary {
	s := newSurvey(data, doc, newQuery(opts.Intent, opts.Hint), shortlistSize)
	p := newPage(s, opts)
	text := p.write()
	if doc.Transient {
		for i := range p.facts {
			p.facts[i].Lasting = false
		}
	}
	return Summary{Text: text, Overview: s.overview(), Facts: p.facts, Quoted: p.spans}
}
