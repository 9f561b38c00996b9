package records

import "bytes"

// A lineKind is what a line of a program's output announces.
type lineKind uint8

const (
	plainLine  lineKind = iota
	blankLine           // nothing
	rulerLine           // -----
	bannerLine          // ===== title =====
	startLine           // a test starts
	passLine            // a test has passed
	skipLine            // a test was skipped
	failLine            // a test has failed
	totalsLine          // 3 passed, 1 failed
	crashLine           // an exception, a panic, a compiler's error
	adviceLine          // a compiler's warning
)

// markOf classifies a line without its indentation. With a verdict or a banner
// it returns the subject, which usually names a test.
func markOf(text []byte, indent int) (kind lineKind, subject []byte) {
	if len(text) == 0 {
		return blankLine, nil
	}
	if kind, subject = signOf(text); kind != plainLine {
		return kind, subject
	}
	if indent > 0 && endsAny(text, ")") && holdsAny(text, " (FAILED") {
		subject, _, _ = bytes.Cut(text, []byte(" (FAILED"))
		return failLine, subject
	}
	bare := text
	if !isAlphanumeric(text[0]) || !isAlphanumeric(text[len(text)-1]) {
		bare = bytes.TrimFunc(text, isOrnament)
	}
	kind, subject = verdictOf(bare, indent)
	switch {
	case kind != startLine && isTotals(bare) && (kind != passLine || len(subject) > 0 && !isDigit(subject[0])):
		return totalsLine, nil
	case kind != plainLine:
		return kind, subject
	case 0 < len(bare) && len(bare) < len(text) && isBanner(text):
		return bannerLine, bare
	}
	return diagnosisOf(text, indent), nil
}

// signOf classifies a line by the sign that it starts with, if any.
func signOf(text []byte) (lineKind, []byte) {
	switch {
	case text[0] == 'n' && startsAny(text, "not ok "):
		return failureOf(bytes.TrimLeft(text[len("not ok "):], "0123456789- "))
	case isAlphanumeric(text[0]):
	case isRuler(text):
		return rulerLine, nil
	case startsAny(text, "✓", "✔", "√", "✅"):
		return passLine, text[len("✓"):]
	case startsAny(text, "✗", "✘", "✕", "✖", "❌", "●", "×"):
		return failureOf(bytes.TrimLeft(text, "✗✘✕✖❌●× "))
	case startsAny(text, "○", "↓", "﹣"):
		return skipLine, text[len("○"):]
	case startsAny(text, "#   Failed test"):
		return failLine, text
	}
	return plainLine, nil
}

func isOrnament(r rune) bool {
	switch r {
	case '-', '=', '_', '*', '#', '>', '[', ']', '⎯', '─', '━', ' ', '\t':
		return true
	}
	return false
}

func isBanner(text []byte) bool {
	return startsAny(text, "___", "---", "===", "***", "⎯", "──") && endsAny(text, "__", "--", "==", "**", "⎯", "─") ||
		startsAny(text, "_ ") && endsAny(text, " _")
}

// failureOf classifies what follows a mark of failure, which runners also put
// before totals, expected failures and a test's own printing.
func failureOf(subject []byte) (lineKind, []byte) {
	switch {
	case holdsAny(subject, "# TODO"), string(subject) == "Console":
		return passLine, subject
	case len(subject) > 0 && isDigit(subject[0]) && isTotals(subject):
		return totalsLine, nil
	}
	return failLine, subject
}

// verdictOf looks for a verdict as the first or the last word of a line.
func verdictOf(text []byte, indent int) (lineKind, []byte) {
	word, rest := cutWhile(text, isAlpha)
	if kind := verdictWord(word); kind != plainLine && (len(rest) == 0 || oneOf(rest[0], " \t:]!")) {
		isTimed := indent > 0 && word[0] <= 'Z' && len(withoutTiming(text)) < len(text)
		if isTimed || word[1] <= 'Z' || string(word) == "ok" && len(rest) > 0 && rest[0] != ':' || kind == startLine {
			return kind, withoutTiming(bytes.TrimLeft(rest, " \t:]!"))
		}
	}
	text = withoutTiming(text)
	i := len(text)
	for i > 0 && isAlpha(text[i-1]) {
		i--
	}
	word, rest = text[i:], text[:i]
	kind := verdictWord(word)
	if string(word) == "ERROR" {
		kind = failLine
	}
	if kind == plainLine || kind == startLine || i == 0 || !oneOf(rest[i-1], " \t.[*") {
		return plainLine, nil
	}
	// In lower case, only a leader or a gap tells a verdict from a sentence.
	if word[1] > 'Z' && !endsAny(rest, "..", ".. ", "  ", "\t", "**", " - ", "> ", "[") {
		return plainLine, nil
	}
	return kind, bytes.TrimRight(rest, " \t.[*:->")
}

func verdictWord(word []byte) lineKind {
	switch string(word) {
	case "ok", "OK", "Ok", "PASS", "PASSED", "Passed", "passed", "pass", "SUCCESS", "XFAIL":
		return passLine
	case "FAIL", "FAILED", "Failed", "failed", "fail", "FAILURE", "KO":
		return failLine
	case "SKIP", "SKIPPED", "Skipped", "skipped", "ignored", "PENDING":
		return skipLine
	case "RUN", "RUNS", "START", "CONT", "PAUSE", "NAME", "Subtest":
		return startLine
	}
	return plainLine
}

