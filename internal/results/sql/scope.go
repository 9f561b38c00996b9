package sql

import (
	"regexp"
	"strings"
)

// A scope tells from the text of a query what it cannot be using, so that no
// time is spent on that. It may err towards too much, never too little.
type scope struct {
	text    string // in lower case
	hasStar bool   // it may use columns that it does not name
}

// everyColumn is the scope for describing tables.
var everyColumn = scope{hasStar: true}

func scopeOf(query string) scope {
	s := scope{text: strings.ToLower(query)}
	s.hasStar = strings.Count(query, "*") > strings.Count(query, "(*)") || s.hasWord("natural")
	return s
}

func (s scope) hasWord(word string) bool {
	return regexp.MustCompile(`\b` + regexp.QuoteMeta(word) + `\b`).MatchString(s.text)
}

// wantsPath reports whether the query holds this part of a dotted name.
func (s scope) wantsPath(path string) bool {
	return strings.Contains(s.text, strings.ToLower(path))
}

func (s scope) mayName(column string) bool {
	mayBeEscaped := strings.ContainsAny(column, "\"'`")
	return mayBeEscaped || strings.Contains(s.text, strings.ToLower(column))
}

// overlooksNull reports whether the query tests a column in a way that seems to hold for an empty cell.
func (s scope) overlooksNull(column string) bool {
	const tests = `["\x60\]]?\s*(?:(?:!=|<>)\s*(?:'[^']|[^'\s])|not\s+(?:in|like|glob)\b|=\s*''(?:[^']|$))`
	column = strings.ToLower(column)
	if !strings.Contains(s.text, column) {
		return false
	}
	return regexp.MustCompile(`(?:^|\W)` + regexp.QuoteMeta(column) + tests).MatchString(s.text)
}
