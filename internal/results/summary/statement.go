package summary

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"contextweaver/internal/results/records"
)

// A priority says how soon a field gets room in the statement of its row.
type priority int

const (
	omitted    priority = iota // an address, or empty
	lastResort                 // constant, opaque or long
	ordinary
	matched // it holds a term of the query, or is the message
	asked   // the query names it
	essential
)

const briefValueBytes = 120

// statement says what an item holds in about limit bytes, so that it can be read
// without the rest of the summary. Lines of output that are quoted are not repeated.
func (s *survey) statement(it *item, limit int, quoted map[string]bool) string {
	subject := s.subject(it)
	if it.Text == nil {
		return subject + s.fields(it, limit-len(subject))
	}
	if it.Role != records.Entry {
		quoted = nil
	}
	return subject + s.excerpt(bytes.TrimSpace(it.Text), limit-len(subject), quoted)
}

// subject says where an item belongs, if that is not plain: "assets of v2.8.4: ".
func (s *survey) subject(it *item) string {
	var parts []string
	if !it.set.isApart && it.set != s.sets[0] && it.InnerLine == 0 {
		name := strings.TrimRight(it.Set, "[]")
		if name = name[strings.LastIndexByte(name, '.')+1:]; name != "" {
			parts = append(parts, s.name(name))
		}
	}
	if len(it.Context) > 0 {
		parts = append(parts, inline(strings.TrimSuffix(string(it.Context), ":")))
	}
	if parts == nil {
		return ""
	}
	return strings.Join(parts, " of ") + ": "
}

// fields states a row as name=value pairs in their own order, choosing those
// that matter most. Each is first given in brief, and then in full if it matters.
func (s *survey) fields(it *item, limit int) string {
	label := it.set.label()
	priorities, order := make([]priority, len(it.Fields)), make([]int, len(it.Fields))
	for i := range order {
		priorities[i], order[i] = s.priorityOf(it, i, label), i
	}
	slices.SortStableFunc(order, func(a, b int) int {
		x, y := it.cells[a].column, it.cells[b].column
		byName := cmp.Or(y.named.len()-x.named.len(), x.depth()-y.depth(), y.nameRank-x.nameRank)
		return cmp.Or(cmp.Compare(priorities[b], priorities[a]), byName)
	})
	pairs, room := make([]string, len(order)), limit
	fill := func(least priority, valueBytes int) {
		for rank, i := range order {
			free := room + len(pairs[i])
			size := min(valueBytes, free-len(it.Fields[i].Name)-len(`="…" `))
			isScrap := size < len(it.Fields[i].Value) && size < briefValueBytes/2
			if (pairs[i] != "" && valueBytes <= len(pairs[i])) || (rank > 0 && (priorities[i] < least || isScrap)) {
				continue
			}
			pairs[i] = s.pair(it, i, max(size, briefValueBytes/4)) + " "
			room = free - len(pairs[i])
		}
	}
	brief := min(briefValueBytes, max(limit/2, briefValueBytes/2))
	fill(matched, brief)
	fill(matched, max(brief, limit/2))
	fill(ordinary, brief)
	fill(matched, limit)
	if !slices.ContainsFunc(order, func(i int) bool { return pairs[i] == "" && priorities[i] > lastResort }) {
		fill(lastResort, limit)
	}
	text := strings.Join(pairs, "")
	if slices.Contains(pairs, "") {
		return text + gapMark
	}
	return strings.TrimSuffix(text, " ")
}

func (s *survey) priorityOf(it *item, i int, label *column) priority {
	f, c, q := it.Fields[i], &it.cells[i], s.query
	col := c.column
	isNamed := col.named&q.telling != 0 || (col.named&q.intent != 0 && col.depth() == 0)
	switch {
	case col == it.rankedBy, col == label && !c.isEmpty:
		return essential
	case c.kind == linkValue && isNamed && q.byStem["url"]|q.byStem["link"] != 0:
		return asked
	case c.kind == linkValue && it.Role == records.Lead:
		return ordinary // It may be the next page.
	case c.kind == linkValue, c.isEmpty && !isNamed:
		return omitted
	case c.severity > mention, c.oddness() >= weights.leastSurprise && col.depth() == 0:
		return essential
	case isNamed, s.holdsNear(f.Value):
		return asked
	case q.weight(c.terms) >= 1, c.terms&q.telling != 0 && f.Kind == records.Literal:
		return matched
	case col.isMessage, c.oddness() >= weights.greatSurprise:
		return matched
	case it.Role == records.Lead:
		return ordinary
	case col.isConstant(), isOpaque(f.Value), len(f.Value) > briefValueBytes:
		return lastResort
	}
	return ordinary
}

func (s *survey) pair(it *item, i, limit int) string {
	f, c := it.Fields[i], &it.cells[i]
	text := inline(f.Name) + "=" + s.value(f, limit)
	if c.isTurn() && c.tally.count > 1 { // A value that one row alone has is no change of state.
		f.Value = c.above
		text += " (row above: " + s.value(f, briefValueBytes/2) + ")"
	}
	return text
}

// value quotes a value if its end would be unclear, or if it is a string that
// would pass for something else. Quotes are chosen that it does not hold, so
// that it can be copied as it stands.
func (s *survey) value(f records.Field, limit int) string {
	text := inline(s.excerpt(f.Value, limit, nil))
	if f.Kind == records.Literal {
		return text
	}
	isAmbiguous := f.Kind == records.String && looksTyped(f.Value)
	if text != "" && !isAmbiguous && !strings.ContainsAny(text, " \t") && strings.IndexByte("\"'`[", text[0]) < 0 {
		return text
	}
	for _, quote := range []string{`"`, `'`, "`"} {
		if !strings.Contains(text, quote) {
			return quote + text + quote
		}
	}
	return `"` + strings.ReplaceAll(text, `"`, `\"`) + `"`
}

// looksTyped reports whether a text would be taken for a number, a boolean or null.
func looksTyped(text []byte) bool {
	switch string(text) {
	case "true", "false", "null":
		return true
	}
	digits := bytes.TrimLeft(text, "+-.")
	return len(digits) > 0 && isDigit(digits[0]) && len(bytes.Trim(digits, "0123456789.eE+")) == 0 && bytes.Count(digits, []byte(".")) < 2
}
