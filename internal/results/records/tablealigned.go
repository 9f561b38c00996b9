package records

import (
	"bytes"
	"unicode"
	"unicode/utf8"
)

// cutAtColumns appends the cells of a line that has a mark at each of the
// columns, counted in runes, or ends before them. Otherwise ok is false.
func cutAtColumns(line []byte, columns []int, mark []byte, cells [][]byte) (row [][]byte, ok bool) {
	from, i, column := 0, 0, 0
	for _, stop := range columns {
		for ; i < len(line) && (column < stop || !utf8.RuneStart(line[i])); i++ {
			if utf8.RuneStart(line[i]) {
				column++
			}
		}
		if i == len(line) {
			break
		}
		if i < from || !bytes.HasPrefix(line[i:], mark) {
			return cells, false
		}
		cells = append(cells, trimSpace(line[from:i]))
		from = i + len(mark)
	}
	return append(cells, trimSpace(line[from:])), true
}

// lineReader makes a rowReader of a way to cut one line.
func lineReader(cut func(line []byte, cells [][]byte) ([][]byte, bool)) rowReader {
	return func(data []byte, start int, cells [][]byte) (row [][]byte, end, next int) {
		line, next := lineAt(data, start)
		if isTableRule(line) {
			return cells, start + len(line), next
		}
		row, ok := cut(line, cells)
		if !ok {
			return append(cells, trimSpace(line)), start + len(line), next
		}
		return row, start + len(line), next
	}
}

// columnGaps are the spaces, counted in runes, before the left-aligned columns after the first.
type columnGaps []int

func (gaps columnGaps) cut(line []byte, cells [][]byte) (row [][]byte, ok bool) {
	return cutAtColumns(line, gaps, []byte(" "), cells)
}

// gapsOf finds the words that follow a gap.
func gapsOf(line []byte, gap string) (gaps columnGaps) {
	column, indent := 0, len(line)-len(bytes.TrimLeft(line, " "))
	for i, c := range line {
		if i > indent && c != ' ' && endsAny(line[:i], gap) && len(gaps) < maxTableColumns {
			gaps = append(gaps, column-1)
		}
		if utf8.RuneStart(c) {
			column++
		}
	}
	return gaps
}

// wordColumns is a number of columns of one word each, but for the last, which
// takes the rest of the line. So ps prints, whose wide values push others aside.
type wordColumns int

func (n wordColumns) cut(line []byte, cells [][]byte) (row [][]byte, ok bool) {
	rest := trimSpace(line)
	for range n - 1 {
		word, after, ok := bytes.Cut(rest, []byte(" "))
		if !ok {
			return cells, false
		}
		cells, rest = append(cells, word), bytes.TrimLeft(after, " ")
	}
	return append(cells, rest), true
}

// sniffAligned recognises columns padded with spaces, under names that are
// capitalised or underlined.
func sniffAligned(data []byte, top int) *table {
	line, next := lineAt(data, top)
	isUnderlined := underlineAt(data, next) != nil
	if !isUnderlined && !isCapitalHeader(line) {
		return nil
	}
	t := alignedTable(data, top)
	if t == nil {
		return nil
	}
	rows := t.sample(data)
	if len(rows) < 4 {
		return nil
	}
	// Any sentence has words, so words alone prove nothing.
	isPadded := bytes.Equal(line, bytes.ToUpper(line)) && holdsAny(data[rows[1].start:rows[1].end], "  ")
	isEvident := isUnderlined || isPadded || hasColumnOf(rows[1:], startsWithDigit) || hasColumnOf(rows[1:], isNumber)
	if !isEvident || !isHeaderRow(rows[0].cells[:1], rows[1:]) {
		return nil
	}
	return t
}

