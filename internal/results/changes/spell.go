package changes

import (
	"encoding/json"
	"fmt"
	"strings"
	"unicode/utf8"

	"contextweaver/internal/base/safetext"
	"contextweaver/internal/results/records"
)

const (
	arrow    = " → "
	ellipsis = "…"

	// valueBytes is how much of a value or a name is shown.
	valueBytes = 100
)

// oldAndNew shows two values side by side, long ones from where they differ.
func oldAndNew(before, after cell) string {
	from := excerptStart(before.value, after.value, valueBytes)
	return before.spell(from) + arrow + after.spell(from)
}

// spell shows a value from an offset on. As in a summary, it is quoted if its
// end would be unclear, or if it is a string that would pass for something else.
func (c cell) spell(from int) string {
	if !c.exists {
		return "(absent)"
	}
	text := inline(excerpt(c.value, from, valueBytes))
	isUnclear := text == "" || strings.ContainsAny(text, " \t") || strings.ContainsAny(text[:1], "\"'`[")
	looksTyped := c.kind == records.String && json.Valid([]byte(text))
	needsQuotes := c.kind != records.Literal && (isUnclear || looksTyped)
	if !needsQuotes {
		return text
	}
	for _, quote := range []string{`"`, `'`, "`"} {
		if !strings.Contains(text, quote) {
			return quote + text + quote
		}
	}
	return `"` + strings.ReplaceAll(text, `"`, `\"`) + `"`
}

// name shows the name of a column, a set or a parent.
func name(text string) string { return inline(excerpt(text, 0, valueBytes)) }

func inline(text string) string { return strings.ReplaceAll(safetext.ForTerminal(text), "\n", `\n`) }

// excerpt returns about size bytes of text from an offset on, and marks what it leaves out.
func excerpt[Text string | []byte](text Text, from, size int) string {
	runeStart := func(i int) int {
		for back := 1; back < utf8.UTFMax && 0 < i && i < len(text) && !utf8.RuneStart(text[i]); back++ {
			i--
		}
		return i
	}
	start, end := runeStart(from), runeStart(min(from+size, len(text)))
	part := string(text[start:end])
	if start > 0 {
		part = ellipsis + part
	}
	if end < len(text) {
		part += ellipsis
	}
	return part
}

// excerptStart returns from where excerpts of a size show the first difference between two texts.
func excerptStart[Text string | []byte](a, b Text, size int) int {
	same := commonPrefix(a, b)
	if max(len(a), len(b)) <= size || same < size/2 {
		return 0
	}
	return same - size/4
}

func commonPrefix[Text string | []byte](a, b Text) (length int) {
	for length < min(len(a), len(b)) && a[length] == b[length] {
		length++
	}
	return length
}

func count(n int, singular string) string {
	if n == 1 {
		return "1 " + singular
	}
	return fmt.Sprintf("%d %ss", n, singular)
}
