package changes

import (
	"iter"
	"slices"
	"strings"
)

// durationUnits end a duration. A bare m or h is as often a metre, a millicore or a name.
var durationUnits = []string{"ns", "us", "µs", "ms", "s", "sec", "secs", "second", "seconds", "min", "minutes"}

func differOnlyInTimes(a, b string) bool { return a != b && withoutTimes(a) == withoutTimes(b) }

// withoutTimes returns text with the same mark for each time and duration.
func withoutTimes(text string) string {
	var out strings.Builder
	done := 0
	for start, end := range times(text) {
		out.WriteString(text[done:start])
		out.WriteByte(0)
		done = end
	}
	if done == 0 {
		return text
	}
	out.WriteString(text[done:])
	return out.String()
}

// firstOtherTime shows the first time in which two texts differ, old beside new.
func firstOtherTime(before, after string) string {
	spellings := func(text string) (all []string) {
		for start, end := range times(text) {
			all = append(all, text[start:end])
		}
		return all
	}
	olds, news := spellings(before), spellings(after)
	for i := range min(len(olds), len(news)) {
		if olds[i] != news[i] {
			return name(olds[i]) + arrow + name(news[i])
		}
	}
	return name(before) + arrow + name(after)
}

// times yields the start and end of each time of day, with its date, and each duration.
func times(text string) iter.Seq2[int, int] {
	return func(yield func(start, end int) bool) {
		for i := 0; i < len(text); i++ {
			startsNumber := isDigit(text[i]) && (i == 0 || !isAlphanumeric(text[i-1]))
			if !startsNumber {
				continue
			}
			start := i
			i = numberEnd(text, start)
			unit := unitLength(text[i:])
			isTime := unit > 0 || holdsClock(text[start:i])
			i += unit
			if isTime && !yield(start, i) {
				return
			}
		}
	}
}

// numberEnd returns the end of digits and what joins them, as in 2026-03-01T10:00:00.5 or 1m30.
func numberEnd(text string, start int) (end int) {
	const dateLayout = "2006-01-02"
	for end = start; end < len(text); end++ {
		digitFollows := end+1 < len(text) && isDigit(text[end+1])
		endsDate := text[end] == ' ' && end-start == len(dateLayout) && !isDigit(text[start+len("2006")])
		isJoint := endsDate || strings.IndexByte(".,:-/+Thm", text[end]) >= 0
		continues := isDigit(text[end]) || (isJoint && digitFollows)
		if !continues {
			break
		}
	}
	return end
}

// holdsClock reports whether a number has hours, minutes and seconds.
// Two parts would as well be a line and a column.
func holdsClock(number string) bool {
	_, rest, _ := strings.Cut(number, ":")
	hasSeconds := len(rest) >= len("04:05") && rest[2] == ':' && isDigit(rest[4])
	isAddress := hasSeconds && strings.HasPrefix(rest[len("04:05"):], ":")
	return hasSeconds && !isAddress
}

// unitLength returns the length of the unit of time that text starts with, perhaps after a space.
func unitLength(text string) int {
	word := strings.TrimPrefix(text, " ")
	end := 0
	for end < len(word) && (isAlphanumeric(word[end]) || word[end] > '~') {
		end++
	}
	if !slices.Contains(durationUnits, word[:end]) {
		return 0
	}
	return len(text) - len(word) + end
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func isAlphanumeric(c byte) bool {
	return isDigit(c) || ('a' <= c && c <= 'z') || ('A' <= c && c <= 'Z')
}
