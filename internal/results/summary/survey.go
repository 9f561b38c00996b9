// Package summary describes, scores and packs the records of a payload. It
// knows nothing of formats.
//
// A survey reads the records once. Each updates the statistics of its set, and
// is kept only while it ranks among the most relevant or the most surprising,
// so memory does not grow with the payload. A page then takes the best of them
// until the budget is spent.
package summary

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"contextweaver/internal/results/records"
)

const (
	maxSets     = 128 // further sets are counted as one
	maxLeads    = 12
	maxHeadings = 400
	maxSamples  = 100 // first records kept of each of the first sets
	sampledSets = 8
)

// A survey is what one pass over a payload has learnt.
type survey struct {
	data    []byte
	lines   int
	format  string
	hasJSON bool
	query   *query
	words   *vocabulary

	sets     []*set
	byName   map[string]*set
	patterns int // held by all sets
	columns  int // likewise

	headingCount         int
	leads, headings      []*item
	relevant, surprising shortlist
	answer               *item // the best match for the intent, once that is known

	trail     trail
	ancestors []ancestor
}

// An item is a record with links to the statistics that judge it, so that it
// can be scored again as they grow.
type item struct {
	records.Record
	ordinal int
	set     *set
	cells   []cell // one for each field

	text    reading // of Text, or of the fields that hold a message
	context match
	named   termSet // the query's terms in the names of its set and its fields
	pattern *pattern
	repeat  int // how many records of the pattern came before
	// explains is set on the entry after a failure, which often gives its detail.
	explains bool

	parent    int     // the ordinal of the row that encloses it, plus one
	inherited termSet // from the rows that enclose it
	echoed    termSet // from the passage before, whose subject it may continue

	before []*item // the nearest first
	after  *item
}

func (it *item) clone() *item {
	c := *it
	c.Fields, c.cells = slices.Clone(it.Fields), slices.Clone(it.cells)
	return &c
}

func newSurvey(data []byte, doc records.Document, opts Options) *survey {
	q := newQuery(opts.Intent, opts.Hint)
	s := &survey{data: data, format: doc.Format, hasJSON: doc.JSON != nil, query: q, words: newVocabulary(q), byName: map[string]*set{}}
	s.lines = bytes.Count(bytes.TrimSuffix(data, []byte{'\n'}), []byte{'\n'}) + min(len(data), 1)
	s.relevant = shortlist{score: func(it *item) float64 { return q.rank(it, it.surprise()) }, refresh: q.reweigh}
	s.surprising = shortlist{score: (*item).surprise, refresh: func() {}}
	for r := range doc.Records {
		s.observe(r)
	}
	q.reweigh()
	slices.SortStableFunc(s.sets, func(a, b *set) int { return cmp.Compare(b.bytes, a.bytes) })
	return s
}

func (s *survey) observe(r *records.Record) {
	t := s.setOf(r)
	it, last := s.trail.advance(r, t), s.trail.back(1)
	it.explains = last.set == t && last.Text != nil && last.repeat == 0 && last.text.severity >= failed
	t.rows++
	t.bytes += r.End - r.Start

	it.named, it.context = t.named, s.words.match(r.Context)
	if r.Text != nil {
		s.words.read(r.Text, &it.text)
	}
	matched := it.text.terms | it.context.terms | s.observeFields(it)
	s.observePattern(it)
	s.trail.link()
	surprise := it.surprise()
	s.keep(it, surprise)
	if len(s.query.terms) == 0 {
		return
	}
	s.query.count(matched, it.named)
	s.inherit(it)
	if it.Role == records.Passage {
		it.echoed = last.text.terms
	}
	if matched|it.named|it.inherited != 0 || s.query.wants.extreme() {
		s.relevant.offer(&s.trail, s.query.rank(it, surprise))
	}
}

// keep holds on to an item for as long as its role may earn it a place.
func (s *survey) keep(it *item, surprise float64) {
	switch it.Role {
	case records.Lead:
		if len(s.leads) < maxLeads {
			s.leads = append(s.leads, it.clone())
		}
	case records.Heading:
		if s.headingCount++; s.headingCount <= maxHeadings {
			s.headings = append(s.headings, it.clone())
		}
	default:
		if it.set.isSampled && len(it.set.samples) < maxSamples {
			it.set.samples = append(it.set.samples, it.clone())
		}
		s.surprising.offer(&s.trail, surprise)
	}
}

func (s *survey) setOf(r *records.Record) *set {
	isLead := r.Role == records.Lead
	if t := s.trail.back(0).set; t != nil && t.name == r.Set && t.isLead == isLead {
		return t
	}
	name := r.Set
	if isLead {
		return &set{name: name, isLead: true}
	}
	if s.byName[name] == nil && len(s.sets) >= maxSets {
		name = "elsewhere"
	}
	t := s.byName[name]
	if t == nil {
		t = &set{name: name, unit: r.Unit, named: s.words.match([]byte(name)).terms, isSampled: len(s.sets) < sampledSets}
		t.isErrors = strings.HasSuffix(name, ".errors[]") || strings.HasSuffix(name, ".failures[]")
		s.byName[name] = t
		s.sets = append(s.sets, t)
	}
	return t
}
