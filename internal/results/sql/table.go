package sql

import (
	"bytes"
	"cmp"
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"

	"contextweaver/internal/base/rawjson"
	"contextweaver/internal/results/records"
)

const (
	maxTables  = 128  // of one result
	maxColumns = 2000 // of one table, as in SQLite
)

// A cell is a named value of a row.
type cell struct {
	name  string
	value []byte
	kind  cellKind
}

type cellKind uint8

const (
	looseCell   cellKind = iota // text that may spell a number, and is NULL if it is empty
	textCell                    // text, whatever it looks like
	numberCell                  // a number as JSON writes it
	booleanCell                 // true or false
	jsonCell                    // an object or an array
)

// A rowSource yields rows, in a slice that it reuses. A member of a nested object
// is a cell too, named as in user.login, if wantsPath reports true for that name.
type rowSource func(wantsPath func(string) bool) iter.Seq[[]cell]

// A table is a set of rows, and what a survey has learnt of their columns.
type table struct {
	name    string
	origin  string // where in the result the rows are, if that is worth saying
	parent  *table // whose rows hold these
	isLines bool
	caveats []string
	rows    rowSource

	scope        scope // of the survey
	rowCount     int
	columns      []*column
	byKey        map[string]*column // by their names in the payload
	byFoldedName map[string]*column
	isTooWide    bool

	cursor int       // counts the rows of all passes
	recent []*column // of the row before, by position
}

// A set is the records of a document that make one table.
type set struct {
	name, path string
	fields     []string // of its first row
	bytes      int
}

// tablesOf returns the tables of a result: its sets of rows from the largest
// down, as a summary lists them, and then its lines.
func tablesOf(data []byte, handle string) (tables []*table) {
	doc := records.Split(data)
	sets, strays := setsOf(doc)
	json := jsonOf(doc)
	byPath := map[string]*table{}
	var alike []string // the tables that could pass for the main one
	for _, s := range sets {
		t := &table{name: tableName(handle, "t"+ordinalSuffix(len(tables)+1)), rows: fieldRows(doc, s.name)}
		t.origin = s.name
		steps, isPlain := parsePath(s.path)
		switch isNested := strings.Count(s.name, "[]") > 1; {
		case json != nil && isPlain && !hasArrayRows(json, steps):
			t.rows = jsonRows(json, steps)
			t.parent = byPath[parentOf(steps)]
			byPath[fmt.Sprint(steps)] = t
		case json != nil && isNested && s.path == "":
			continue // It lacks the lists that were short. All of them are in its parent, as JSON.
		}
		if len(tables) > 0 && slices.Equal(s.fields, sets[0].fields) {
			alike = append(alike, quoted(t.name))
		}
		tables = append(tables, t)
	}

	lines := &table{name: tableName(handle, "lines"), rows: lineRows(data), isLines: true}
	if len(tables) == 0 {
		return []*table{{name: tableName(handle, "t"), rows: lines.rows}, lines}
	}
	main := tables[0]
	if isJSONLike(doc) && doc.JSON == nil {
		main.caveats = append(main.caveats, "The result is cut short or malformed, so rows and nested values may be missing.")
	}
	if len(alike) > 0 {
		main.caveats = append(main.caveats, fmt.Sprintf("%s is only the largest of %d tables with these columns; the next is %s.",
			quoted(main.name), len(alike)+1, alike[0]))
	}
	if strays > 0 {
		main.caveats = append(main.caveats, fmt.Sprintf("The result also has text that is in no row of %s; "+
			"%s(line, text) has every line.", quoted(main.name), quoted(lines.name)))
	}
	return append(tables, lines)
}

// setsOf returns the sets of rows, the largest first, and counts the pieces of
// the document that are text among them.
func setsOf(doc records.Document) (sets []*set, strays int) {
	byName := map[string]*set{}
	for r := range doc.Records {
		if !isRow(r) {
			isText := r.Role != records.Heading && r.InnerLine == 0 && len(r.Text) > 0
			if isText && r.Path == "" {
				strays++
			}
			continue
		}
		s := byName[r.Set]
		if s == nil && len(sets) == maxTables {
			strays++
			continue
		}
		if s == nil {
			s = &set{name: r.Set, path: r.Path}
			for _, f := range r.Fields {
				s.fields = append(s.fields, f.Name)
			}
			byName[r.Set] = s
			sets = append(sets, s)
		}
		s.bytes += r.End - r.Start
	}
	slices.SortStableFunc(sets, func(a, b *set) int { return cmp.Compare(b.bytes, a.bytes) })
	return sets, strays
}

func isRow(r *records.Record) bool {
	return len(r.Fields) > 0 && r.Role != records.Lead && r.Role != records.Heading
}

// tableName names a table of the result that is asked, or of one that is joined.
func tableName(handle, name string) string {
	switch {
	case handle == "":
		return name
	case name == "t":
		return handle
	}
	return handle + "." + name
}

func ordinalSuffix(n int) string {
	if n == 1 {
		return ""
	}
	return strconv.Itoa(n)
}

// fieldRows yields the records of a set as they were split.
func fieldRows(doc records.Document, set string) rowSource {
	isJSON := isJSONLike(doc)
	rows := func(yield func([]cell) bool) {
		var row []cell
		for r := range doc.Records {
			if r.Set != set || !isRow(r) {
				continue
			}
			row = row[:0]
			for _, f := range r.Fields {
				row = append(row, fieldCell(f, isJSON))
			}
			if !yield(row) {
				return
			}
		}
	}
	return func(func(string) bool) iter.Seq[[]cell] { return rows }
}

func fieldCell(f records.Field, isJSON bool) cell {
	switch {
	case !isJSON:
		return cell{name: f.Name, value: bytes.TrimSpace(f.Value)}
	case f.Kind != records.String && rawjson.Valid(f.Value):
		return valueCell(f.Name, f.Value)
	}
	return cell{name: f.Name, value: f.Value}
}

// lineRows yields each line as a terminal shows it.
func lineRows(data []byte) rowSource {
	rows := func(yield func([]cell) bool) {
		row := []cell{{name: "line", kind: numberCell}, {name: "text", kind: textCell}}
		number, text := &row[0], &row[1]
		var n int64
		for line := range bytes.Lines(bytes.TrimPrefix(data, []byte("\ufeff"))) {
			n++
			number.value = strconv.AppendInt(number.value[:0], n, 10)
			text.value = records.AppendDisplayed(text.value[:0], bytes.TrimRight(line, "\r\n"))
			if !yield(row) {
				return
			}
		}
	}
	return func(func(string) bool) iter.Seq[[]cell] { return rows }
}
