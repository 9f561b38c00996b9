package records

import "bytes"

// sniffSizes recognises a number and a path on each line, as du and wc -l print.
func sniffSizes(src source) *table {
	rows := sampleRows(src, src.start, readSize)
	sized, paths := 0, 0
	for _, r := range rows {
		if len(r.cells) == 2 {
			sized++
			if isFilePath(r.cells[1]) && bytes.IndexByte(r.cells[1], ' ') < 0 {
				paths++
			}
		}
	}
	if sized < 4 || sized*10 < len(rows)*9 || paths*4 < len(rows)*3 {
		return nil
	}
	return &table{source: src, format: "table", read: readSize, names: []string{"size", "path"}, top: src.start}
}

// readSize returns a line that starts with no size, such as "4.0K", as one cell.
func readSize(data []byte, start int, cells [][]byte) (row [][]byte, end, next int) {
	line, next := lineAt(data, start)
	text := bytes.TrimSpace(line)
	size, path := cutWhile(text, func(c byte) bool { return isDigit(c) || oneOf(c, ".,BKMGT") })
	if startsWithDigit(size) && startsAny(path, " ", "\t") && bytes.Count(size, []byte(".")) < 2 {
		return append(cells, size, bytes.TrimSpace(path)), start + len(line), next
	}
	return append(cells, text), start + len(line), next
}
