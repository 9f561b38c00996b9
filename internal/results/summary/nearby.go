package summary

import (
	"slices"
	"strings"

	"contextweaver/internal/results/records"
)

// trailLength is the record being read, and those before it that are remembered.
const trailLength = 4

// A trail holds the latest items, so that one which is kept can keep its
// neighbours: a reply follows its question, and a cause precedes its failure.
type trail struct {
	items   [trailLength]item
	count   int
	waiting []*item // kept items that lack the one after them
}

// back returns the item n steps before the current one. It is zero if there is none.
func (t *trail) back(n int) *item { return &t.items[uint(t.count-1-n)%trailLength] }

// advance makes r the current item, reusing the memory of the oldest.
func (t *trail) advance(r *records.Record, in *set) *item {
	t.count++
	it := t.back(0)
	fields, cells := it.Fields[:0], it.cells[:0]
	*it = item{} // Filled in place, which a literal would not be.
	it.Record, it.ordinal, it.set = *r, t.count-1, in
	fields = append(fields, r.Fields...)
	it.Fields, it.cells = fields, cells
	return it
}

// hold returns a copy of the current item that will have its neighbours, if
// their order means anything. That of a table's rows does not.
func (t *trail) hold() *item {
	it := t.back(0).clone()
	if it.Text == nil && !it.set.hasMessages {
		return it
	}
	for n := 1; n < trailLength && t.back(n).set != nil; n++ {
		it.before = append(it.before, t.back(n).clone())
	}
	t.waiting = append(t.waiting, it)
	return it
}

// link gives the current item to those that wait for it.
func (t *trail) link() {
	for _, it := range t.waiting {
		it.after = t.back(0).clone()
	}
	t.waiting = t.waiting[:0]
}

// neighbours returns the item after this one, and up to the given number before it.
func (it *item) neighbours(before int) []finding {
	var near []finding
	for _, n := range append([]*item{it.after}, it.before[:min(len(it.before), before)]...) {
		if n != nil && n.Role != records.Heading {
			near = append(near, finding{item: n})
		}
	}
	return near
}

// unusual drops the findings of which there are many alike.
func unusual(findings []finding) []finding {
	return slices.DeleteFunc(findings, func(f finding) bool { return f.pattern != nil && f.pattern.count > 3 })
}

// An ancestor is a row that encloses the current one, and the terms that name it.
type ancestor struct {
	ordinal int
	set     string
	terms   termSet
}

// inherit lets a nested row be found by the short values of the rows around it,
// as a comment is by the number of its ticket.
func (s *survey) inherit(it *item) {
	n := len(s.ancestors)
	for n > 0 && (len(it.Set) <= len(s.ancestors[n-1].set) || !strings.HasPrefix(it.Set, s.ancestors[n-1].set)) {
		n--
	}
	if s.ancestors = s.ancestors[:n]; n > 0 {
		it.parent, it.inherited = s.ancestors[n-1].ordinal+1, s.ancestors[n-1].terms
	}
	if it.Role == records.Lead || it.Set == "" {
		return
	}
	terms := it.inherited
	for i := range it.cells {
		if c := &it.cells[i]; c.words <= usualWords && !c.isLink {
			terms |= c.terms
		}
	}
	s.ancestors = append(s.ancestors, ancestor{it.ordinal, it.Set, terms})
}

// relatives returns the best match from each other list that a row holds or
// stands beside, so that one long list does not crowd out the short ones.
func (s *survey) relatives(it *item) (found []finding) {
	seen := map[*set]bool{it.set: true}
	for _, f := range s.relevant.held {
		if isRelative := f.parent == it.ordinal+1 || f.parent == it.parent && f.parent > 0; isRelative && !seen[f.set] {
			found, seen[f.set] = append(found, f), true
		}
	}
	return found
}
