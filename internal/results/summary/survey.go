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
	maxLeads    = 40
	maxAlerts   = 200
	maxHeadings = 2000
	maxSamples  = 100 // the first records of each of the first sets
	sampledSets = 8
)

// A survey is what one pass over a payload has learnt. Each record updates the
// statistics of its set, and is kept only while it may still earn a place, so
// memory does not grow with the payload.
type survey struct {
	data    []byte
	lines   int
	format  string
	hasJSON bool
	query   *query
	words   vocabulary

	sets               []*set // the largest first
	byName             map[string]*set
	templates, columns int // held by all sets

	leads, alerts, headings []*item
	alertCount              int
	headingCount            int
	surprising              shortlist
	matches                 matches
	output                  output
	nearPassages            [][]byte // in meaning, to the intent

	recent    [2]item // the current record and the one before, in turn
	count     int
	waiting   []*item // kept items that lack the one after them
	ancestors []ancestor
}

// An item is a record with links to the statistics that judge it, so that it
// can be scored again as they grow.
type item struct {
	records.Record
	ordinal  int
	set      *set
	cells    []cell  // one for each field
	text     reading // of Text, or of the fields that hold a message
	severity severity
	template *template
	repeat   int // how many records of the template came before

	// The query's terms:
	context   match
	own       termSet // in its values, text and context
	named     termSet // in the names of its set and its fields
	inherited termSet // in the rows that enclose it
	echoed    termSet // in the passage before

	before, after *item
	rankedBy      *column // that it is shown for being at an end of
}

// copyTo returns a copy of the item, in the memory of old if that is not nil.
func (it *item) copyTo(old *item) *item {
	if old == nil {
		old = new(item)
	}
	fields, cells := old.Fields[:0], old.cells[:0]
	*old = *it
	fields, cells = append(fields, it.Fields...), append(cells, it.cells...)
	old.Fields, old.cells = fields, cells
	return old
}

// newSurvey reads a document, and keeps about as many matches as it is told.
func newSurvey(data []byte, doc records.Document, q *query, keptMatches int) *survey {
	s := &survey{data: data, format: doc.Format, hasJSON: doc.JSON != nil, query: q, byName: map[string]*set{}}
	s.words.query = q
	s.lines = bytes.Count(bytes.TrimSuffix(data, []byte("\n")), []byte("\n")) + min(len(data), 1)
	s.surprising = shortlist{size: shortlistSize, score: (*item).surprise, refresh: func() {}}
	s.matches = newMatches(q, keptMatches)
	for r := range records.Ahead(doc.Records, len(data)) {
		s.observe(r)
	}
	s.output.flush(trailLength)
	q.reweigh()
	slices.SortStableFunc(s.sets, func(a, b *set) int { return cmp.Compare(b.bytes, a.bytes) })
	return s
}

func (s *survey) observe(r *records.Record) {
	it, last := &s.recent[s.count%2], &s.recent[(s.count+1)%2]
	fields, cells := it.Fields[:0], it.cells[:0]
	fields = append(fields, r.Fields...)
	*it = item{} // It is filled in place, which a literal would not be.
	it.Record, it.ordinal, it.set = *r, s.count, s.setOf(r, last.set)
	it.Fields, it.cells = fields, cells
	s.count++
	it.set.rows++
	it.set.bytes += r.End - r.Start

	it.named, it.context = it.set.named, last.context
	if !bytes.Equal(it.Context, last.Context) {
		it.context = s.words.match(it.Context)
	}
	s.readText(it)
	s.readFields(it)
	it.own |= it.text.terms | it.context.terms
	s.countTemplate(it)

	for _, kept := range s.waiting {
		kept.after = it.copyTo(nil)
	}
	s.waiting = s.waiting[:0]
	s.keepByRole(it)
	if len(s.query.terms) > 0 {
		s.keepIfMatching(it, last)
	}
}

func (s *survey) readText(it *item) {
	if it.Text == nil {
		return
	}
	s.words.read(it.Text, &it.text)
	if it.Role == records.Item {
		// The words that a change keeps cancel out, so that one edit has one shape wherever it is made.
		it.text.shape = it.text.unpaired
	}
	if it.Role != records.Entry {
		return
	}
	if it.text.mayAlarm || hasSign(it.Text) {
		it.severity = s.words.judgeAll(it.Text)
	}
	// Asked what failed, a failure answers in any words, and a passed test with "fails" in its name does not.
	switch {
	case it.severity >= failure:
		it.text.terms |= s.query.failure
	case it.severity < warning:
		it.text.terms &^= s.query.failure
	}
}

