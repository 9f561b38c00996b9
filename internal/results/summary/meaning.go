package summary

import (
	"bytes"
	"context"
	"math"
	"slices"

	"contextweaver/internal/results/nearest"
	"contextweaver/internal/results/records"
	"contextweaver/internal/search/embedding"
)

// A Finder returns the records that are nearest to the intent in meaning, the nearest first.
type Finder func() []nearest.Match

const (
	maxNear    = 5  // records that are shown for their meaning
	nearTokens = 50 // the fewest in which one is worth stating
)

// nearest returns the records that a model adds. It is not asked if the best
// matches hold every word of the intent, since it takes far longer than the rest.
func (s *survey) nearest(a answer, find Finder) (items []*item) {
	open := s.query.telling & s.query.intent
	for _, g := range a.groups {
		open &^= g.words
	}
	if find == nil || open == 0 {
		return nil
	}
	matches := find()
	// Where meaning and words agree on one record, it needs the room more than rivals do.
	hasSoleBest := len(a.groups) > 0 && a.groups[0].total == 1
	if hasSoleBest && len(matches) > 0 && a.groups[0].findings[0].ordinal == matches[0].Ordinal {
		return nil
	}
	for _, m := range matches {
		items = append(items, s.itemOf(m))
		if passage := bytes.TrimSpace(m.Passage); len(passage) > 0 {
			s.nearPassages = append(s.nearPassages, passage)
		}
	}
	return items
}

// itemOf reads a record that the survey has counted already.
func (s *survey) itemOf(m nearest.Match) *item {
	it := &item{Record: m.Record, ordinal: m.Ordinal, cells: make([]cell, len(m.Fields))}
	it.set = s.setOf(&it.Record, nil)
	for i, f := range it.Fields {
		c := &it.cells[i]
		c.column, c.isEmpty = s.columnAt(it.set, i, f.Name), isEmpty(f.Value)
		if !c.isEmpty {
			c.column.interpret(&c.meaning, f.Value, &s.words)
		}
	}
	return it
}

// writeNearest gives the nearest record twice the room of the others, since it is most often the answer.
func (p *page) writeNearest() {
	const title = "Near in meaning (may not answer):"
	near := p.unshown(p.near)
	near = near[:min(len(near), maxNear)]
	if len(near) == 0 {
		return
	}
	others := p.room * (len(near) - 1) / (len(near) + 1)
	p.room -= others
	p.addList(p.titled(title), near[:1], nearTokens)
	p.room += others
	p.addList(p.titled(title), near[1:], nearTokens)
}

// markNear raises the segments of a text that lie in a passage near the intent.
func (s *survey) markNear(segments []segment, text []byte) {
	for _, passage := range s.nearPassages {
		start := bytes.Index(text, passage)
		if start < 0 {
			continue
		}
		for i := range segments {
			seg := &segments[i]
			// The start says what a text is, and often where it is from.
			isHead := i == 0 || (i == 1 && hasLocation(text[seg.start:seg.end]))
			switch {
			case isHead:
				seg.score = math.Inf(1)
			case seg.end > start && seg.start < start+len(passage):
				seg.score += weights.nearPassage
			}
		}
		return
	}
}

// holdsNear reports whether a value has a passage that is near the intent.
func (s *survey) holdsNear(value []byte) bool {
	return slices.ContainsFunc(s.nearPassages, func(passage []byte) bool { return bytes.Contains(value, passage) })
}

// leadsWith reports whether a record is among the first of the best matches.
func (a *answer) leadsWith(it *item) bool {
	isSame := func(f finding) bool { return f.ordinal == it.ordinal }
	return slices.ContainsFunc(a.groups, func(g group) bool {
		return slices.ContainsFunc(g.findings[:min(len(g.findings), maxNear)], isSame)
	})
}

// FinderOf returns a Finder that asks a model, or nil if there is none. If the
// model fails, it finds nothing, and words decide alone.
func FinderOf(ctx context.Context, model embedding.WordModel, doc records.Document, intent string) Finder {
	if model == nil {
		return nil
	}
	return func() []nearest.Match {
		matches, _ := nearest.Find(ctx, model, doc, intent) // The model logs its own failures.
		return matches
	}
}