// withoutTiming cuts off endings such as "(0.01s)", "[ 40%]" and "0.2 sec".
func withoutTiming(text []byte) []byte {
	if len(text) == 0 || isDigit(text[len(text)-1]) {
		return text
	}
	rest := trimEnd(text, func(c byte) bool { return c == ')' || c == ']' || c == ' ' })
	if !endsAny(rest, "s", "sec", "%") {
		return text
	}
	for _, unit := range []string{"ms", "sec", "s", "%"} {
		if number, found := bytes.CutSuffix(rest, []byte(unit)); found {
			number = bytes.TrimRight(number, " ")
			if before := trimEnd(number, func(c byte) bool { return isDigit(c) || c == '.' }); len(before) < len(number) && endsAny(before, " ", "(", "[", "\t") {
				return bytes.TrimRight(before, "([ \t")
			}
		}
	}
	return text
}

// isTotals reports whether a line is little but counts of tests or problems.
func isTotals(text []byte) bool {
	counts, others := 0, 0
	afterNumber, afterNoun := false, false
	for rest := withoutTiming(text); len(rest) > 0; {
		var gap, word []byte
		gap, rest = cutWhile(rest, func(c byte) bool { return !inIdentifier(c) })
		if word, rest = cutWhile(rest, inIdentifier); len(word) == 0 {
			break
		}
		isNumber, isNoun := isDigit(word[0]), isCounted(word)
		switch {
		case isNumber && afterNoun && len(bytes.Trim(gap, " :=")) == 0 && !startsAny(text, "test ", "Test ", "error", "Error", "ERROR", "FAIL ", "PASS "),
			isNoun && afterNumber && string(gap) == " ":
			counts++
			isNumber, isNoun = false, false
		case !isNumber && !isNoun:
			if others++; others > 3+2*counts {
				return false
			}
		}
		// Neither "case-3 failed" nor "error 404" is a count.
		afterNumber, afterNoun = isNumber && len(rest) > 0 && !endsAny(gap, "-", "#", "."), isNoun && string(word) != "error"
	}
	if counts == 0 || others > 1+2*counts {
		return false
	}
	_, located := afterLocation(text)
	return !located
}

func isCounted(word []byte) bool {
	var lower [len("assertions")]byte
	if len(word) < len("pass") || len(word) > len(lower) {
		return false
	}
	for i, c := range word {
		lower[i] = c | 0x20
	}
	switch string(lower[:len(word)]) {
	case "passed", "failed", "passing", "failing", "pass", "fail", "skipped", "pending", "tests", "failure", "failures",
		"error", "errors", "warnings", "problems", "examples", "assertions", "suites", "cancelled", "todo", "ignored", "measured":
		return true
	}
	return false
}

// diagnosisOf recognises the first line of a crash or of a compiler's message.
func diagnosisOf(text []byte, indent int) lineKind {
	message, located := afterLocation(text)
	switch {
	case indent > 0 && located:
		return plainLine
	case located && holdsAny(message, "Warning: "):
		return adviceLine
	}
	if kind := openingOf(message); kind != plainLine {
		return kind
	}
	location := text[:len(text)-len(message)]
	switch {
	case isException(message), text[0] == 't' && startsAny(text, "thread '") && holdsAny(text, " panicked"):
		return crashLine
	case !located:
	case startsAny(message, "error ", "- error", "Error", "Failure"):
		return crashLine
	case bytes.Count(location, []byte{':'}) == 3 && endsAny(location, ": ") && !startsAny(message, "note:"):
		return adviceLine
	}
	return plainLine
}

// openingOf recognises the words with which a warning or a crash begins.
func openingOf(message []byte) lineKind {
	switch word, _ := cutWhile(message, isAlpha); string(word) {
	case "warning", "Warning":
		if startsAny(message, "warning:", "warning[", "warning ", "Warning:") {
			return adviceLine
		}
	case "error", "fatal", "panic", "Traceback", "Exception", "Unhandled":
		if startsAny(message, "error:", "error[", "fatal error:", "fatal:", "panic:", "Traceback (", "Exception in ", "Unhandled exception") {
			return crashLine
		}
	}
	return plainLine
}

// afterLocation returns what follows a leading "file.c:12:3:" or "file.ts(12,3):".
func afterLocation(text []byte) (message []byte, found bool) {
	if bytes.IndexByte(text, ':') < 0 {
		return text, false
	}
	path, rest := cutWhile(text, func(c byte) bool { return c > ' ' && c != ':' && c != '(' && c != '"' })
	if len(rest) < 2 || !isDigit(rest[1]) || rest[0] == ' ' || rest[0] == '"' || !holdsAny(path, ".") || !isAlpha(path[len(path)-1]) {
		return text, false
	}
	place, message := cutWhile(rest[1:], func(c byte) bool { return isDigit(c) || oneOf(c, ":,)") })
	if !endsAny(place, ":") && (rest[0] == '(' || !startsAny(message, " - ")) {
		return text, false
	}
	return bytes.TrimLeft(message, " "), true
}

// isException recognises "KeyError: 'id'" and "java.io.IOException".
func isException(text []byte) bool {
	name, rest := cutWhile(text, func(c byte) bool { return inIdentifier(c) || c == '.' || c == '$' })
	return len(name) >= len("Error") && endsAny(name, "Error", "Exception") && (len(rest) == 0 && len(name) > len("Exception") || startsAny(rest, ":", " ["))
}

// isFrame recognises a line of a stack trace.
func isFrame(text []byte) bool {
	return startsAny(text, "at ") && bytes.ContainsAny(text, "(:") || startsAny(text, `File "`) || holdsAny(text, " +0x")
}

func startsWithLevel(text []byte) bool {
	word, _ := cutWhile(bytes.TrimLeft(text, "[ "), isAlpha)
	switch string(word) {
	case "TRACE", "DEBUG", "INFO", "WARN", "WARNING", "ERROR", "FATAL", "CRITICAL", "level", "npm":
		return true
	}
	return false
}
