package firewall

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// shownValue is bare, or in one of three kinds of quote that it does not hold.
const shownValue = `"[^"]*"|'[^']*'|` + "`[^`]*`" + `|\S*`

// The parts of a summary that make a claim.
var (
	statementLine = regexp.MustCompile(`(?:^|, )(line|row) (\d+)[^:=]*: (?:[^=:"]+: )?([\w.]+=.*)`)
	shownPair     = regexp.MustCompile(`^([\w.]+)=(` + shownValue + `)(?: \(row above: (?:` + shownValue + `)\))? ?`)
	countedLine   = regexp.MustCompile(`^(Best matches|Weaker matches|Alerts) \((?:all (\d+)|(\d+) of (\d+))\)(?: for (.*))?:$`)
	placedLine    = regexp.MustCompile(`^(line|row) \d+`)
)

// mergesTables names the formats with a known fault: a second table is read
// under the header of the first. They are tested with one table only.
var mergesTables = map[string]bool{"CSV": true, "psql": true}

func TestASummarySaysNothingFalse(t *testing.T) {
	const seeds = 150
	for _, format := range tableFormats {
		t.Run(format.name, func(t *testing.T) {
			var all audit
			for seed := range uint64(seeds) {
				random := rand.New(rand.NewPCG(seed, 15))
				doc := &document{tables: randomTables(random), rowAt: map[int]row{}}
				if mergesTables[format.name] {
					doc.tables = doc.tables[:1]
				}
				format.write(doc)
				opts := Options{Intent: randomIntent(random, doc.tables), Budget: 150 + random.IntN(1200), Handle: handle}
				text := Summarize([]byte(doc.String()), opts).Text
				all.check(doc, format.isTyped, text)
				if len(all.faults) > 0 {
					t.Fatalf("seed %d, %+v:\n%s\n\nin:\n%s", seed, opts, strings.Join(all.faults, "\n"), text)
				}
			}
			// A change of wording must not leave the checks with nothing to read.
			if all.pairs < seeds || all.totals == 0 || all.notFound == 0 {
				t.Errorf("too few claims were recognised: %+v", all)
			}
		})
	}
}

func TestTheAuditCatchesFalseClaims(t *testing.T) {
	doc := &document{rowAt: map[int]row{}, tables: []table{{
		columns: []string{"ref", "price", "a.colour"},
		rows:    []row{{"ref": "o-1", "price": "12.50", "a.colour": "amber"}, {"ref": "o-2", "price": "007", "a.colour": "amber"}},
	}}}
	writeJSONLines(doc)
	tests := map[string]string{
		"another row's value":   `line 1: ref=o-1 price="007"`,
		"another table's name":  `line 1: plate=o-1`,
		"no row at the place":   `line 3: ref=o-2`,
		"a string as a number":  `line 1: ref=o-1 price=12.50`,
		"too small a total":     "Best matches (all 1) for amber:\nline 1: ref=o-1",
		"fewer shown than said": "Best matches (all 2) for amber:\nline 1: ref=o-1",
		"a word that is there":  "Not found: zeppelin, amber",
	}
	for name, text := range tests {
		var a audit
		a.check(doc, true, text)
		if len(a.faults) != 1 {
			t.Errorf("%s: got the faults %q, want one", name, a.faults)
		}
	}
}

func randomIntent(random *rand.Rand, tables []table) string {
	t := pick(random, tables)
	key := pick(random, t.rows)[t.columns[0]].(string)
	column := pick(random, t.columns)
	colour, animal := pick(random, colours), pick(random, animals)
	return pick(random, []string{
		"", key, colour, colour + " " + animal, column + " of " + key, key + " and " + animal, colour + " zeppelin",
		"highest " + column, "top 5 by " + column, pick(random, awkwardTexts), pick(random, numericTexts),
	})
}

// An audit compares summaries with their sources, and counts the claims that it checked.
type audit struct {
	faults                  []string
	pairs, totals, notFound int
}

func (a *audit) faultf(format string, args ...any) {
	a.faults = append(a.faults, fmt.Sprintf(format, args...))
}