// alignedTable finds the columns under a header: by place if it can, and else by words.
func alignedTable(data []byte, top int) *table {
	line, next := lineAt(data, top)
	gaps, leastNames := gapsOf(line, "  "), 3
	if underline := underlineAt(data, next); underline != nil {
		gaps, leastNames = gapsOf(underline, " "), 2
	}
	byPlace := newTable("table", lineReader(gaps.cut), data, top)
	byWords := newTable("table", lineReader(wordColumns(countNames(line)).cut), data, top)
	byPlace.isSpaced, byWords.isSpaced = true, true
	placed, worded := byPlace.leadingRows(data), byWords.leadingRows(data)
	keepsToPlaces := len(placed) > 1 && len(placed)*10 >= len(worded)*9
	switch {
	case len(byPlace.names) >= leastNames && keepsToPlaces && !hasJoinedNames(placed, worded):
		return byPlace
	case len(byWords.names) >= leastNames && len(worded) > 1:
		return byWords
	}
	return nil
}

// leadingRows returns those of the sample that fill most columns, up to the next header.
func (t *table) leadingRows(data []byte) (rows []tableRow) {
	for i, r := range t.sample(data) {
		line := data[r.start:r.end]
		if i > 1 && isCapitalHeader(line) && !bytes.ContainsAny(line, "0123456789") {
			break
		}
		if filledCells(r.cells) > max(len(t.names)/2, 1) {
			rows = append(rows, r)
		}
	}
	return rows
}

func underlineAt(data []byte, start int) []byte {
	line, _ := lineAt(data, start)
	if !isTableRule(line) || !holdsAny(trimSpace(line), " ") {
		return nil
	}
	return line
}

func isCapitalHeader(line []byte) bool {
	if !holdsAny(trimSpace(line), "  ") || bytes.ContainsAny(line, ":=,\t|") {
		return false
	}
	words, capitals := bytes.Fields(line), 0
	for _, word := range words {
		first, _ := utf8.DecodeRune(bytes.TrimLeft(word, "%#(1"))
		if unicode.IsUpper(first) {
			capitals++
		}
	}
	return capitals > 2 && capitals >= len(words)-1
}

// hasJoinedNames reports whether columns one space apart were taken for one, as
// "PID TTY" would be: the cells then hold padding, or as many words as the name.
func hasJoinedNames(placed, worded []tableRow) bool {
	for i, name := range placed[0].cells {
		words, alike, padded := countNames(name), 0, 0
		for _, r := range placed {
			if i < len(r.cells) && len(bytes.Fields(r.cells[i])) >= words {
				alike++
			}
			if i < len(r.cells) && holdsAny(r.cells[i], "  ") {
				padded++
			}
		}
		splitsEvenly := alike == len(placed) && len(worded) > 1 && hasColumnOf(worded[1:], isNumber)
		if words > 1 && (padded*2 >= len(placed) || splitsEvenly) {
			return true
		}
	}
	return false
}

// countNames counts the words of a header, of which df's last two are one name.
func countNames(header []byte) int {
	return len(bytes.Fields(header)) - bytes.Count(header, []byte("Mounted on"))
}

// sniffSizes recognises a number and a path on each line, as du and wc -l print.
func sniffSizes(data []byte, top int) *table {
	line, _ := lineAt(data, top)
	if _, ok := cutSize(line, nil); !ok {
		return nil
	}
	t := &table{format: "table", read: lineReader(cutSize), names: []string{"size", "path"}, top: top}
	rows, paths := t.sample(data), 0
	for _, r := range rows {
		if len(r.cells) == 2 && isFilePath(r.cells[1]) && !holdsAny(r.cells[1], " ") {
			paths++
		}
	}
	if len(rows) < 4 || paths*4 < len(rows)*3 {
		return nil
	}
	return t
}

// cutSize cuts a line after a size such as "4.0K".
func cutSize(line []byte, cells [][]byte) (row [][]byte, ok bool) {
	size, path := cutWhile(trimSpace(line), func(c byte) bool { return isDigit(c) || oneOf(c, ".,BKMGT") })
	isSize := startsWithDigit(size) && bytes.Count(size, []byte(".")) < 2
	return append(cells, size, trimSpace(path)), isSize && startsAny(path, " ", "\t")
}

func startsWithDigit(text []byte) bool { return len(text) > 0 && isDigit(text[0]) }