func (s *survey) readFields(it *item) {
	it.cells = slices.Grow(it.cells, len(it.Fields))[:len(it.Fields)]
	for i := range it.Fields {
		f, c := &it.Fields[i], &it.cells[i]
		col := s.columnAt(it.set, i, f.Name)
		it.named |= col.named
		if isEmpty(f.Value) {
			*c = cell{column: col, isEmpty: true}
			continue
		}
		col.observe(c, f, &s.words)
		it.own |= c.terms
		if c.severity > mention || col.isMessage {
			s.readMessage(it, f.Value)
			it.severity = max(it.severity, c.severity)
		}
	}
	for i := range it.cells {
		if c := &it.cells[i]; c.kind == numberValue || c.kind == timeValue {
			s.addToSeries(it, c, it.Fields[i].Value)
		}
	}
	if it.set.isErrors {
		it.severity = max(it.severity, failure)
	}
	if it.severity >= failure {
		it.text.terms |= s.query.failure
	}
}

func (s *survey) readMessage(it *item, message []byte) {
	s.words.read(message, &it.text)
	if it.text.mayAlarm && it.Role != records.Passage {
		it.severity = max(it.severity, s.words.judgeAll(message))
	}
}

func (s *survey) addToSeries(it *item, c *cell, spelling []byte) {
	series := &c.column.series
	series.dimensions |= c.dimension
	if c.kind == timeValue && series.count > 0 && !bytes.Equal(zoneOf(spelling), zoneOf(series.last.spelling)) {
		series.hasZones = true
	}
	isLow, isHigh := series.add(point{c.value, spelling})
	if !s.query.wants.extreme || len(it.cells) > maxRankedFields {
		return
	}
	if isLow {
		series.low.row = it.copyTo(series.low.row)
	}
	if isHigh {
		series.high.row = it.copyTo(series.high.row)
	}
}

// keepByRole holds on to an item for as long as its role may earn it a place.
func (s *survey) keepByRole(it *item) {
	role := it.Role
	if role == records.Lead && it.severity >= failure {
		role = records.Alert // such as an envelope with an error
	}
	switch role {
	case records.Lead:
		s.leads = keepFirst(s.leads, it, maxLeads)
		return
	case records.Heading:
		s.headingCount++
		s.headings = keepFirst(s.headings, it, maxHeadings)
		return
	case records.Alert:
		s.alertCount++
		s.alerts = keepFirst(s.alerts, it, maxAlerts)
	case records.Entry:
		s.output.observe(it)
	case records.Item:
		if s.surprising.admits(it.surprise()) {
			s.surprising.add(s.hold(it))
		}
	case records.Passage:
	}
	if it.set.samples != nil {
		it.set.samples = keepFirst(it.set.samples, it, maxSamples)
	}
}

func keepFirst(kept []*item, it *item, limit int) []*item {
	if len(kept) == limit {
		return kept
	}
	return append(kept, it.copyTo(nil))
}

// hold returns a copy of the current item that will have its neighbours, if
// their order means anything. That of a table's rows does not.
func (s *survey) hold(it *item) *item {
	kept := it.copyTo(nil)
	if it.Text == nil && !it.set.hasMessages {
		return kept
	}
	if it.ordinal > 0 {
		kept.before = s.recent[s.count%2].copyTo(nil)
	}
	s.waiting = append(s.waiting, kept)
	return kept
}

func (s *survey) setOf(r *records.Record, last *set) *set {
	switch {
	case r.Role == records.Lead || r.Role == records.Heading:
		return &set{name: r.Set, isApart: true}
	case last != nil && last.name == r.Set && !last.isApart:
		return last
	}
	name, path := r.Set, r.Path
	if s.byName[name] == nil && len(s.sets) >= maxSets {
		name, path = "other places", ""
	}
	t := s.byName[name]
	if t == nil {
		t = &set{name: name, unit: r.Unit, path: path, named: s.words.match([]byte(name)).terms}
		t.isErrors = strings.HasSuffix(name, ".errors[]") || strings.HasSuffix(name, ".failures[]")
		if len(s.sets) < sampledSets {
			t.samples = []*item{}
		}
		s.byName[name] = t
		s.sets = append(s.sets, t)
	}
	return t
}
