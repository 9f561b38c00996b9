package summary

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"contextweaver/internal/results/records"
)

const (
	describedSets = 3
	listedValues  = 6 // of a column that has no more than these
	nameBytes     = 60
)

// extent says what the payload is and how much: "JSON Lines, 90 rows".
func (s *survey) extent() string {
	const longestPath = 200
	parts := []string{s.format}
	if len(s.sets) > 0 && s.sets[0].columns == nil && s.lines > 1 {
		parts = append(parts, count(s.lines, "lines"))
	}
	for _, t := range s.sets[:min(len(s.sets), describedSets)] {
		rows := count(t.rows, t.unit)
		switch {
		case t.path == ".[]" && t == s.sets[0]:
			parts = append(parts, rows)
		case t.path != "" && len(t.path) <= longestPath:
			parts = append(parts, rows+" in "+inline(t.path))
		case t.name != "":
			parts = append(parts, rows+" of "+s.name(t.name))
		case t.columns != nil || t.rows != s.lines:
			parts = append(parts, rows)
		}
	}
	if more := len(s.sets) - describedSets; more > 0 {
		parts = append(parts, "and "+count(more, "other lists"))
	}
	return strings.Join(parts, ", ")
}

// overview is the extent and the names of the main columns, and no values.
func (s *survey) overview() string {
	const namesBytes = 160
	text := fmt.Sprintf("%s (%d bytes)", s.extent(), len(s.data))
	if len(s.sets) == 0 || s.sets[0].columns == nil {
		return text + "."
	}
	var names []string
	for _, col := range s.sets[0].telling() {
		names = append(names, s.name(col.name))
	}
	return text + ". Fields: " + list(names, ", ", len(names), namesBytes) + "."
}

func (s *survey) name(name string) string { return inline(s.excerpt([]byte(name), nameBytes, nil)) }

// telling returns the columns, those that tell a reader most first.
func (t *set) telling() []*column {
	const useless = 10
	dullness := func(col *column) int {
		n := col.depth() - min(col.named.len(), 1)
		if col.filled == 0 || col.isMostly(linkValue) {
			n += useless
		}
		return n
	}
	return slices.SortedStableFunc(slices.Values(t.columns), func(a, b *column) int { return dullness(a) - dullness(b) })
}

// writeFields describes the columns of the main sets, or of the best match's.
func (p *page) writeFields() {
	sets := p.sets[:min(len(p.sets), describedSets)]
	if p.isAnswered() {
		sets = []*set{p.answer.groups[0].findings[0].set}
	}
	sets = slices.DeleteFunc(slices.Clone(sets), func(t *set) bool { return t.columns == nil || t.isApart })
	for i, t := range sets {
		room := p.room
		if i < len(sets)-1 {
			room = room * 2 / 3
		}
		p.addFitted(room, func(limit int) string { return p.describe(t, limit) })
	}
}

// describe names a set's columns in about limit bytes, with their values as far as there is room.
func (s *survey) describe(t *set, limit int) string {
	title := "Fields: "
	if t != s.sets[0] {
		title = "Fields of " + s.name(t.name) + ": "
	}
	columns := t.telling()
	parts, size := make([]string, len(columns)), 0
	for i, col := range columns {
		parts[i] = s.name(col.name)
		// A filter that compares these as numbers gets a wrong answer, and no error.
		if col.strings > 0 && col.isMostly(numberValue) && looksTyped(col.last.Value) {
			parts[i] += " (strings)"
		}
		size += len(parts[i]) + len("; ")
	}
	// Names come before ranges, unless there are too many names to show anyway.
	room := limit - len(title) - min(size, limit*2/3)
	for i, col := range columns {
		if values := s.describeValues(col); len(values) <= room {
			parts[i] += values
			room -= len(values)
		}
	}
	return title + list(parts, "; ", len(parts), limit-len(title))
}

func (s *survey) describeValues(col *column) string {
	distinct := col.tallies.len()
	isTallied := !col.isOverfull && col.spread.total == col.filled
	repeats := isTallied && distinct*2 <= col.filled
	switch {
	case col.filled == 0 || col.isMostly(linkValue):
		return ""
	case col.changes == 0 && col.filled == col.set.rows:
		return "=" + s.value(col.last, nameBytes)
	case col.isOrdered() && (!repeats || distinct > listedValues):
		text := inline(fmt.Sprintf(" %s to %s", col.series.low.spelling, col.series.high.spelling))
		if col.order() == "descending" {
			text += ", descending"
		}
		return text
	case col.filled*2 < col.set.rows && !repeats:
		return fmt.Sprintf(" (in %d)", col.filled)
	case !repeats:
		return ""
	case distinct > 2*listedValues:
		return fmt.Sprintf(" (%d values)", distinct)
	}
	tallies := slices.SortedFunc(col.tallies.values(), func(a, b *tally) int {
		return cmp.Or(b.count-a.count, bytes.Compare(a.field.Value, b.field.Value))
	})
	var parts []string
	for _, t := range tallies[:min(distinct, listedValues)] {
		parts = append(parts, fmt.Sprintf("%s ×%d", s.value(t.field, nameBytes), t.count))
	}
	text := list(parts, ", ", distinct, briefValueBytes)
	if empty := col.set.rows - col.filled; empty > 0 {
		text += fmt.Sprintf(", none in %d", empty)
	}
	return " (" + text + ")"
}

