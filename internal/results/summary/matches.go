package summary

import (
	"slices"
	"strings"

	"contextweaver/internal/results/records"
)

const (
	maxGroups       = 5       // parts of one intent
	maxCombinations = 1 << 11 // of terms, whose first records are kept whatever their score
)

// matches are the records that hold any of the query's terms.
type matches struct {
	shortlist
	counts map[holding]*int // of every such record, kept or not
	firsts []*item          // so that a rare word keeps its answer beside a common one
	last   struct {
		holding
		count *int
	}
}

// A holding is the terms that a record has in its values, and with its names too.
type holding struct{ values, all termSet }

func (it *item) holding() holding {
	values := it.own | it.inherited
	return holding{values, values | it.named}
}

func newMatches(q *query, size int) matches {
	score := func(it *item) float64 { return q.rank(it, 0) }
	return matches{shortlist: shortlist{size: size, score: score, refresh: q.reweigh}, counts: map[holding]*int{}}
}

func (s *survey) keepIfMatching(it, last *item) {
	q, m := s.query, &s.matches
	q.count(it.own, it.named)
	s.inherit(it)
	if it.Role == records.Passage {
		it.echoed = last.text.terms
	}
	h := it.holding()
	if h.all == 0 || it.Role == records.Heading { // What stands under a heading matches for it.
		return
	}
	if h != m.last.holding {
		if m.counts[h] == nil {
			m.counts[h] = new(int)
		}
		m.last.holding, m.last.count = h, m.counts[h]
	}
	*m.last.count++
	switch {
	case *m.last.count <= 2 && len(m.counts) <= maxCombinations:
		m.firsts = append(m.firsts, s.hold(it))
	case m.admits(q.rank(it, 0)):
		m.add(s.hold(it))
	}
}

// An ancestor is a row that encloses the current one, and the terms that name it.
type ancestor struct {
	set   string
	terms termSet
}

// inherit lets a nested row be found by the short values of the rows around it,
// as a comment is by the number of its ticket.
func (s *survey) inherit(it *item) {
	encloses := func(a ancestor) bool { return len(it.Set) > len(a.set) && strings.HasPrefix(it.Set, a.set) }
	n := len(s.ancestors)
	for n > 0 && !encloses(s.ancestors[n-1]) {
		n--
	}
	s.ancestors = s.ancestors[:n]
	if n > 0 {
		it.inherited = s.ancestors[n-1].terms
	}
	if it.Role == records.Lead || !strings.HasSuffix(it.Set, "]") {
		return
	}
	terms := it.inherited
	for i := range it.cells {
		if c := &it.cells[i]; c.words <= usualWords && !c.isLink {
			terms |= c.terms
		}
	}
	s.ancestors = append(s.ancestors, ancestor{it.Set, terms})
}

// A group is the records that hold every word that the best of them holds.
type group struct {
	words    termSet // that they hold
	label    termSet // those of them that are in the best one's values, or else in its names
	total    int
	isWhole  bool      // it is all the rows of its set
	findings []finding // as many of them as were kept, the best first
}

// An answer is the matches, sorted out.
type answer struct {
	groups []group // one for each part of the intent, the best first
	weaker group
}

// answer groups the matches. Words that the best group leaves out may be another
// question, so the record that best holds those starts a further group.
func (s *survey) answer() (a answer) {
	q, m := s.query, &s.matches
	for _, it := range m.firsts {
		m.held = append(m.held, finding{item: it})
	}
	rest := slices.DeleteFunc(m.ranked(), func(f finding) bool { return s.groupOf(f.item).words == 0 })
	if len(rest) == 0 {
		return a
	}
	top := rest[0].score
	var answered, rare termSet
	for i := range q.terms {
		if q.terms[i].inValues*minRows <= max(q.records, minRows*minRows) {
			rare |= 1 << i
		}
	}
	for best := rest[0]; best.score >= weights.furtherPart*top && len(a.groups) < maxGroups; {
		g := s.groupOf(best.item)
		g.total = m.count(func(h holding) bool { return h.all.holds(g.words) && !a.covers(h) })
		rest = slices.DeleteFunc(rest, func(f finding) bool {
			isMember := f.holding().all.holds(g.words)
			if isMember {
				g.findings = append(g.findings, f)
			}
			return isMember
		})
		a.groups = append(a.groups, g)

		answered |= best.holding().all | q.pairs
		best = finding{score: -1}
		for _, f := range rest {
			further := finding{f.item, q.rank(f.item, answered)}
			open := f.holding().values & q.telling &^ answered
			if f.Role == records.Passage {
				open &= rare // The others may be the small words of a language that we do not know.
			}
			if open != 0 && further.score > best.score {
				best = further
			}
		}
	}
	a.weaker.findings = rest
	a.weaker.total = m.count(func(h holding) bool { return h.values&q.withSimilar(q.telling) != 0 && !a.covers(h) })
	a.weaker.total = max(a.weaker.total, len(rest))
	return a
}

// groupOf returns the words that make the group of which an item is the best.
// Only if it has none of the words themselves do those count that are similar.
func (s *survey) groupOf(it *item) group {
	q, h := s.query, it.holding()
	if it.set.rows < minRows || it.set != s.sets[0] {
		h.values = h.all // Outside the main rows, the name of a field tells records apart too.
	}
	words := q.telling
	if it.severity >= failure && q.failure != 0 {
		words &^= q.whole // A failure is no better for happening to hold "test" or "host".
	}
	for _, telling := range []termSet{words, q.withSimilar(words)} {
		if h.values&telling != 0 {
			return group{words: h.all & telling, label: h.values & telling}
		}
	}
	return group{}
}

func (a *answer) covers(h holding) bool {
	return slices.ContainsFunc(a.groups, func(g group) bool { return h.all.holds(g.words) })
}

func (m *matches) count(test func(holding) bool) (total int) {
	for h, count := range m.counts {
		if test(h) {
			total += *count
		}
	}
	return total
}
