package changes

import (
	"cmp"
	"encoding/binary"
	"slices"

	"contextweaver/internal/results/records"
)

// These bound the search for a key, and so keep it linear in the rows.
const (
	maxKeyColumns    = 3  // in one key
	maxSingleColumns = 12 // tried as a key by themselves
	maxJoinedColumns = 5  // tried together, from the left
	maxKeysCompared  = 4
)

// A key is the columns that, with its parent, tell a row from all others.
type key []int32

// pairByKey returns the table's key and the pairs that it gives, or no pairing
// if there is no sure key: one that is unique on both sides and mostly shared.
//
// A rank or an amount can be unique too. So of several keys, that one wins
// under which the most cells stay the same.
func (t *table) pairByKey() (best key, bestPairing *pairing) {
	var unique []key
	mostKept := -1
	for _, k := range t.candidateKeys() {
		if slices.ContainsFunc(unique, k.includes) {
			continue
		}
		p := t.pairUnder(k)
		if p == nil {
			continue
		}
		unique = append(unique, k)
		isMostlyShared := 2*p.pairs > min(len(p.newOf), len(p.oldOf))
		kept := t.keptCells(p)
		if isMostlyShared && kept > mostKept {
			best, bestPairing, mostKept = k, p, kept
		}
		if bestPairing != nil && len(unique) >= maxKeysCompared {
			break
		}
	}
	return best, bestPairing
}

func (k key) includes(other key) bool {
	return !slices.ContainsFunc(other, func(column int32) bool { return !slices.Contains(k, column) })
}

// candidateKeys returns the keys to try, the likeliest first.
func (t *table) candidateKeys() (keys []key) {
	if !t.isList {
		keys = append(keys, key{})
	}
	columns := t.filledColumns()
	var joined []key
	for _, column := range columns[:min(len(columns), maxJoinedColumns)] {
		for _, k := range joined {
			if len(k) < maxKeyColumns {
				joined = append(joined, append(slices.Clone(k), column))
			}
		}
		joined = append(joined, key{column})
	}
	slices.SortStableFunc(columns, func(a, b int32) int {
		return cmp.Compare(records.NameRank(t.columns[b]), records.NameRank(t.columns[a]))
	})
	for _, column := range columns[:min(len(columns), maxSingleColumns)] {
		keys = append(keys, key{column})
	}
	return append(keys, slices.DeleteFunc(joined, func(k key) bool { return len(k) == 1 })...)
}

// filledColumns returns the columns that every row has.
func (t *table) filledColumns() (columns []int32) {
	counts := make([]int, len(t.columns))
	for _, rows := range t.rows {
		for _, r := range rows {
			for _, c := range r.cells {
				counts[c.column]++
			}
		}
	}
	for column, count := range counts {
		if count == len(t.rows[oldSide])+len(t.rows[newSide]) {
			columns = append(columns, int32(column))
		}
	}
	return columns
}

// pairUnder pairs the rows that agree in a key. It returns nil if the key is not unique.
func (t *table) pairUnder(k key) *pairing {
	olds, news := t.rows[oldSide], t.rows[newSide]
	var identity []byte
	oldIndex := map[string]int{}
	for i, r := range olds {
		identity = k.appendIdentity(identity[:0], r)
		oldIndex[string(identity)] = i
		if len(oldIndex) <= i {
			return nil
		}
	}
	p := newPairing(len(olds), len(news))
	arrivals := map[string]bool{}
	for i, r := range news {
		identity = k.appendIdentity(identity[:0], r)
		old, isShared := oldIndex[string(identity)]
		switch {
		case isShared && p.newOf[old] == unpaired:
			p.link(old, i)
		case isShared, arrivals[string(identity)]:
			return nil
		default:
			arrivals[string(identity)] = true
		}
	}
	return p
}

// keptCells counts the cells that are the same in both rows of a pair.
func (t *table) keptCells(p *pairing) (kept int) {
	var edits []edit
	for current, old := range p.oldOf {
		if old != unpaired {
			r := t.rows[newSide][current]
			edits = appendEdits(edits[:0], t.rows[oldSide][old], r)
			kept += max(len(r.cells)-len(edits), 0)
		}
	}
	return kept
}

func (k key) appendIdentity(identity []byte, r row) []byte {
	identity = appendDelimited(identity, r.parent)
	for _, column := range k {
		identity = appendDelimited(identity, r.at(column).value)
	}
	return identity
}

// pairEqualRows pairs the rows that are the same in every cell.
func (t *table) pairEqualRows() *pairing {
	contentOf := func(side int) keyFunc {
		var content []byte
		return func(index int) string {
			r := t.rows[side][index]
			content = appendDelimited(content[:0], r.parent)
			for _, c := range r.cells {
				content = binary.AppendUvarint(content, uint64(c.column))
				content = appendDelimited(append(content, byte(c.kind)), c.value)
			}
			return string(content)
		}
	}
	p := newPairing(len(t.rows[oldSide]), len(t.rows[newSide]))
	p.linkEqual(contentOf(oldSide), contentOf(newSide))
	return p
}

func appendDelimited[Text string | []byte](out []byte, text Text) []byte {
	return append(binary.AppendUvarint(out, uint64(len(text))), text...)
}
