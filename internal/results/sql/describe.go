package sql

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/ncruces/go-sqlite3"

	"contextweaver/internal/base/safetext"
	"contextweaver/internal/results/literal"
)

const (
	maxRemarks         = 5
	maxDescribedTables = 6   // of one query's results together
	maxColumnListBytes = 700 // of the first table; the others get a third of it
	maxNameBytes       = 80
)

// describe lists tables and their columns, for the author of a query that failed.
func describe(tables []*table) string {
	var described, others []string
	for i, t := range tables {
		isMain := i == 0 || tables[i-1].isLines // Each result ends with its lines.
		switch {
		case t.isLines:
			described = append(described, quoted(t.name)+"(line, text)")
		case isMain:
			described = append(described, t.describe(maxColumnListBytes))
		case i < maxDescribedTables || t.columns != nil:
			described = append(described, t.describe(maxColumnListBytes/3))
		default:
			others = append(others, quoted(t.name))
		}
	}
	if len(others) > 0 {
		described = append(described, fmt.Sprintf("%d more, from %s on", len(others), others[0]))
	}
	return "Tables: " + strings.Join(described, "; ") + "."
}

func (t *table) describe(maxBytes int) string {
	t.survey(everyColumn)
	var list strings.Builder
	hasObjects := false
	for i, c := range t.columns {
		if list.Len() > maxBytes {
			fmt.Fprintf(&list, ", and %d more", len(t.columns)-i)
			break
		}
		if i > 0 {
			list.WriteString(", ")
		}
		fmt.Fprintf(&list, "%s %s", quoted(c.name), c.kind)
		if c.member != "" && !hasObjects {
			hasObjects = true
			fmt.Fprintf(&list, " with members such as %s", quoted(c.name+"."+c.member))
		}
	}
	text := fmt.Sprintf("%s(%s), %s", quoted(t.name), &list, plural(t.rowCount, "row"))
	if t.origin != "" && t.origin != ".[]" {
		text += " of " + safetext.Clip(t.origin, maxNameBytes)
	}
	if t.parent != nil {
		text += fmt.Sprintf(", whose %s is %s.rowid", parentColumn, quoted(t.parent.name))
	}
	return text
}

// remarksOn says what a reader must know about how the used data was read.
func remarksOn(tables []*table) (remarks []string) {
	for _, t := range tables {
		remarks = append(remarks, t.caveats...)
		if t.isTooWide {
			remarks = append(remarks, fmt.Sprintf("%s has only the first %d columns.", quoted(t.name), maxColumns))
		}
		if n := t.unnamedRows(); n > 0 {
			remarks = append(remarks, fmt.Sprintf("In %s, %s with more cells than the header went to column1, column2 and so on, "+
				"and the named columns are NULL there.", quoted(t.name), plural(n, "row")))
		}
	}
	var booleans []string
	for _, t := range tables {
		for _, c := range t.columns {
			name := quoted(c.name)
			if len(tables) > 1 {
				name = quoted(t.name) + "." + name
			}
			nulls := t.rowCount - c.filled - c.blanks
			if c.isRead && nulls > 0 && t.scope.overlooksNull(c.name) {
				remarks = append(remarks, fmt.Sprintf("%s is empty in %s. That is NULL, which only `is` and `is not` can match.",
					name, plural(nulls, "row")))
			}
			switch {
			case !c.isRead:
			case c.kind == booleanColumn:
				booleans = append(booleans, name)
			default:
				remarks = append(remarks, c.remarks(name)...)
			}
		}
	}
	if len(booleans) > 0 {
		remarks = append(remarks, fmt.Sprintf("True is 1 and false is 0, as in %s.", booleans[0]))
	}
	if more := len(remarks) - maxRemarks; more > 1 {
		remarks = append(remarks[:maxRemarks], fmt.Sprintf("Name fewer columns to see %d more such remarks.", more))
	}
	return remarks
}

// unnamedRows counts the rows that did not fit their header, and whose cells
// package records has therefore named by position.
func (t *table) unnamedRows() int {
	first := t.byKey["column1"]
	if first == nil || first.cells == t.rowCount || t.columns[0].cells+first.cells > t.rowCount {
		return 0
	}
	return first.cells
}

func (c *column) remarks(name string) (remarks []string) {
	r := c.readings[c.notation]
	strays := c.words.count + r.misfits.count + c.missing.count
	example := cmp.Or(c.words.example, r.misfits.example, c.missing.example)
	if c.truths.count > 0 && c.truths.count == c.filled-c.missing.count {
		return []string{fmt.Sprintf("%s is text, so compare it with a string such as '%s'.", name, c.truths.example)}
	}
	if !c.isNumeric() {
		if r.numbers*2 < c.filled || c.filled == 0 {
			return c.dates.remarks(name, c.filled-c.missing.count)
		}
		return []string{fmt.Sprintf("%s is text, for cells such as %q, so it sorts and compares as text.",
			name, cmp.Or(c.codes.example, example, c.zeroEnded.example))}
	}

	if strays > 0 {
		remarks = append(remarks, fmt.Sprintf("%s is NULL for %s with no number, such as %q.", name, plural(strays, "cell"), example))
	}
	if c.noted.count > 0 {
		remarks = append(remarks, fmt.Sprintf("%s has only the figure of cells such as %q.", name, c.noted.example))
	}
	isUndecided := c.readings[literal.Point].numbers == c.readings[literal.Comma].numbers
	if isUndecided && c.ambiguous.count > 0 {
		n, _ := literal.ParseNumber(nil, []byte(c.ambiguous.example), c.notation)
		remarks = append(remarks, fmt.Sprintf("In %s, %q is read as %s, the point being taken for the decimal mark.",
			name, c.ambiguous.example, n.Plain))
	}
	if c.hasTenths && c.zeroEnded.count > 0 {
		remarks = append(remarks, fmt.Sprintf("In %s, %q is read as a decimal; if it is a version, use jq.", name, c.zeroEnded.example))
	}
	switch {
	case len(c.units) > 1:
		remarks = append(remarks, fmt.Sprintf("%s mixes the units %c, which are dropped.", name, c.units))
	case string(c.units) == "%":
		remarks = append(remarks, fmt.Sprintf("%s is in percent: 1%% is 1.", name))
	}
	return remarks
}

// reservedWords are the keywords that SQLite does not take for a column's name.
const reservedWords = `add all alter and as autoincrement between case cast check collate commit constraint create
	current_date current_time current_timestamp default deferrable delete distinct drop else escape except exists
	foreign from group having in index insert intersect into is isnull join limit not nothing notnull null on or
	order primary raise references returning select set table then to transaction union unique update using values
	when where`

var plainName = regexp.MustCompile(`^[A-Za-z_]\w*$`)

// quoted writes a name as a query must.
func quoted(name string) string {
	isReserved := slices.Contains(strings.Fields(reservedWords), strings.ToLower(name))
	if plainName.MatchString(name) && len(name) <= maxNameBytes && !isReserved {
		return name
	}
	return sqlite3.QuoteIdentifier(safetext.Clip(name, maxNameBytes))
}

func plural(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
