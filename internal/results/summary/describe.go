package summary

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"
)

const (
	describedSets = 3
	listedValues  = 6 // of a column that has no more than these
	nameBytes     = 60
)

// extent says what the payload is and how much: "JSON Lines, 90 rows".
func (s *survey) extent() string {
	parts := []string{s.format}
	if len(s.sets) > 0 && s.sets[0].columns == nil {
		parts = append(parts, count(s.lines, "lines"))
	}
	for _, t := range s.sets[:min(len(s.sets), describedSets)] {
		switch {
		case t.name != "" && (t.name != ".[]" || t != s.sets[0]):
			parts = append(parts, count(t.rows, t.unit)+" in "+s.name(t.name))
		case t.columns != nil || t.rows != s.lines:
			parts = append(parts, count(t.rows, t.unit))
		}
	}
	return strings.Join(parts, ", ")
}

// overview is the extent and the names of the main columns, and no values.
func (s *survey) overview() string {
	text := fmt.Sprintf("%s (%d bytes)", s.extent(), len(s.data))
	if len(s.sets) == 0 || s.sets[0].columns == nil {
		return text + "."
	}
	var names []string
	for _, col := range s.sets[0].telling() {
		names = append(names, s.name(col.name))
	}
	return text + ". Fields: " + list(names, ", ", len(names), 160) + "."
}

func (s *survey) name(name string) string { return inline(s.excerpt([]byte(name), nameBytes)) }

// telling returns the columns, those that tell a reader most first.
func (t *set) telling() []*column {
	dullness := func(col *column) int {
		n := strings.Count(col.name, ".")
		if col.filled == 0 || col.mostly(col.links) {
			n += 10
		}
		if col.named != 0 {
			n--
		}
		return n
	}
	return slices.SortedStableFunc(slices.Values(t.columns), func(a, b *column) int { return dullness(a) - dullness(b) })
}

// describe says in about limit bytes what a set's records have in common.
func (s *survey) describe(t *set, limit int) string {
	if t.columns == nil {
		return s.describePatterns(t, limit)
	}
	title := "Fields: "
	if t != s.sets[0] {
		title = "Fields of " + s.name(t.name) + ": "
	}
	columns := t.telling()
	parts, size := make([]string, len(columns)), 0
	for i, col := range columns {
		parts[i] = s.name(col.name)
		size += len(parts[i]) + len("; ")
	}
	// Names come before ranges, unless there are too many names to show anyway.
	room := limit - len(title) - min(size, limit/2)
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
	isTallied := !col.isOpen && col.values.total == col.filled
	switch {
	case col.filled == 0 || col.mostly(col.links):
		return ""
	case col.changes == 0 && col.filled == col.set.rows:
		return "=" + s.value(col.last, nameBytes)
	case col.numbers.count == col.filled && (!isTallied || distinct > listedValues || distinct*2 > col.filled):
		return fmt.Sprintf(" %s to %s", col.numbers.least, col.numbers.most)
	case col.times == col.filled:
		return inline(fmt.Sprintf(" %s to %s", col.earliest, col.latest))
	case col.filled*2 < col.set.rows && distinct*2 > col.filled:
		return fmt.Sprintf(" (in %d)", col.filled)
	case !isTallied || distinct*2 > col.filled:
		return ""
	case distinct > 2*listedValues:
		return fmt.Sprintf(" (%d values)", distinct)
	}
	tallies := slices.SortedFunc(col.tallies.values(), func(a, b *tally) int {
		return cmp.Or(b.count-a.count, bytes.Compare(a.value, b.value))
	})
	var parts []string
	for _, t := range tallies[:min(distinct, listedValues)] {
		parts = append(parts, fmt.Sprintf("%s ×%d", s.value(t.value, nameBytes), t.count))
	}
	return " (" + list(parts, ", ", distinct, briefValueBytes) + ")"
}

// describePatterns shows one example of each of the commonest kinds of entry.
func (s *survey) describePatterns(t *set, limit int) string {
	var common []*pattern
	for _, p := range t.patterns {
		if p.count > 2 && p.count*50 >= t.rows {
			common = append(common, p)
		}
	}
	slices.SortFunc(common, func(a, b *pattern) int { return cmp.Or(b.count-a.count, a.ordinal-b.ordinal) })
	var lines []string
	for _, p := range common[:min(len(common), 4)] {
		lines = append(lines, fmt.Sprintf("×%d like: %s", p.count, inline(s.excerpt(p.example, min(limit*2/3, 160)))))
	}
	if lines == nil {
		return ""
	}
	return "Commonest:\n" + lines[0] + fitting(lines[1:], limit-len(lines[0]))
}

// fitting returns as many of the lines as fit, each after a newline.
func fitting(lines []string, limit int) string {
	var text strings.Builder
	for _, line := range lines {
		if text.Len()+len(line) < limit {
			text.WriteString("\n" + line)
		}
	}
	return text.String()
}

// outline lists the headings or, if there are none, what the first rows are called.
func (s *survey) outline(limit int) string {
	var names []string
	if len(s.headings) > 0 {
		for _, it := range s.headings {
			names = append(names, inline(s.statement(it, briefValueBytes)))
		}
		return "Outline: " + list(names, "; ", s.headingCount, limit)
	}
	if len(s.sets) == 0 {
		return ""
	}
	t := s.sets[0]
	label := t.label()
	if label == nil || label.numbers.count+label.times > 0 {
		return ""
	}
	for _, it := range t.samples {
		if i := slices.IndexFunc(it.cells, func(c cell) bool { return c.column == label }); i >= 0 {
			names = append(names, s.value(it.Fields[i].Value, briefValueBytes))
		}
	}
	return "In order, " + s.name(label.name) + ": " + list(slices.Compact(names), ", ", t.rows, limit)
}

// list joins as many of the first parts as fit in limit bytes, at least one,
// and marks that there are more if total says so.
func list(parts []string, separator string, total, limit int) string {
	n := 0
	for ; n < len(parts); n++ {
		if limit -= len(parts[n]) + len(separator); limit < 0 && n > 0 {
			break
		}
	}
	if n < total {
		return strings.Join(append(parts[:n:n], gapMark), separator)
	}
	return strings.Join(parts, separator)
}

// count writes a number with its plural noun, or with the singular for one.
func count(n int, plural string) string {
	if n != 1 {
		return fmt.Sprintf("%d %s", n, plural)
	}
	if stem, ok := strings.CutSuffix(plural, "ies"); ok {
		return "1 " + stem + "y"
	}
	return "1 " + strings.TrimSuffix(plural, "s")
}