func (a *audit) check(doc *document, isTyped bool, summary string) {
	lines := strings.Split(summary, "\n")
	for i, line := range lines {
		if m := statementLine.FindStringSubmatch(line); m != nil {
			a.checkPairs(doc.rowsAt(m[1], atoi(m[2])), isTyped, m[3])
		}
		if m := countedLine.FindStringSubmatch(line); m != nil {
			shown, total := atoi(m[2]+m[3]), atoi(m[2]+m[4])
			a.checkShown(line, shown, lines[i+1:])
			a.checkTotal(doc, m[5], total)
		}
		if words, found := strings.CutPrefix(line, "Not found: "); found {
			a.checkNotFound(doc, strings.Split(words, ", "))
		}
	}
}

func atoi(digits string) int {
	n, _ := strconv.Atoi(digits) // the patterns let only digits through
	return n
}

// rowsAt returns the rows that a place may mean. "row 3" is one of each table.
func (d *document) rowsAt(unit string, n int) []row {
	var rows []row
	if r, found := d.rowAt[n]; found && unit == "line" {
		rows = append(rows, r)
	}
	for _, t := range d.tables {
		if unit == "row" && n <= len(t.rows) {
			rows = append(rows, t.rows[n-1])
		}
	}
	return rows
}

// checkPairs checks that one of rows holds all the name=value pairs of a statement.
func (a *audit) checkPairs(rows []row, isTyped bool, statement string) {
	rest := statement
	for rest != "" && !strings.HasPrefix(rest, "…") {
		m := shownPair.FindStringSubmatch(rest)
		if m == nil {
			a.faultf("cannot read %q in: %s", rest, statement)
			return
		}
		rest = rest[len(m[0]):]
		a.pairs++
		rows = slices.DeleteFunc(rows, func(r row) bool { return !isSpellingOf(m[2], r[m[1]], isTyped) })
		if len(rows) == 0 {
			a.faultf("%s=%s is not so at the place named, in: %s", m[1], m[2], statement)
			return
		}
	}
}

// isSpellingOf reports whether a reader would take shown for value, and for its type if it has one.
func isSpellingOf(shown string, value any, isTyped bool) bool {
	text, isQuoted := unquote(shown)
	if value == nil || text != fmt.Sprint(value) {
		return false
	}
	_, err := strconv.ParseFloat(text, 64)
	isAmbiguous := err == nil || text == "null" || text == "true"
	_, isString := value.(string)
	return !isTyped || !isAmbiguous || isQuoted == isString
}

func unquote(shown string) (text string, isQuoted bool) {
	if len(shown) >= 2 && strings.ContainsAny(shown[:1], "\"'`") {
		return shown[1 : len(shown)-1], true
	}
	return shown, false
}

func (a *audit) checkShown(heading string, shown int, below []string) {
	listed := 0
	for listed < len(below) && placedLine.MatchString(below[listed]) {
		listed++
	}
	if listed != shown {
		a.faultf("%d records stand under: %s", listed, heading)
	}
}

// checkTotal counts the rows that hold the words of a heading. It does so only
// for colours and animals, whose matching no stem or synonym can change.
func (a *audit) checkTotal(doc *document, label string, total int) {
	words := strings.Fields(label)
	isOther := func(word string) bool { return !slices.Contains(colours, word) && !slices.Contains(animals, word) }
	if len(words) == 0 || slices.ContainsFunc(words, isOther) {
		return
	}
	holders := 0
	for _, t := range doc.tables {
		for _, r := range t.rows {
			isLacking := func(word string) bool { return !slices.Contains(t.cells(r), word) }
			if !slices.ContainsFunc(words, isLacking) {
				holders++
			}
		}
	}
	a.totals++
	if holders != total {
		a.faultf("%d rows hold %q, not %d", holders, label, total)
	}
}

func (a *audit) checkNotFound(doc *document, words []string) {
	for _, word := range words {
		a.notFound++
		if regexp.MustCompile(`(?i)\b` + regexp.QuoteMeta(word) + `\b`).MatchString(doc.String()) {
			a.faultf("%q is in the source", word)
		}
	}
}
