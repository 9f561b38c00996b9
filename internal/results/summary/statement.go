package summary

import (
	"bytes"
	"cmp"
	"fmt"
	"math/bits"
	"slices"
	"strings"

	"contextweaver/internal/results/records"
)

// The worth of a field in a statement. Plain fields start at plainField, and
// lose for being nested, constant, opaque or empty.
const (
	oddField     = 90
	labelField   = 85
	askedField   = 80
	matchedField = 70
	keyField     = 50
	plainField   = 40
	usefulField  = 25 // below this, a field waits until long values have had room
	noiseField   = 10 // below this, it is left out

	briefValueBytes = 120
)

// statement says what an item holds in about limit bytes, so that it can be
// read without the rest of the summary.
func (s *survey) statement(it *item, limit int) string {
	text := s.subject(it)
	if it.Text == nil {
		return text + s.fields(it, limit-len(text))
	}
	return text + s.excerpt(bytes.TrimSpace(it.Text), limit-len(text))
}

// subject says where an item belongs, if that is not plain: "assets of v2.8.4: ".
func (s *survey) subject(it *item) string {
	var parts []string
	if !it.set.isLead && it.set != s.sets[0] && it.Role != records.Heading {
		name := strings.TrimRight(it.Set, "[]")
		if name = name[strings.LastIndexByte(name, '.')+1:]; name != "" {
			parts = append(parts, name)
		}
	}
	if len(it.Context) > 0 {
		parts = append(parts, string(it.Context))
	}
	if parts == nil {
		return ""
	}
	return inline(strings.Join(parts, " of ")) + ": "
}

// fields states a row as name=value pairs in their own order, choosing the
// worthiest that fit.
func (s *survey) fields(it *item, limit int) string {
	label := it.set.label()
	worth, order := make([]float64, len(it.Fields)), make([]int, len(it.Fields))
	for i := range order {
		worth[i], order[i] = s.worth(it, i, label), i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(worth[b], worth[a]) })

	pairs, room := make([]string, len(order)), limit
	fill := func(least float64, valueBytes int) {
		for rank, i := range order {
			if pairs[i] != "" && valueBytes <= len(pairs[i]) {
				continue
			}
			free := room + len(pairs[i])
			size := min(valueBytes, free-len(it.Fields[i].Name)-len(`="…" `))
			isWhole := len(it.Fields[i].Value) <= size
			if rank > 0 && (worth[i] < least || !isWhole && size < briefValueBytes/2) {
				continue
			}
			pairs[i] = s.pair(it, i, max(size, briefValueBytes/4)) + " "
			room = free - len(pairs[i])
		}
	}
	brief := min(briefValueBytes, max(limit/2, briefValueBytes/2))
	fill(matchedField, brief)
	fill(matchedField, max(brief, limit/2))
	fill(usefulField, brief)
	fill(matchedField, limit)
	fill(noiseField, limit)
	if it == s.answer {
		fill(1, briefValueBytes) // Any of its fields may be the one that was meant.
	}

	text := strings.Join(pairs, "")
	if slices.Contains(pairs, "") {
		return text + gapMark
	}
	return strings.TrimSuffix(text, " ")
}

func (s *survey) pair(it *item, i, limit int) string {
	f, c := it.Fields[i], &it.cells[i]
	text := inline(f.Name) + "=" + s.value(f.Value, limit)
	if c.isTurn() && c.tally.count > 1 { // a value that one row alone has is no change of state
		text += fmt.Sprintf(" (was %s)", s.value(c.was, briefValueBytes/2))
	}
	return text
}

// value quotes a value where its end would otherwise be unclear.
func (s *survey) value(value []byte, limit int) string {
	text := inline(s.excerpt(value, limit))
	if text == "" || strings.ContainsAny(text, " \t") && text[0] != '[' {
		return `"` + text + `"`
	}
	return text
}

func inline(text string) string { return strings.ReplaceAll(printable(text), "\n", `\n`) }

func (s *survey) worth(it *item, i int, label *column) float64 {
	f, c := it.Fields[i], &it.cells[i]
	col, isAsked := c.column, c.column.named&s.query.intent != 0
	depth := float64(min(strings.Count(f.Name, "."), 3))
	switch matched, odd := s.query.weight(c.terms), c.oddness(); {
	case isLink(f.Value) && col != label:
		if isAsked && s.query.intent&(s.query.byStem["url"]|s.query.byStem["link"]) != 0 {
			return askedField
		}
		if it.Role == records.Lead {
			return usefulField // It may be the next page.
		}
		return 0
	case c.isEmpty && !isAsked:
		return 0
	case col == label:
		return labelField
	case c.severity > fine:
		return oddField + greatSurprise
	case odd >= leastSurprise:
		return oddField + odd - 15*depth
	case isAsked && (col.named&^s.query.loose != 0 || depth == 0):
		return askedField + float64(bits.OnesCount64(uint64(col.named))) - depth
	case matched >= 1 || col.isMessage:
		return matchedField + min(matched, 9)
	case it.Role == records.Lead:
		return plainField - depth
	case col.isConstant():
		return noiseField + 5 - 6*depth
	case isOpaque(f.Value):
		return noiseField - depth
	case len(f.Value) > briefValueBytes:
		return usefulField - 1 - 5*depth
	case records.NameRank(f.Name) > 0 || isTime(f.Value):
		return keyField - 15*depth
	default:
		return plainField - 6*depth
	}
}

// isOpaque reports whether a value is a hash or the like, which costs many
// tokens and tells a reader little.
func isOpaque(value []byte) bool {
	return len(value) >= 20 && hasDigit(value) && !bytes.ContainsAny(value, " ./:")
}

// label returns the column that best tells the set's records apart, or nil.
func (t *set) label() *column {
	var best *column
	bestRank := 0
	for _, col := range t.columns {
		if col.isConstant() || col.filled*2 < t.rows {
			continue
		}
		rank := 3 * records.NameRank(col.name)
		isVaried := col.isOpen || col.tallies.len() > min(t.rows/2, 30)
		switch {
		case !isVaried:
			rank /= 4
		case col.mostly(col.wordy) && !strings.Contains(col.name, "."):
			rank = max(rank, 5)
		case col.mostly(col.times):
			rank = max(rank, 2)
		}
		if rank > bestRank {
			best, bestRank = col, rank
		}
	}
	return best
}
