package summary

import (
	"bytes"

	"contextweaver/internal/search/lexical"
)

// A severity is how loudly a text speaks of a failure.
type severity uint8

const (
	fine severity = iota
	doubtful
	failed
	loud // a level in capitals, such as ERROR
	fatal
)

func severityOf(folded, spelling []byte) severity {
	var level severity
	switch string(folded) {
	case "fatal", "panic", "panicked", "critical", "crit", "emerg", "emergency", "severe", "segfault", "sigsegv", "crashed":
		level = loud
	case "error", "err", "errored", "fail", "failed", "failure", "exception", "traceback", "deadlock", "killed", "oom",
		"aborted", "corrupt", "corrupted", "unhealthy":
		level = failed
	case "warn", "warning", "denied", "refused", "rejected", "timeout", "timed", "unavailable", "unreachable", "invalid",
		"cannot", "unable", "unexpected", "forbidden", "unauthorized", "exceeded":
		return doubtful
	default:
		return fine
	}
	if spelling[len(spelling)-1] <= 'Z' {
		level++
	}
	return level
}

func isDenial(folded []byte) bool {
	switch string(folded) {
	case "0", "no", "none", "null", "nil", "false", "without":
		return true
	}
	return false
}

// meansNoError reports whether a value of a column of errors stands for none.
func meansNoError(value []byte) bool {
	var buffer [maxWordBytes]byte
	if len(value) > len(buffer) {
		return false
	}
	folded := lexical.AppendFolded(buffer[:0], value)
	return isDenial(folded) || string(folded) == "-" || string(folded) == "n/a"
}

// statusSeverity reads a value as an HTTP status.
func statusSeverity(value []byte) severity {
	switch {
	case len(value) != 3 || !isDigit(value[1]) || !isDigit(value[2]):
		return fine
	case value[0] == '5':
		return loud
	case value[0] == '4':
		return doubtful
	}
	return fine
}

// An alarm finds the severity of a run of words. It is not raised by "0 failed"
// or "error=null".
type alarm struct {
	raised, pending severity
	denied          bool
}

func (a *alarm) word(w *word) {
	if !w.denies || a.pending >= loud {
		a.raised = max(a.raised, a.pending)
	}
	a.pending = w.severity
	if a.denied && w.severity < loud {
		a.pending = fine
	}
	a.denied = w.denies
}

// number takes a word with digits, which is a slice of text.
func (a *alarm) number(text, spelling []byte) {
	before := textBefore(text, spelling)
	isZero := len(spelling) == 1 && spelling[0] == '0'
	if n := len(before); isZero && (n == 0 || before[n-1] == ' ' || before[n-1] == '=' || before[n-1] == ':') {
		a.word(&word{denies: true})
		return
	}
	a.raised, a.pending, a.denied = a.level(), fine, false
	if level := statusSeverity(spelling); level > a.raised && announcesStatus(before) {
		a.raised = level
	}
}

func (a *alarm) level() severity { return max(a.raised, a.pending) }

// reportsSuccess recognises a test that passed, whose name may well speak of errors.
func reportsSuccess(text []byte) bool {
	text = bytes.TrimSpace(text)
	if bytes.IndexByte(text, '\n') >= 0 {
		return false
	}
	return bytes.Contains(text, []byte("PASS")) || bytes.HasPrefix(text, []byte("ok ")) || bytes.HasSuffix(text, []byte(". ok")) ||
		bytes.HasPrefix(text, []byte("✓")) || bytes.HasPrefix(text, []byte("✔"))
}

// textBefore returns what precedes a word that is a slice of text.
func textBefore(text, spelling []byte) []byte { return text[:cap(text)-cap(spelling)] }

// isInName reports whether a word is part of a path or of a name such as
// libgpg-error or core::panic, and so reports nothing.
func isInName(text, spelling []byte) bool {
	before := textBefore(text, spelling)
	n := len(before)
	if bytes.HasSuffix(before, []byte("::")) && spelling[0] >= 'a' {
		return true
	}
	return n > 1 && (before[n-1] == '/' || before[n-1] == '-') && 'a' <= before[n-2] && before[n-2] <= 'z'
}

// announcesStatus reports whether a number after this text is an HTTP status.
func announcesStatus(before []byte) bool {
	near := before[max(len(before)-len(`status_code": `), 0):]
	if n := len(near); n == 0 || near[n-1] == '.' || near[n-1] == '/' {
		return false
	}
	last := bytes.TrimRight(near, `"=: `)
	last = last[bytes.LastIndexByte(last, ' ')+1:]
	if bytes.Contains(last, []byte("HTTP")) || bytes.Contains(last, []byte("tatus")) {
		return true
	}
	// The short form of many loggers: GET /path 502.
	trimmed := bytes.TrimRight(before, `" `)
	path := bytes.LastIndexByte(trimmed, ' ') + 1
	return len(trimmed) < len(before) && path < len(trimmed) && trimmed[path] == '/'
}

// severity returns that of the gravest word in text, and counts nothing. It
// passes over the names in a stack trace, such as assert_failed.
func (v *vocabulary) severity(text []byte) severity {
	level := fine
	for spelling, isVariable := range v.scanner.words(text) {
		if !isVariable && !isInName(text, spelling) && !bytes.HasSuffix(textBefore(text, spelling), []byte("_")) {
			level = max(level, v.lookUp(spelling).severity)
		}
	}
	return level
}
