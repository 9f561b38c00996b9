package summary

import (
	"strings"

	"contextweaver/internal/results/records"
)

const (
	// MaxMatches is how far down its ranking a search can be followed.
	MaxMatches = 2000
	// matchBytes is the size that the text of a match aims at.
	matchBytes = 600
)

// Results are the records that match a query, the best first.
type Results struct {
	survey *survey
	listed []listed
}

type listed struct {
	*item
	label string
	group *group // nil for an end of a column
	text  string // once it has been written
}

// Search ranks the records as a summary does for an intent. doc is the split
// of data, and find may be nil.
func Search(data []byte, doc records.Document, query string, find Finder) *Results {
	s := newSurvey(data, doc, newQuery(query, ""), MaxMatches)
	r := &Results{survey: s}
	a := s.answer()
	for _, e := range s.ends(a) {
		r.listed = append(r.listed, listed{item: e.row, label: e.label + ", "})
	}
	near := s.nearest(a, find)
	isNear := map[int]bool{}
	for _, it := range near[:min(len(near), maxNear)] {
		if !a.leadsWith(it) {
			isNear[it.ordinal] = true
			r.listed = append(r.listed, listed{item: it, label: "Near in meaning, "})
		}
	}
	for _, g := range append(a.groups, a.weaker) {
		for _, f := range g.findings {
			if !isNear[f.ordinal] {
				r.listed = append(r.listed, listed{item: f.item, group: &g})
			}
		}
		if len(g.findings) < g.total {
			break // What follows would hide that the list of these is cut.
		}
	}
	r.listed = r.listed[:min(len(r.listed), MaxMatches)]
	return r
}

// Len returns how many can be listed, which is at most [MaxMatches].
func (r *Results) Len() int { return len(r.listed) }

// List returns n records from a rank on, under headings that count them. A
// record is cut to the part that matches if it is longer than about 600 bytes.
func (r *Results) List(from, n int) string {
	var text strings.Builder
	page := r.listed[from : from+n]
	for i := range page {
		m := &page[i]
		if m.group != nil && (i == 0 || page[i-1].group != m.group) {
			shown := 1
			for i+shown < n && page[i+shown].group == m.group {
				shown++
			}
			text.WriteString(r.survey.headingOf(*m.group, shown) + "\n")
		}
		if m.text == "" {
			m.text = m.label + r.survey.placeOf(&m.Record, 0) + ": " + r.survey.statement(m.item, matchBytes, nil) + "\n"
		}
		text.WriteString(m.text)
	}
	return text.String()
}

// NotFound returns a sentence with the words of the query that occur nowhere, or "".
func (r *Results) NotFound() string {
	const limit = 200
	missing := r.survey.notFound()
	if len(missing) == 0 {
		return ""
	}
	return notFoundLine(missing, limit) + "."
}
