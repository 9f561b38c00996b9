package records

import (
	"bytes"
	"strings"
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
		if aligned, ok := cutAtColumns(line, b.columns, b.mark, cells); ok {
			return aligned
		}
	}
	for from := 0; ; {
		n := bytes.Index(line[from:], b.mark)
		if n < 0 || len(cells) == maxTableColumns {
			return append(cells, unescapeBars(line, from > 0))
		}
		n += from
		if n > 0 && line[n-1] == '\\' {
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

func unescapeBars(cell []byte, hasEscapes bool) []byte {
	if hasEscapes {
		cell = bytes.ReplaceAll(cell, []byte(`\|`), []byte("|"))
	}
	return bytes.TrimSpace(cell)
}

// isTableRule reports whether a line is only drawn, as "|---|:-:|" and "├──┼──┤" are.
func isTableRule(line []byte) bool {
	isText := func(r rune) bool { return (r < '─' || r > '╿') && !strings.ContainsRune("- |+:=", r) }
	return !bytes.ContainsFunc(line, isText) && bytes.ContainsAny(line, "-=─━═") && !holdsAny(line, "| - | - ")
}

// sniffRuled recognises a header with bars, and a rule below it.
func sniffRuled(data []byte, top int) *table {
	line, next := lineAt(data, top)
	below, _ := lineAt(data, next)
	if !isTableRule(below) || isTableRule(line) || !holdsAny(line, "│", "|") {
		return nil
	}
	bar, format := cellBar{mark: []byte("|")}, "Markdown table"
	if holdsAny(line, "│") {
		bar.mark = []byte("│")
	}
	bar.isFramed = bytes.HasPrefix(bytes.TrimSpace(line), bar.mark)
	if bytes.ContainsAny(below, "+─━═") {
		format = "table"
		for column, r := range bytes.Runes(bar.unframed(line)) {
			if string(r) == string(bar.mark) {
				bar.columns = append(bar.columns, column)
			}
		}
	}
	t := newTable(format, bar.read, data, top)
	if len(t.names) < 2 { // It is a title that spans the columns.
		return nil
	}
	t.isBoxed = bar.isFramed && bar.columns != nil
	return t
}
