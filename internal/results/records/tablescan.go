package records

import (
	"bytes"
	"slices"
)

const (
	maxTables  = 1000
	maxSniffed = 4 << 10 // bytes read to judge a later header
)

// A tableScan divides a text into the rows of its tables, and the rest.
type tableScan struct {
	data   []byte
	tables []*table // that have rows
	blocks []tableBlock
}

// A tableBlock is a run of a table's rows or, if table is nil, of other lines.
type tableBlock struct {
	extent
	table *table
}

// A gap is what stands between a line and the last row.
type gap struct {
	rules             int
	hasBlank, hasText bool
}

// isWide allows for the one rule that a box may draw between its rows.
func (g gap) isWide() bool { return g.hasBlank || g.hasText || g.rules > 1 }

func scanTables(data []byte, start int, first table) *tableScan {
	s, t := &tableScan{data: data}, &first
	var since gap
	extends := false // the last block
	for r := (tableRow{next: start}); r.next < len(data); {
		if r.next < t.top {
			r = t.rowAt(data[:t.top], r.next, r.cells)
		} else {
			r = t.rowAt(data, r.next, r.cells)
		}
		line := data[r.start:r.end]
		if len(r.cells) == 0 {
			if isTableRule(line) {
				since.rules++
			} else {
				since.hasBlank = true
			}
			continue
		}
		if r.start > t.top && len(s.tables) < maxTables {
			if next := t.successor(data, r, since); next != nil {
				t, r.next = next, r.start
				continue
			}
		}
		switch {
		case bytes.Equal(line, t.header):
			since, extends = gap{}, false
			continue
		case r.start >= t.top && len(s.tables) < maxTables && t.holds(data, r, since):
			if t.rows == 0 {
				s.tables = append(s.tables, t)
			}
			t.observe(r)
			if t.isDelimited() && t.rows > sampledRows {
				r.end, r.next = t.skipRoutineRows(data, r)
			}
			s.add(r, t, extends)
			since = gap{}
		default:
			s.add(r, nil, extends)
			since.hasText = true
		}
		extends = true
	}
	return s
}

// skipRoutineRows passes over the rows after r that tell nothing new, as nearly
// all of a long file's do. It leaves the last of them, which may be a total.
func (t *table) skipRoutineRows(data []byte, r tableRow) (end, next int) {
	columns := t.columns
	for len(columns) > 1 && columns[len(columns)-1].notations == 0 {
		columns = columns[:len(columns)-1]
	}
	end, next = r.end, r.next
	for {
		line, after := lineAt(data, r.next)
		if !t.isRoutine(line, columns) {
			return end, next
		}
		end, next = r.end, r.next
		r.end, r.next = r.next+len(line), after
	}
}

// isRoutine reports whether a line has a plain cell for each column, and numbers
// written as those above it are. A digit shows that it is no header.
func (t *table) isRoutine(line []byte, leading []tableColumn) (hasFigure bool) {
	mark := []byte{byte(t.delimiter)}
	if bytes.Count(line, mark) != len(t.names)-1 || bytes.IndexByte(line, '"') >= 0 || bytes.Equal(line, t.header) {
		return false
	}
	for _, c := range leading {
		n := 0
		for n < len(line) && line[n] != mark[0] {
			n++
		}
		cell := line[:n]
		mayBeNumber := c.notations != 0 && n > 0
		if mayBeNumber && (!c.hasValues || c.notations&^notationsOf(cell) != 0) {
			return false
		}
		hasFigure = hasFigure || startsWithDigit(cell)
		line = line[min(n+1, len(line)):]
	}
	return hasFigure
}

func (s *tableScan) add(r tableRow, t *table, extends bool) {
	if last := len(s.blocks) - 1; extends && s.blocks[last].table == t {
		s.blocks[last].end = r.end
		return
	}
	s.blocks = append(s.blocks, tableBlock{extent{r.start, r.end}, t})
}

// isMostlyRows tells tables from a page or a log that merely has some.
func (s *tableScan) isMostlyRows() bool {
	const footerBytes = 60 // as in "3 rows in set (0.00 sec)"
	rowBytes, textBytes, headings := 0, 0, 0
	for _, b := range s.blocks {
		if b.table != nil {
			rowBytes += b.end - b.start
			continue
		}
		textBytes += b.end - b.start
		for line := range bytes.Lines(s.data[b.start:b.end]) {
			if startsAny(line, "# ", "## ", "### ") {
				headings++
			}
		}
	}
	if rowBytes == 0 {
		return false
	}
	isPage := headings > 1 && !s.tables[0].isDelimited() // One heading is a title.
	return !isPage && rowBytes > 2*(textBytes-footerBytes*len(s.tables))
}

// holds reports whether a line is one of the table's rows.
func (t *table) holds(data []byte, r tableRow, since gap) bool {
	if len(r.cells) < 2 || t.isTotal(data, r) {
		return false
	}
	fits := t.fits(r)
	switch {
	case t.isSpaced && since.hasBlank && since.hasText:
		return false
	case since.isWide() && t.rows > 0:
		return fits && filledCells(r.cells) > 1
	case fits:
		return true
	}
	// An odd line is still a row if it stands among rows, or is not worded as a sentence.
	line := data[r.start:r.end]
	isSentence := bytes.Count(line, []byte(" ")) > 2 && !holdsAny(line, "  ", "\t", "|", "│", `"`)
	return !isSentence || t.fits(t.rowAt(data, r.next, nil))
}

