// Package literal recognises single values as people and programs write them: numbers, months and links.
// Summaries and SQL share it, so that they read a cell alike. Start with [ParseNumber].
package literal

import (
	"bytes"
	"strings"
	"time"
)

// IsLink reports whether a value starts as a web address does.
func IsLink(value []byte) bool {
	return bytes.HasPrefix(value, []byte("https://")) || bytes.HasPrefix(value, []byte("http://"))
}

// Month returns the month that a word names or abbreviates, in English and in any letter case, or else zero.
func Month(word string) time.Month {
	if strings.EqualFold(word, "sept") {
		return time.September
	}
	for month := time.January; month <= time.December; month++ {
		name := month.String()
		if strings.EqualFold(word, name) || strings.EqualFold(word, name[:3]) {
			return month
		}
	}
	return 0
}

// IsMissing reports whether a cell says that it has no value, as NA and a
// spreadsheet's errors do.
func IsMissing(text []byte) bool {
	const longest = len("#GETTING_DATA")
	if len(text) > longest {
		return false
	}
	text = bytes.TrimSpace(text)
	switch string(text) {
	case "", "-", "–", "—", "--", "?", ".", `\N`, "NA", "N/A", "n/a", "#N/A", "NaN", "nan",
		"NULL", "null", "None", "none", "<none>", "<nil>", "<NA>":
		return true
	}
	last := text[len(text)-1]
	return text[0] == '#' && (last == '!' || last == '?')
}
