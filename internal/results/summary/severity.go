package summary

import (
	"bytes"
	"slices"
	"strings"
)

// A severity is how loudly a line of output speaks of something wrong.
type severity uint8

const (
	harmless    severity = iota
	mention              // "error" in a name or a sentence; "expected"
	warning              // says so itself
	trouble              // "permission denied", with no level
	destructive          // will delete or replace something, or open it to everyone
	failure
	fatal
	severities
)

// A verdict is what one line of output reports.
type verdict struct {
	severity severity
	isPass   bool // a test or a check has passed
	isExit   bool // a command ended here, with a status other than zero
}

// hasSign is a quick test for the verdicts that no word gives away.
func hasSign(text []byte) bool {
	return bytes.IndexByte(text, "✗"[0]) >= 0 || hasPrefixIn(bytes.TrimSpace(text), failMarks)
}

// judge reads one line of output. The first level that the line declares is a
// ceiling, so a warning about an error stays a warning, and a passed test is
// harmless whatever its name.
func (v *vocabulary) judge(line []byte) verdict {
	text := bytes.TrimLeft(line, " \t")
	switch {
	case hasPrefixIn(text, passMarks), bytes.HasSuffix(text, []byte(".. ok")):
		return verdict{isPass: true}
	case hasPrefixIn(text, startMarks):
		return verdict{}
	case hasPrefixIn(text, failMarks), containsAny(text, failSigns):
		return verdict{severity: failure}
	}
	var found verdict
	ceiling, isDeclared := fatal, false
	for spelling, at := range scan(line) {
		level := statusAt(line, at)
		if !at.isVariable {
			u := usage{v, line, spelling, at}
			s := v.lookUp(spelling).signal
			level = u.severity(s)
			isDeclared = isDeclared || (level >= failure && u.isShouted())
			if found.severity < failure || (s == passWord && !isDeclared && at.end == len(line)) {
				ceiling = min(ceiling, u.ceiling(s))
			}
			found.isExit = found.isExit || (s == exitWord && level == failure)
		}
		found.severity = max(found.severity, level)
	}
	if containsAny(line, troublePhrases) {
		found.severity = max(found.severity, trouble)
	}
	if hasPrefixIn(text, []string{"+", "~"}) && containsAny(text, openPhrases) {
		found.severity = max(found.severity, destructive)
	}
	found.severity, found.isPass = min(found.severity, ceiling), ceiling == harmless
	return found
}

// judgeAll returns the severity of the gravest line of a text.
func (v *vocabulary) judgeAll(text []byte) severity {
	level := harmless
	for line := range bytes.Lines(text) {
		level = max(level, v.judge(bytes.TrimRight(line, "\r\n")).severity)
	}
	return level
}

// A usage is a word in its line.
type usage struct {
	*vocabulary
	line, word []byte
	run
}

func (u usage) severity(s signal) severity {
	if s < firstAlarm || u.isInName() || (!u.isShouted() && u.isNegated()) || u.countsNone() {
		return harmless
	}
	switch {
	case s == fatalWord && u.isLabel():
		return fatal
	case s == failVerb, s == fatalWord, s == errorNoun && u.isLabel(), s == exitWord && u.givesFailingStatus():
		return failure
	case s == destroyWord && u.isAnnounced():
		return destructive
	case s == troubleWord:
		return trouble
	case s == warnWord:
		return warning
	case s == errorNoun, s == detailWord:
		return mention
	}
	return harmless
}

// ceiling returns the gravest that a line can be in which this word gives the level.
func (u usage) ceiling(s signal) severity {
	switch {
	case s != passWord && s != quietLevel && s != warnWord, u.isInName():
	case s == passWord && u.isShouted() && !bytes.HasSuffix(u.line[:u.end], []byte("200 OK")):
		return harmless
	case s == quietLevel && u.isShouted():
		return trouble
	case s == warnWord && (u.isShouted() || hasPrefixIn(u.after(), []string{":", "[", "]"})):
		return warning
	}
	return fatal
}

// reachBytes is how far from a word its setting is read, so that a long line takes linear time.
const reachBytes = 48

func (u usage) before() []byte { return u.line[max(u.start-reachBytes, 0):u.start] }
func (u usage) after() []byte  { return u.line[u.end:min(u.end+reachBytes, len(u.line))] }

func (u usage) isShouted() bool { return u.word[len(u.word)-1] <= 'Z' && len(u.word) == u.end-u.start }

