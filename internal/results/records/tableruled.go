package records

import (
	"bytes"
	"iter"
	"unicode/utf8"
)

const maxCellLines = 200

// A cellBar is the upright line between the cells of a Markdown or box table.
type cellBar struct {
	mark     []byte
	isFramed bool  // rows start and end with it too
	columns  []int // where, in runes, a box table's header has it
}

func (b cellBar) read(data []byte, start int, cells [][]byte) (row [][]byte, end, next int) {
	line, next := lineAt(data, start)
	end = start + len(line)
	if isTableRule(line) {
		return cells, end, next
	}
	cells = b.cut(line, cells)
	// psql ends a cell with a plus sign if it goes on in the line below.
	for n := 0; n < maxCellLines && b.columns != nil && !b.isFramed && (endsAny(line, "+") || holdsAny(line, "+|")); n++ {
		below, after := lineAt(data, next)
		if !continueCells(cells, b.cut(below, nil)) {
			break
		}
		line, end, next = below, next+len(below), after
	}
	return cells, end, next
}

// continueCells adds a line to a row, unless it fills a cell that had ended.
func continueCells(cells, more [][]byte) bool {
	if len(more) != len(cells) {
		return false
	}
	for i, cell := range cells {
		if len(more[i]) > 0 && !endsAny(cell, "+") {
			return false
		}
	}
	for i, cell := range cells {
		if above, ok := bytes.CutSuffix(cell, []byte("+")); ok {
			cells[i] = bytes.Join([][]byte{bytes.TrimRight(above, " "), more[i]}, []byte("\n"))
		}
	}
	return true
}

// cut appends the cells of a line. A bar is text if it is escaped, or if it is
// one too many and the others stand under those of the header.
func (b cellBar) cut(line []byte, cells [][]byte) [][]byte {
	line = b.unframed(line)
	if b.columns != nil && bytes.Count(line, b.mark) > len(b.columns) {
		if aligned, ok := b.cutAtColumns(line, cells); ok {
			return aligned
		}
	}
	for from := 0; ; {
		n := bytes.Index(line[from:], b.mark)
		if n < 0 || len(cells) == maxTableColumns {
			return append(cells, unescapeBars(line, from > 0))
		}
		if n += from; n > 0 && line[n-1] == '\\' {
			from = n + len(b.mark)
			continue
		}
		cells = append(cells, unescapeBars(line[:n], from > 0))
		line, from = line[n+len(b.mark):], 0
	}
}

func (b cellBar) unframed(line []byte) []byte {
	if !b.isFramed {
		return line
	}
	return bytes.TrimSuffix(bytes.TrimPrefix(bytes.TrimSpace(line), b.mark), b.mark)
}

// marks yields the column and the offset of each bar in a line.
func (b cellBar) marks(line []byte) iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		for i, column := 0, 0; i < len(line); column++ {
			if bytes.HasPrefix(line[i:], b.mark) && !yield(column, i) {
				return
			}
			_, size := utf8.DecodeRune(line[i:])
			i += size
		}
	}
}

func (b cellBar) cutAtColumns(line []byte, cells [][]byte) (row [][]byte, ok bool) {
	from, wanted := 0, b.columns
	for column, i := range b.marks(line) {
		if len(wanted) > 0 && column == wanted[0] {
			cells, from, wanted = append(cells, bytes.TrimSpace(line[from:i])), i+len(b.mark), wanted[1:]
		}
	}
	return append(cells, bytes.TrimSpace(line[from:])), len(wanted) == 0
}

func unescapeBars(cell []byte, hasEscapes bool) []byte {
	if hasEscapes {
		cell = bytes.ReplaceAll(cell, []byte(`\|`), []byte("|"))
	}
	return bytes.TrimSpace(cell)
}

// isTableRule reports whether a line is only drawn, as "|---|:-:|" and "├──┼──┤" are.
func isTableRule(line []byte) bool {
	rest := bytes.TrimLeftFunc(line, func(r rune) bool {
		return r == '-' || r == ' ' || r == '|' || r == '+' || r == ':' || r == '=' || '─' <= r && r <= '╿'
	})
	return len(rest) == 0 && bytes.ContainsAny(line, "-=─━═") && !bytes.Contains(line, []byte("| - | - "))
}

// sniffRuled recognises a header with a rule below it, if that table is nearly
// all there is: a page that merely has a table is not one.
func sniffRuled(src source) *table {
	data := src.data[:src.start+len(src.head())]
	for start, n := src.start, 0; start < len(data) && n < maxTitleLines; n++ {
		line, next := lineAt(data, start)
		if startsAny(line, "#") && bytes.Contains(data[src.start:start], []byte("# ")) {
			return nil // One heading is a title, and two are a page.
		}
		below, _ := lineAt(data, next)
		for _, mark := range []string{"│", "|"} {
			if isTableRule(below) && !isTableRule(line) && bytes.Contains(line, []byte(mark)) {
				return ruledTable(src, start, []byte(mark), bytes.ContainsAny(below, "+─━═"))
			}
		}
		start = next
	}
	return nil
}

func ruledTable(src source, top int, mark []byte, isBox bool) *table {
	line, _ := lineAt(src.data, top)
	bar, format := cellBar{mark: mark, isFramed: bytes.HasPrefix(bytes.TrimSpace(line), mark)}, "Markdown table"
	if isBox {
		format = "table"
		for column := range bar.marks(bar.unframed(line)) {
			bar.columns = append(bar.columns, column)
		}
	}
	t := &table{source: src, format: format, read: bar.read, top: top}
	cells, end, _ := t.read(src.data, top, nil)
	t.setHeader(cells, end)

	rowBytes, otherBytes, isPast := 0, top-src.start, false
	for row := range t.lines {
		switch {
		case row.start > sniffBytes:
			return t.ifMostly(rowBytes, otherBytes)
		case row.cells == nil && t.data[row.start] == '#':
			return nil // a further section
		case row.cells == nil:
			otherBytes += row.end - row.start
			isPast = true
		case isPast && !isBox:
			return nil // a second table
		default:
			rowBytes += row.end - row.start
		}
	}
	return t.ifMostly(rowBytes, otherBytes)
}

func (t *table) ifMostly(rowBytes, otherBytes int) *table {
	const footerBytes = 60 // as in "3 rows in set (0.00 sec)"
	if rowBytes <= 2*max(otherBytes-footerBytes, 0) || otherBytes > maxLeadBytes {
		return nil
	}
	return t
}
