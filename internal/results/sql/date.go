package sql

import (
	"bytes"
	"cmp"
	"fmt"
	"strings"

	"contextweaver/internal/results/literal"
)

// A dateOrder says which of the numbers in 03/04/2026 is the day. Each is the
// name of a collation too, by which a column keeps its spelling and sorts by time.
type dateOrder string

const (
	dayFirst   dateOrder = "day_first"
	monthFirst dateOrder = "month_first"
)

// compare orders dates by time, after all other text.
func (order dateOrder) compare(a, b []byte) int {
	x, y := order.parse(a), order.parse(b)
	if x == 0 && y == 0 {
		return bytes.Compare(a, b)
	}
	return cmp.Compare(x, y)
}

// parse reads a date with a year of four digits, such as "4.12.2026", "Dec 4, 2026"
// or "2026-12-04", and the time that may follow it. It returns a number that
// grows with time, or zero for anything else.
func (order dateOrder) parse(text []byte) int64 {
	f, ok := splitDate(text)
	if !ok {
		return 0
	}
	day, month, year := f.numbers[0], f.numbers[1], f.numbers[2]
	switch {
	case day >= 1000:
		day, year = year, day
	case f.namedMonth == 1 || (f.namedMonth == 0 && order == monthFirst):
		day, month = month, day
	}
	hour, minute, second := f.numbers[3], f.numbers[4], f.numbers[5]
	switch f.meridiem {
	case "am":
		hour %= 12
	case "pm":
		hour = hour%12 + 12
	}
	isDate := year >= 1000 && month >= 1 && month <= 12 && day >= 1 && day <= 31
	if !isDate || hour > 24 || minute > 59 || second > 60 {
		return 0
	}
	var key int64
	for _, n := range [...]int{year, month, day, hour, minute, second} {
		key = key*100 + int64(n)
	}
	return key
}

// dateFields are the numbers of a date and its time, in the order of writing.
type dateFields struct {
	numbers    [6]int
	count      int
	namedMonth int // the place, from 1, of a month that was written as a word
	meridiem   string
}

func splitDate(text []byte) (f dateFields, ok bool) {
	const shortest, longest = len("1/1/2026"), len("September 30, 2026 at 12:00:00 PM")
	if len(text) < shortest || len(text) > longest {
		return f, false
	}
	for len(text) > 0 {
		digits, letters := literal.LeadingDigits(text), leadingLetters(text)
		switch {
		case digits > 0:
			ok = f.addNumber(text[:digits])
		case letters > 0:
			ok = f.addWord(strings.ToLower(string(text[:letters])))
		default:
			ok = strings.IndexByte(" ,./:-", text[0]) >= 0
		}
		if !ok {
			return f, false
		}
		text = text[max(digits, letters, 1):]
	}
	return f, f.count == 3 || f.count >= 5
}

func (f *dateFields) addNumber(digits []byte) bool {
	if len(digits) > 4 || f.count == len(f.numbers) {
		return false
	}
	for _, digit := range digits {
		f.numbers[f.count] = f.numbers[f.count]*10 + int(digit-'0')
	}
	f.count++
	return true
}

func (f *dateFields) addWord(word string) bool {
	if month := literal.Month(word); month > 0 && f.count < 2 {
		f.numbers[f.count] = int(month)
		f.count++
		f.namedMonth = f.count
		return true
	}
	if word == "am" || word == "pm" {
		f.meridiem = word
		return true
	}
	return word == "t" || word == "at"
}

func leadingLetters(text []byte) (n int) {
	for n < len(text) && 'a' <= text[n]|0x20 && text[n]|0x20 <= 'z' {
		n++
	}
	return n
}

// dates is what the cells of a column are, read as dates.
type dates struct {
	dayFirst, monthFirst int   // cells that are a date in that order
	ambiguous            tally // cells that are two different dates
	unsortable           tally // dates that do not sort as text
}

func (d *dates) observe(value []byte) {
	byDay, byMonth := dayFirst.parse(value), monthFirst.parse(value)
	if byDay != 0 {
		d.dayFirst++
	}
	if byMonth != 0 {
		d.monthFirst++
	}
	if byDay != 0 && byMonth != 0 && byDay != byMonth {
		d.ambiguous.add(value)
	}
	isISO := len(value) >= len("2026-12-04") &&
		literal.LeadingDigits(value) == 4 && literal.LeadingDigits(value[5:]) == 2 && literal.LeadingDigits(value[8:]) == 2
	if (byDay != 0 || byMonth != 0) && !isISO {
		d.unsortable.add(value)
	}
}

// order returns the collation for a column of so many cells, if it needs one and
// the cells leave no doubt.
func (d *dates) order(cells int) dateOrder {
	switch {
	case !d.areMost(cells) || d.isUndecided():
		return ""
	case d.dayFirst >= d.monthFirst:
		return dayFirst
	}
	return monthFirst
}

func (d *dates) areMost(cells int) bool {
	n := max(d.dayFirst, d.monthFirst)
	return d.unsortable.count > 0 && n >= numbersPerStray*(cells-n)
}

// isUndecided reports whether the order matters, and no cell shows it.
func (d *dates) isUndecided() bool { return d.dayFirst == d.monthFirst && d.ambiguous.count > 0 }

// remarks tells how a column of dates compares.
func (d *dates) remarks(name string, cells int) []string {
	switch {
	case !d.areMost(cells):
		return nil
	case d.isUndecided():
		return []string{fmt.Sprintf("%s sorts as text, since its cells, such as %q, do not show whether the day or the month is first; "+
			"add `collate %s` or `collate %s` to compare by time.", name, d.ambiguous.example, dayFirst, monthFirst)}
	}
	return []string{fmt.Sprintf("%s sorts and compares by time, also with a date like '2026-01-31'; "+
		"date functions give NULL for its cells, such as %q, so use substr.", name, d.unsortable.example)}
}