// isInName reports whether the word is part of a path, a flag or an identifier,
// such as libgpg-error or handleError. The name of an exception is a report, though.
func (u usage) isInName() bool {
	isJoint := func(joint, other byte) bool {
		return strings.IndexByte("/-_.", joint) >= 0 && byteKinds[other]&(lowerBytes|upperBytes) != 0
	}
	before, after := u.before(), u.after()
	if len(after) > 1 && isJoint(after[0], after[1]) {
		return true
	}
	if len(u.word) < u.end-u.start {
		isThrown := len(after) == 0 || after[0] == ':' || after[0] == ')' || bytes.HasPrefix(after, []byte(" ["))
		return !isThrown || !bytes.HasSuffix(u.line[:u.end], u.word) || u.line[u.start] > 'Z'
	}
	n := len(before)
	return !u.isShouted() && n > 1 && (isJoint(before[n-1], before[n-2]) || string(before[n-2:]) == "::" || string(before[n-2:]) == "--")
}

// isLabel reports whether the word heads or counts a report, rather than standing in a sentence.
func (u usage) isLabel() bool {
	before, after := bytes.TrimRight(u.before(), " \t"), u.after()
	if u.isShouted() || len(before) == 0 || len(after) == 0 || len(u.word) < u.end-u.start {
		return true
	}
	isColumn := bytes.HasPrefix(after, []byte("  "))
	return isColumn || strings.IndexByte(":[]!", after[0]) >= 0 || strings.IndexByte(":=[0123456789", before[len(before)-1]) >= 0
}

// isNegated recognises "no errors" and "0 failed".
func (u usage) isNegated() bool {
	before := bytes.TrimRight(u.before(), " ")
	return len(before) < len(u.before()) && u.meansNone(before[bytes.LastIndexAny(before, " \t,(")+1:])
}

// countsNone recognises "errors: 0" and "error=null".
func (u usage) countsNone() bool {
	after := bytes.TrimLeft(u.after(), `":= `)
	if end := bytes.IndexAny(after, " \t,;)}"); end >= 0 {
		isLast := after[end] != ' ' || bytes.HasPrefix(u.after(), []byte("="))
		return isLast && u.meansNone(after[:end])
	}
	return u.meansNone(after)
}

func (v *vocabulary) meansNone(word []byte) bool {
	return string(word) == "0" || (0 < len(word) && len(word) <= maxWordBytes && v.lookUp(word).signal == negation)
}

// isAnnounced tells a change that is planned or counted from one in a name or a progress line.
func (u usage) isAnnounced() bool {
	before := bytes.TrimRight(u.before(), " ")
	if count, isCounted := bytes.CutSuffix(before, []byte(" to")); isCounted { // as in "2 to destroy"
		return len(count) > 0 && isDigit(count[len(count)-1]) && !bytes.HasSuffix(count, []byte(" 0"))
	}
	if containsAny(before, []string{"eprecat"}) || containsAny(u.after(), []string{"future", "version", "release"}) {
		return false
	}
	leads := []string{" be", " will", "Would", " would", " forces"}
	return u.isShouted() || slices.ContainsFunc(leads, func(lead string) bool { return bytes.HasSuffix(before, []byte(lead)) })
}

// givesFailingStatus recognises "exited with 1" and "exit code: 137".
func (u usage) givesFailingStatus() bool {
	after := u.after()
	after = after[:min(len(after), len(" with non-zero status 1"))]
	i := bytes.IndexAny(after, "0123456789")
	return i > len(" ") && after[i] != '0' && strings.IndexByte(" :=(", after[i-1]) >= 0
}

// statusAt returns the severity of a run, if it is an HTTP status.
func statusAt(text []byte, at run) severity {
	level := statusSeverity(text[at.start:at.end])
	if level == harmless || !announcesStatus(text[:at.start]) {
		return harmless
	}
	return level
}

func statusSeverity(value []byte) severity {
	switch {
	case len(value) != 3 || !isDigit(value[1]) || !isDigit(value[2]):
		return harmless
	case value[0] == '5':
		return failure
	case value[0] == '4':
		return warning
	}
	return harmless
}

// announcesStatus reports whether a number after this text is an HTTP status:
// it follows the word, the protocol, or the path of a request.
func announcesStatus(before []byte) bool {
	const reach = 200
	before = before[max(len(before)-reach, 0):]
	trimmed := bytes.TrimRight(before, `"=: `)
	if len(trimmed) == len(before) {
		return false
	}
	last := trimmed[bytes.LastIndexByte(trimmed, ' ')+1:]
	isPath := bytes.HasPrefix(last, []byte("/")) && before[len(trimmed)] == ' '
	return isPath || containsAny(last, []string{"HTTP", "tatus"})
}

func hasPrefixIn(text []byte, prefixes []string) bool {
	for _, prefix := range prefixes {
		if len(text) >= len(prefix) && string(text[:len(prefix)]) == prefix {
			return true
		}
	}
	return false
}

func containsAny(text []byte, parts []string) bool {
	for _, part := range parts {
		if bytes.Contains(text, []byte(part)) {
			return true
		}
	}
	return false
}