// fits reports whether a row has a cell for each column, and mostly has figures where the others do.
func (t *table) fits(r tableRow) bool {
	if len(r.cells) != len(t.names) {
		return false
	}
	balance := 0
	for i, column := range t.columns {
		switch {
		case column.looks&^otherLook != figureLook:
		case lookOf(r.cells[i])&wordLooks != 0:
			balance--
		default:
			balance++
		}
	}
	return balance >= 0
}

// isTotal recognises a last row of sums, which a query must not add in again.
func (t *table) isTotal(data []byte, r tableRow) bool {
	label := r.cells[0]
	if len(r.cells) == 2 && startsWithDigit(label) { // As wc and du print it.
		label = r.cells[1]
	}
	if !endsAny(label, "otal", "otals", "OTAL", "OTALS", "otal:", "OTAL:") {
		return false
	}
	switch string(bytes.ToLower(bytes.TrimSuffix(label, []byte(":")))) {
	case "total", "totals", "grand total":
		isUsual := bytes.Count(data[max(t.top, r.start-maxSniffed):r.start], label) > 1
		return !isUsual && len(t.rowAt(data, r.next, nil).cells) < 2
	}
	return false
}

// successor returns the table that a line is the header of, if it ends this one.
func (t *table) successor(data []byte, r tableRow, since gap) *table {
	data = data[:min(len(data), r.next+maxSniffed)]
	isOdd := since.isWide() || len(r.cells) != len(t.names) || (!t.isDelimited() && !t.fits(r))
	switch {
	case bytes.Equal(data[r.start:r.end], t.header) && !since.hasText:
		return nil
	case t.isDelimited() && t.yieldsTo(data, r, since):
		next := newTable(t.format, t.read, data, r.start)
		next.delimiter = t.delimiter
		return next
	case !isOdd && (t.isDelimited() || t.isBoxed):
		return nil
	}
	next := sniffVertical(data, r.start)
	if next == nil && (since.isWide() || !t.isBoxed) {
		next = sniffRuled(data, r.start)
	}
	if next == nil && isOdd && isCapitalHeader(data[r.start:r.end]) {
		next = alignedTable(data, r.start)
	}
	if next == nil && since.hasBlank && len(r.cells) == 1 && looksLikeNames(data[r.start:r.end]) {
		next = sniffDelimited(data, r.start)
	}
	return next
}

// looksLikeNames spares most lines of other output the cost of a closer look.
func looksLikeNames(line []byte) bool { return !holdsAny(line, ", ", ": ") && isAlpha(line[0]) }

// yieldsTo reports whether a delimited line is a new header. Nothing marks one,
// so it takes two signs that the columns have changed.
func (t *table) yieldsTo(data []byte, r tableRow, since gap) bool {
	isNoName := func(cell []byte) bool { return startsWithDigit(cell) || isMissingCell(cell) }
	if t.rows == 0 || len(r.cells) < 2 || slices.ContainsFunc(r.cells, isNoName) {
		return false
	}
	below := t.rowAt(data, r.next, nil)
	if len(below.cells) != len(r.cells) {
		return false
	}
	signs := 0
	if since.isWide() {
		signs++
	}
	if len(r.cells) != len(t.names) {
		signs++
	}
	sharesName, blendsIn := false, false
	for i, cell := range r.cells[:min(len(r.cells), len(t.columns))] {
		own, under, seen := lookOf(cell), lookOf(below.cells[i]), t.columns[i].looks
		isNew := own != under && (own|under)&^(seen|otherLook) != 0
		if isNew || string(cell) == t.names[i] {
			signs++
		}
		sharesName = sharesName || string(cell) == t.names[i]
		blendsIn = blendsIn || (own == under && own&seen != 0)
	}
	isOddRow := blendsIn && !sharesName && !since.isWide() && len(r.cells) == len(t.names)
	if signs < 2 || isOddRow {
		return false
	}
	names := slices.SortedFunc(slices.Values(r.cells), bytes.Compare)
	areDistinct := len(slices.CompactFunc(names, bytes.Equal)) == len(r.cells)
	isSentence := holdsAny(data[r.start:r.end], ", ") && !holdsAny(t.header, ", ")
	return areDistinct && !isSentence && isHeaderRow(r.cells, []tableRow{below})
}

// looks are the ways in which cells begin, by which a header stands out from rows.
type looks uint8

const (
	figureLook looks = 1 << iota // or ends with a digit
	lowerLook
	upperLook
	otherLook
	wordLooks = lowerLook | upperLook
)

func lookOf(cell []byte) looks {
	switch {
	case len(cell) == 0:
		return otherLook
	case isDigit(cell[0]) || isDigit(cell[len(cell)-1]):
		return figureLook
	case !isAlpha(cell[0]) || isMissingCell(cell):
		return otherLook
	case cell[0] < 'a':
		return upperLook
	}
	return lowerLook
}
