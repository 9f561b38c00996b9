package records

import (
	"bytes"
	"regexp"
	"slices"
	"unicode/utf8"
)

// recordBanner matches what psql -x and MySQL's \G print above each row.
var recordBanner = regexp.MustCompile(`^(?:-\[ RECORD (\d+) \]|\*+ (\d+)\. row \*)`)

// bannerAt returns the number in the banner of a line, or "" if it is none.
func bannerAt(line []byte) string {
	if !startsAny(line, "-[ R", "***") {
		return ""
	}
	if match := recordBanner.FindSubmatch(line); match != nil {
		return string(match[1]) + string(match[2])
	}
	return ""
}

// A verticalLayout is a field to a line, with a separator always in one column.
type verticalLayout struct {
	separator []byte
	column    int
	names     [][]byte
}

// sniffVertical recognises the banner of a first row, and the fields below it.
func sniffVertical(data []byte, top int) *table {
	banner, next := lineAt(data, top)
	if bannerAt(banner) != "1" {
		return nil
	}
	v := verticalLayout{separator: []byte(":")}
	if banner[0] == '-' {
		v.separator = []byte("|")
	}
	line, _ := lineAt(data, next)
	name, _, _ := bytes.Cut(line, v.separator)
	v.column = utf8.RuneCount(name)
	v.names, _, _ = v.fields(data, next, nil)
	if len(v.names) < 2 {
		return nil
	}
	return &table{format: "table", read: v.read, names: distinctNames(v.names), top: top}
}

func (v verticalLayout) read(data []byte, start int, cells [][]byte) (row [][]byte, end, next int) {
	line, next := lineAt(data, start)
	if number := bannerAt(line); number != "" {
		names, values, end := v.fields(data, next, cells)
		if slices.EqualFunc(names, v.names, bytes.Equal) {
			_, next = lineAt(data, end)
			return values, end, next
		}
	}
	return append(cells, trimSpace(line)), start + len(line), next
}

// fields reads one row. Lines that are no field continue the value above them,
// but only if a field or another row follows: otherwise they are a footer.
func (v verticalLayout) fields(data []byte, start int, cells [][]byte) (names, values [][]byte, end int) {
	values = cells
	var pending [][]byte
	for at, line := range textLines(data, start) {
		name, value, found := bytes.Cut(line, v.separator)
		isField := found && utf8.RuneCount(name) == v.column
		number := bannerAt(line)
		if number == "1" || len(pending) == maxCellLines || len(names) == maxTableColumns {
			break
		}
		if !isField && number == "" {
			pending = append(pending, line)
			continue
		}
		if len(pending) > 0 && len(values) > 0 {
			last := &values[len(values)-1]
			*last = bytes.Join(slices.Insert(pending, 0, *last), []byte("\n"))
		}
		pending = nil
		switch {
		case number != "":
			return names, values, at - 1
		case isBlank(name) && len(values) > 0: // psql continues a value under its bar.
			values[len(values)-1] = continueValue(values[len(values)-1], trimSpace(value))
		default:
			names, values = append(names, trimSpace(name)), append(values, slices.Clip(trimSpace(value)))
		}
		end = at + len(line)
	}
	return names, values, end
}

// continueValue adds a line to a value that psql has ended with a plus sign.
// Only a value that is a copy already, and so has room, is written over.
func continueValue(value, line []byte) []byte {
	if cap(value) == len(value) {
		value = bytes.Clone(value)
	}
	value = bytes.TrimRight(bytes.TrimSuffix(value, []byte("+")), " ")
	return append(append(value, '\n'), line...)
}