// writeCommonest shows one example of each of the commonest kinds of text.
func (p *page) writeCommonest() {
	const most, exampleBytes = 3, 160
	if len(p.sets) == 0 || p.sets[0].columns != nil || (p.output.failures > 0 && !p.output.isLog()) {
		return
	}
	t := p.sets[0]
	common := slices.DeleteFunc(slices.Collect(maps.Values(t.templates)), func(m *template) bool {
		return m.count < minRows || m.count*minRows < t.rows || p.shown[m.ordinal]
	})
	slices.SortFunc(common, func(a, b *template) int { return cmp.Or(b.count-a.count, a.ordinal-b.ordinal) })
	for _, m := range common[:min(len(common), most)] {
		if p.room > rowTokens/2 {
			p.addFitted(p.room, func(limit int) string {
				return fmt.Sprintf("%s like: %s", count(m.count, t.unit), inline(p.excerpt(m.example, min(limit, exampleBytes), nil)))
			})
		}
	}
}

// writeOutline lists the headings or, if there are none, what the first rows are called.
func (p *page) writeOutline() {
	if len(p.headings) > 0 {
		// Half of a long outline tells little more than a quarter.
		allowance := p.room
		if !strings.HasPrefix(p.fit(allowance, p.outline), "Outline (all") {
			allowance = p.Budget / 3
		}
		p.addFitted(allowance, p.outline)
		return
	}
	if len(p.sets) == 0 || p.isAnswered() {
		return
	}
	t := p.sets[0]
	label := t.label()
	if label == nil || !label.isName() {
		return
	}
	var names []string
	for _, it := range t.samples {
		if i := slices.IndexFunc(it.cells, func(c cell) bool { return c.column == label }); i >= 0 {
			names = append(names, p.value(it.Fields[i], briefValueBytes))
		}
	}
	p.addFitted(p.Budget/3, func(limit int) string {
		const examples = 8 // of a list that is far too long to give
		n := fitting(names, ", ", limit)
		if n*3 < t.rows {
			n = min(n, examples)
		}
		return fmt.Sprintf("Each %s %s: %s", p.name(label.name), shareOf(n, t.rows), strings.Join(names[:n], ", "))
	})
}

// outline lists the headings that fit in limit bytes, leaving out the deepest first.
// Each has the lines of what it heads.
func (p *page) outline(limit int) string {
	type heading struct {
		*records.Record
		title string
	}
	var headings []heading
	for _, it := range p.headings {
		title := inline(p.statement(it, briefValueBytes, nil))
		if it.LastLine > 0 && it.InnerLine == 0 {
			title += fmt.Sprintf(" [%d-%d]", it.Line, it.LastLine)
		}
		headings = append(headings, heading{&it.Record, title})
	}
	slices.SortStableFunc(headings, func(a, b heading) int { return a.Level - b.Level })
	titles := make([]string, len(headings))
	for i, h := range headings {
		titles[i] = h.title
	}
	n := fitting(titles, "; ", limit-len("Outline (100 of 100): "))
	if headings[0].Level != headings[n-1].Level {
		slices.SortStableFunc(headings[:n], func(a, b heading) int { return a.Start - b.Start })
	}
	for i, h := range headings[:n] {
		titles[i] = h.title
	}
	return fmt.Sprintf("Outline %s: %s", shareOf(n, p.headingCount), strings.Join(titles[:n], "; "))
}

// count writes a number with its plural noun, or with the singular for one.
func count(n int, plural string) string {
	if n != 1 {
		return fmt.Sprintf("%d %s", n, plural)
	}
	if stem, ok := strings.CutSuffix(plural, "ies"); ok {
		return "1 " + stem + "y"
	}
	if stem, ok := strings.CutSuffix(plural, "ches"); ok {
		return "1 " + stem + "ch"
	}
	return "1 " + strings.TrimSuffix(plural, "s")
}
