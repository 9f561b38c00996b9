package firewall

import (
	"encoding/csv"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
)

// A table is generated data, of which a test knows every value.
type table struct {
	name    string
	columns []string // the first is a unique key; "a.b" is nested in formats that can nest
	rows    []row
}

// A row holds a string or an int for each column.
type row map[string]any

var (
	awkwardTexts = []string{
		"", "", "plain", "two words", `say "hello"`, "it's", `both "' marks`, "x=1 y=2", "left, right",
		"key: value", "#hash", "null", "true", "café", "- dash", "[list]",
	}
	numericTexts = []string{"007", "12.50", "1000", "-3", "1e5", "9007199254740993"}
	colours      = []string{"amber", "amber", "amber", "indigo", "olive"}
	animals      = []string{"walrus", "heron", "gecko", "bison"}
)

func pick[T any](random *rand.Rand, from []T) T { return from[random.IntN(len(from))] }

// randomTables returns one or two tables, which share no column's name.
func randomTables(random *rand.Rand) []table {
	tables := []table{
		{name: "orders", columns: []string{"ref", "note", "price", "qty", "owner.colour", "owner.animal"}},
		{name: "vans", columns: []string{"plate", "memo", "tare", "stops", "crew.paint", "crew.mascot"}},
	}[:1+random.IntN(2)]
	for i := range tables {
		t := &tables[i]
		t.columns = t.columns[:5+random.IntN(2)]
		for n := range 20 + random.IntN(80) {
			values := []any{
				fmt.Sprintf("%c-%d", t.name[0], 1000+n), pick(random, awkwardTexts), pick(random, numericTexts),
				random.IntN(50) - 5, pick(random, colours), pick(random, animals),
			}
			r := row{}
			for c, column := range t.columns {
				r[column] = values[c]
			}
			t.rows = append(t.rows, r)
		}
	}
	return tables
}

// A document is tables written in some format, with the row that starts on each line.
type document struct {
	strings.Builder
	tables []table
	rowAt  map[int]row
}

func (d *document) printf(format string, args ...any) { fmt.Fprintf(d, format, args...) }

// startRow says that what is written next is r.
func (d *document) startRow(r row) { d.rowAt[1+strings.Count(d.String(), "\n")] = r }

type tableFormat struct {
	name    string
	isTyped bool // tells strings from numbers
	write   func(*document)
}

var tableFormats = []tableFormat{
	{"JSON", true, func(d *document) { writeJSON(d, "\n") }},
	{"JSON on one line", true, func(d *document) { writeJSON(d, "") }},
	{"JSON Lines", true, writeJSONLines},
	{"YAML", true, writeYAML},
	{"CSV", false, writeCSV},
	{"psql", false, writePsql},
}

// literal spells a value for JSON and YAML, which agree with Go on those generated here.
func literal(value any) string { return fmt.Sprintf("%#v", value) }

// members returns a row's "name": value pairs: those at the top, and those nested under parent.
func (t table) members(r row) (top []string, parent string, nested []string) {
	for _, column := range t.columns {
		if outer, inner, isNested := strings.Cut(column, "."); isNested {
			parent = outer
			nested = append(nested, strconv.Quote(inner)+": "+literal(r[column]))
		} else {
			top = append(top, strconv.Quote(column)+": "+literal(r[column]))
		}
	}
	return top, parent, nested
}

func (t table) object(r row, newline string) string {
	top, parent, nested := t.members(r)
	return fmt.Sprintf("{%s, %q: {%s}}", strings.Join(top, ", "+newline), parent, strings.Join(nested, ", "))
}

func writeJSON(d *document, newline string) {
	d.printf(`{"data": {`)
	for i, t := range d.tables {
		if i > 0 {
			d.printf(",")
		}
		d.printf("%s%q: [", newline, t.name)
		for n, r := range t.rows {
			if n > 0 {
				d.printf(",")
			}
			d.WriteString(newline)
			d.startRow(r)
			d.WriteString(t.object(r, newline))
		}
		d.printf("]")
	}
	d.printf("}}")
}

func writeJSONLines(d *document) {
	for _, t := range d.tables {
		for _, r := range t.rows {
			d.startRow(r)
			d.printf("%s\n", t.object(r, ""))
		}
	}
}

func writeYAML(d *document) {
	unquoteName := func(member string) string { return strings.Replace(member, `"`, "", 2) }
	for _, t := range d.tables {
		d.printf("%s:\n", t.name)
		for _, r := range t.rows {
			d.startRow(r)
			top, parent, nested := t.members(r)
			d.printf("  - %s\n", unquoteName(top[0]))
			for _, member := range top[1:] {
				d.printf("    %s\n", unquoteName(member))
			}
			d.printf("    %s:\n", parent)
			for _, member := range nested {
				d.printf("      %s\n", unquoteName(member))
			}
		}
	}
}

func (t table) cells(r row) []string {
	var cells []string
	for _, column := range t.columns {
		cells = append(cells, fmt.Sprint(r[column]))
	}
	return cells
}

func writeCSV(d *document) {
	writeLine := func(cells []string) {
		_ = csv.NewWriter(d).WriteAll([][]string{cells}) // a strings.Builder does not fail
	}
	for i, t := range d.tables {
		if i > 0 {
			d.printf("\n")
		}
		writeLine(t.columns)
		for _, r := range t.rows {
			d.startRow(r)
			writeLine(t.cells(r))
		}
	}
}

func writePsql(d *document) {
	const width = 16
	writeLine := func(cells []string) {
		var padded []string
		for _, cell := range cells {
			padded = append(padded, fmt.Sprintf(" %-*s ", width, cell))
		}
		d.printf("%s\n", strings.TrimRight(strings.Join(padded, "|"), " "))
	}
	for _, t := range d.tables {
		writeLine(t.columns)
		rule := strings.Repeat("+"+strings.Repeat("-", width+2), len(t.columns))
		d.printf("%s\n", rule[1:])
		for _, r := range t.rows {
			d.startRow(r)
			writeLine(t.cells(r))
		}
		d.printf("(%d rows)\n\n", len(t.rows))
	}
}
