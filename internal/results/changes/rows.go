package changes

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

const (
	// A column drifts if it changes in driftPercent of the paired rows, and in minDrift at least.
	driftPercent = 90
	minDrift     = 5

	// rowBytes is about how much is said of one row.
	rowBytes = 160
)

// An alteration is a row that is on both sides, with other values.
type alteration struct {
	row   row
	edits []edit
}

// compareRows reports the differences within a table. Without a sure key, rows
// are only ever added and removed.
func (r *Report) compareRows(t *table) {
	k, p := t.pairByKey()
	isKeyed := p != nil
	if !isKeyed {
		p = t.pairEqualRows()
	}
	var alterations []alteration
	for current, old := range p.oldOf {
		now := t.rows[newSide][current]
		if old == unpaired {
			r.addRow(added, t.describe(now, k))
			continue
		}
		if edits := appendEdits(nil, t.rows[oldSide][old], now); edits != nil {
			alterations = append(alterations, alteration{now, edits})
		}
	}
	for old, current := range p.newOf {
		if current == unpaired {
			r.addRow(removed, t.describe(t.rows[oldSide][old], k))
		}
	}
	r.addAlterations(t, k, alterations, p.pairs)
	// Of equal rows, it is not known which one came or went, and so whether others moved.
	if isKeyed || p.isComplete() {
		r.reordered = r.reordered || p.isReordered()
	}
}

// addAlterations names the columns that drift, and lists the edits to the
// others. Those to a column that seldom changes come first.
func (r *Report) addAlterations(t *table, k key, alterations []alteration, pairs int) {
	byColumn := make([][]edit, len(t.columns))
	for _, a := range alterations {
		for _, e := range a.edits {
			byColumn[e.column] = append(byColumn[e.column], e)
		}
	}
	frequency := func(e edit) int { return len(byColumn[e.column]) }
	drifts := func(e edit) bool { return frequency(e) >= minDrift && 100*frequency(e) >= driftPercent*pairs }
	rarestFirst := func(a, b edit) int { return cmp.Compare(frequency(a), frequency(b)) }

	for column, edits := range byColumn {
		if len(edits) > 0 && drifts(edits[0]) {
			r.drifts = append(r.drifts, drift{
				name:    name(strings.TrimPrefix(t.name+"."+t.columns[column], ".")),
				extent:  fmt.Sprintf("%d of %d rows", len(edits), pairs),
				example: oldAndNew(edits[0].from, edits[0].to),
			})
		}
	}
	var listed []alteration
	for _, a := range alterations {
		a.edits = slices.DeleteFunc(a.edits, drifts)
		if len(a.edits) > 0 {
			slices.SortStableFunc(a.edits, rarestFirst)
			listed = append(listed, a)
		}
	}
	slices.SortStableFunc(listed, func(a, b alteration) int { return rarestFirst(a.edits[0], b.edits[0]) })
	for _, a := range listed {
		r.addRow(altered, t.describeAlteration(a, k))
	}
}

// describe states a row, its key first.
func (t *table) describe(r row, k key) string {
	pairs := t.keyPairs(r, k)
	size := 0
	for _, c := range r.cells {
		if slices.Contains(k, c.column) {
			continue
		}
		if size > rowBytes {
			pairs = append(pairs, ellipsis)
			break
		}
		pair := t.pair(c)
		pairs = append(pairs, pair)
		size += len(pair)
	}
	return t.subject(r) + strings.Join(pairs, " ")
}

// describeAlteration states a row's key, and its old values beside the new.
func (t *table) describeAlteration(a alteration, k key) string {
	var edits []string
	size := 0
	for i, e := range a.edits {
		if size > rowBytes {
			edits = append(edits, fmt.Sprintf("and %d more", len(a.edits)-i))
			break
		}
		text := name(t.columns[e.column]) + " " + oldAndNew(e.from, e.to)
		edits = append(edits, text)
		size += len(text)
	}
	subject := t.subject(a.row)
	if len(k) > 0 {
		subject += strings.Join(t.keyPairs(a.row, k), " ") + ": "
	}
	return subject + strings.Join(edits, ", ")
}

// subject says where a row belongs, if that is not plain: "assets of v2.8.4: ".
func (t *table) subject(r row) string {
	parts := slices.DeleteFunc([]string{name(t.name), name(r.parent)}, func(part string) bool { return part == "" })
	if len(parts) == 0 {
		return ""
	}
	return strings.Join(parts, " of ") + ": "
}

func (t *table) keyPairs(r row, k key) (pairs []string) {
	for _, column := range k {
		pairs = append(pairs, t.pair(r.at(column)))
	}
	return pairs
}

func (t *table) pair(c cell) string { return name(t.columns[c.column]) + "=" + c.spell(0) }
