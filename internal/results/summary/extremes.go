package summary

import (
	"cmp"
	"fmt"
	"slices"
)

// maxRankedFields bounds the rows that are copied for being at an end of a column.
const maxRankedFields = 200

// An end is a row at one end of a column.
type end struct {
	label string // "Highest age of all 500 rows"
	row   *item
}

// rankedColumns returns the ordered columns that a question about rank names
// or, if it names none, all that are no ids.
func (s *survey) rankedColumns() []*column {
	if !s.query.wants.extreme {
		return nil
	}
	var named, measures, times []*column
	isMeant := false
	for i, t := range s.sets[:min(len(s.sets), describedSets)] {
		for _, col := range t.telling() {
			switch {
			case !col.isOrdered() || col.series.low.row == nil:
				// The ends of another column would be taken for those of this one.
				isMeant = isMeant || (col.isAsked && col.series.count*2 > col.filled)
			case col.named&s.query.intent != 0:
				named = append(named, col)
			case i == 0 && col.isTime():
				times = append(times, col)
			case i == 0 && col.nameRank == 0:
				measures = append(measures, col)
			}
		}
	}
	if named != nil || isMeant {
		slices.SortStableFunc(named, func(a, b *column) int {
			return cmp.Or(b.named.len()-a.named.len(), len(a.order())-len(b.order())) // Ids are often in order.
		})
		return named
	}
	return append(measures, times...)
}

// ends returns both ends of each such column, among the best matches and among
// all rows. Which end "oldest" means depends on whether the column is an age or
// a date, and the reader knows.
func (s *survey) ends(a answer) []end {
	var ends []end
	add := func(col *column, of *series, among string) {
		names := [2]string{"Highest", "Lowest"}
		if col.kinds[timeValue] > 0 {
			names = [2]string{"Latest", "Earliest"}
		}
		for i, e := range []extreme{of.high, of.low} {
			label := fmt.Sprintf("%s %s of %s", names[i], s.name(col.name), among)
			if e.ties > 1 {
				label += fmt.Sprintf(" (%d tie)", e.ties)
			}
			row := *e.row
			row.rankedBy = col
			ends = append(ends, end{label, &row})
		}
	}
	columns := s.rankedColumns()
	for _, col := range columns {
		if matched := seriesOfMatches(a, col); matched.count > 1 && matched.count < col.filled {
			add(col, &matched, "the "+count(a.groups[0].total, "best matches"))
		}
	}
	for _, col := range columns {
		add(col, &col.series, "all "+count(col.set.rows, col.set.unit))
	}
	return ends
}

// seriesOfMatches returns a column's values in the best matches, or none unless all of those were kept.
func seriesOfMatches(a answer, col *column) (matched series) {
	if len(a.groups) == 0 || len(a.groups[0].findings) < a.groups[0].total {
		return matched
	}
	for _, f := range a.groups[0].findings {
		i := slices.IndexFunc(f.cells, func(c cell) bool { return c.column == col && !c.isEmpty })
		if i < 0 {
			continue
		}
		isLow, isHigh := matched.add(point{f.cells[i].value, f.Fields[i].Value})
		if isLow {
			matched.low.row = f.item
		}
		if isHigh {
			matched.high.row = f.item
		}
	}
	return matched
}

func (p *page) writeExtremes() {
	const mostTokens = 2 * passageTokens
	ends := p.ends(p.answer)
	for i, e := range ends {
		// A column gets both of its ends or neither.
		least := rowTokens + p.cost(e.label)
		if i%2 == 0 && p.room < 2*least {
			return
		}
		p.addItem(e.label+", ", e.row, min(max(least, p.room/(len(ends)-i)), mostTokens))
	}
}

// writeFirstRows shows the top of a result that someone has ranked.
func (p *page) writeFirstRows() {
	const rows = 10
	col := p.rankingColumn()
	if col == nil {
		return
	}
	var first []*item
	for _, it := range col.set.samples[:min(len(col.set.samples), max(rows, p.query.wants.count))] {
		row := *it
		row.rankedBy = col
		first = append(first, &row)
	}
	heading := func(shown int) string {
		return fmt.Sprintf("First rows %s, by %s %s:", shareOf(shown, col.set.rows), col.order(), p.name(col.name))
	}
	p.addList(heading, first, rowTokens*2/3)
}

// rankingColumn returns the column that the rows are sorted by, or nil. Ids and
// times are often in order by themselves, so they count only if several are asked for.
func (p *page) rankingColumn() *column {
	columns := p.rankedColumns()
	if !p.query.wants.extreme && !p.isAnswered() && len(p.sets) > 0 {
		columns = p.sets[0].columns
	}
	for _, col := range columns {
		isRanking := col.order() == "descending" && !col.isTime() && col.nameRank == 0
		if col.filled == col.set.rows && (isRanking || (col.order() != "" && col.isAsked && p.query.wants.count > 0)) {
			return col
		}
	}
	return nil
}
