package summary

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"contextweaver/internal/results/literal"
	"contextweaver/internal/search/lexical"
)

// addDates adds the dates among chunks as payloads spell them, and returns the
// chunks less the days and months that it has dealt with.
func (q *query) addDates(chunks []string) []string {
	chunks = slices.Clone(chunks)
	number := func(i, least, most int) int {
		if i < 0 || i >= len(chunks) {
			return 0
		}
		if n, err := strconv.Atoi(strings.TrimRight(chunks[i], "stndrh")); err == nil && least <= n && n <= most {
			return n
		}
		return 0
	}
	for i, chunk := range chunks {
		if date, err := time.Parse(time.DateOnly, chunk); err == nil {
			q.addDate(date.Year(), date.Month(), date.Day())
		}
		month := literal.Month(chunk)
		if month == 0 {
			continue
		}
		dayAt := i - 1
		if number(i+1, 1, 31) > 0 {
			dayAt = i + 1
		} else if i > 0 && chunks[i-1] == "of" {
			dayAt = i - 2
		}
		day, year := number(dayAt, 1, 31), number(max(i, dayAt)+1, 1000, 2999)
		if day+year == 0 && (month == time.May || len(chunk) == 3) {
			continue // It is more likely a verb or a name.
		}
		q.addDate(year, month, day)
		chunks[i] = ""
		if day > 0 {
			chunks[dayAt] = ""
		}
	}
	return chunks
}

// addDate takes zero for a year or a day that is not known.
func (q *query) addDate(year int, month time.Month, day int) {
	date := time.Date(year, month, max(day, 1), 0, 0, 0, 0, time.UTC)
	var parts termSet
	for _, stem := range lexical.Terms(date.Format("01 1 Jan January")) {
		parts |= q.addWord(stem, stem, 0)
	}
	part := func(layout string) termSet { return q.addWord(date.Format(layout), date.Format(layout), 0) }
	add := func(name string, layouts ...string) {
		for i, layout := range layouts {
			layouts[i] = date.Format(layout)
		}
		if phrase := q.addPhrase(weights.exactTerm, parts, layouts...); phrase != 0 {
			q.terms[phrase.first()].asked = date.Format(name)
		}
	}
	if day > 0 {
		parts |= part("02") | part("2")
		add("January 2", "-01-02", "01/02", "1/2/", "02.01.", "02/01/", "02/Jan", "02-Jan", "02 Jan", "2 Jan", "Jan 02", "Jan 2", "Jan _2", "January 2")
	}
	if year > 0 {
		parts |= part("2006")
		add("January 2006", "2006-01", "2006/01", "01/2006", "01.2006", "Jan/2006", "Jan 2006", "January 2006")
	}
	if day+year == 0 {
		add("January", "-01-", "/Jan/", "Jan ", "January")
	}
}
