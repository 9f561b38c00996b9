package records

import "bytes"

// A cellBar is the upright line between the cells of a Markdown or box table.
type cellBar struct {
	mark     []byte
	isFramed bool // rows start and end with it too
}

func (b cellBar) read(data []byte, start int, cells [][]byte) (row [][]byte, end, next int) {
	line, next := lineAt(data, start)
	end = start + len(line)
	if isTableRule(line) {
		return cells, end, next
	}
	if b.isFramed {
		line = bytes.TrimSuffix(bytes.TrimPrefix(bytes.TrimSpace(line), b.mark), b.mark)
	}
	for from := 0; ; {
		n := bytes.Index(line[from:], b.mark)
		if n < 0 || len(cells) == maxTableColumns {
			return append(cells, unescapeBars(line, from > 0)), end, next
		}
		if n += from; n > 0 && line[n-1] == '\\' {
			from = n + len(b.mark)
			continue
		}
		cells = append(cells, unescapeBars(line[:n], from > 0))
		line, from = line[n+len(b.mark):], 0
	}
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
	bar := cellBar{mark, bytes.HasPrefix(bytes.TrimSpace(line), mark)}
	t := &table{source: src, format: "Markdown table", read: bar.read, top: top}
	if isBox {
		t.format = "table"
	}
	cells, end, _ := t.read(src.data, top, nil)
	t.setHeader(cells, end)

	rowBytes, otherBytes, isPast := 0, top-src.start, false
	for row := range t.lines {
		switch {
		case row.start > sniffBytes:
			return t.ifMostly(rowBytes, otherBytes)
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
	if rowBytes <= 2*otherBytes || otherBytes > maxLeadBytes {
		return nil
	}
	return t
}
