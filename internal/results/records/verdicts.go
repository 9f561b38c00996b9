package records

import "bytes"

// A judge gives entries their roles. Test runners name a failure several times,
// in their progress, in its report and in a closing list: only the entry that
// holds the message is the failure.
type judge struct {
	data  []byte
	start int

	surveyed bool
	verdicts map[string]outputLine // of the tests that failed or were skipped
	reported []byte                // the first lines of failures that have a message
	searches int
	totals   int
}

const (
	maxVerdicts = 1000
	closingPart = 1500 // bytes at the end, where totals speak for the whole
	maxTotals   = 3    // leads from elsewhere
)

// rule gives an entry's record its role and context.
func (j *judge) rule(e *entry, r *Record) {
	if r.Role = j.roleOf(e); e.head.kind != startLine || e.lines == 1 {
		return
	}
	j.survey()
	verdict := j.verdicts[string(e.head.subject)]
	if verdict.kind != failLine {
		r.Context = asContext(verdict.text)
		return
	}
	// The verdict takes the place of the words that announce the test.
	word, _, _ := bytes.Cut(verdict.text, verdict.subject)
	r.Role, r.Context = Failure, asContext(bytes.TrimRight(word, ": "))
	r.Text = r.Text[max(bytes.Index(r.Text, e.head.subject), 0):]
}

func (j *judge) roleOf(e *entry) Role {
	head := &e.head
	switch {
	case head.kind == totalsLine:
		return j.totalsRole(e)
	case head.kind == failLine && e.lines == 1 && j.isRepeat(head):
		return Passage
	case e.failed:
		return Failure
	case head.kind == startLine, head.kind == passLine, head.kind == rulerLine, isFailuresTitle(head):
		return Passage
	}
	return Item
}

func (j *judge) totalsRole(e *entry) Role {
	if len(j.data)-e.last.end < closingPart {
		return Lead
	}
	text := j.data[e.head.start:e.last.end]
	if j.totals < maxTotals && holdsAny(text, " fail", "passing") && !holdsAny(text, " 0 fail") {
		j.totals++
		return Lead
	}
	return Item
}

// isRepeat reports whether a bare verdict says nothing that a report does not.
func (j *judge) isRepeat(l *outputLine) bool {
	if j.searches++; j.searches > maxVerdicts {
		return false
	}
	j.survey()
	name := bytes.TrimPrefix(l.subject, []byte("test "))
	if i := bytes.LastIndex(name, []byte("::")); i >= 0 {
		name = name[i+len("::"):]
	}
	for rest := j.reported; len(name) > 0; {
		_, after, found := bytes.Cut(rest, name)
		if !found || !inIdentifier(after[0]) {
			return found
		}
		rest = after
	}
	return len(j.reported) > 0
}

// survey reads all verdicts, since one may come long after its test's message.
func (j *judge) survey() {
	if j.surveyed {
		return
	}
	j.surveyed, j.verdicts = true, map[string]outputLine{}
	j.eachEntry(func(e *entry) {
		if (e.head.kind == failLine || e.head.kind == skipLine) && len(j.verdicts) < maxVerdicts {
			j.verdicts[string(e.head.subject)] = e.head
		}
	})
	j.eachEntry(func(e *entry) {
		failed := e.failed || e.head.kind == startLine && j.verdicts[string(e.head.subject)].kind == failLine
		if failed && e.lines > 1 && len(j.reported) < sniffBytes {
			j.reported = append(append(j.reported, e.head.text...), '\n', '\n')
		}
	})
}

func (j *judge) eachEntry(visit func(*entry)) {
	reader := entryReader{data: j.data}
	var e entry
	for at := j.start; at < len(j.data); at = e.last.next {
		reader.read(at, &e)
		visit(&e)
	}
}

// emitReport emits a test's failure apart from its runner's own stack, which
// would take the room of the next failure's message.
func emitReport(out *emitter, r Record) {
	cut, lines := runnerStack(r.Text)
	if cut == 0 {
		out.emit(r)
		return
	}
	title, _ := lineAt(r.Text, 0)
	stack := Record{Role: Passage, Context: asContext(title), Start: r.Start, End: r.End, Text: r.Text[cut:]}
	for range lines { // Colours make the payload longer than the text.
		_, stack.Start = lineAt(out.data, stack.Start)
	}
	r.End, r.Text = stack.Start, bytes.TrimRight(r.Text[:cut], "\r\n")
	out.emit(r)
	out.emit(stack)
}

// runnerStack returns the bytes and lines of a report above the frames that
// only say how the test was called, or zeros if a cause follows those frames.
func runnerStack(report []byte) (cut, lines int) {
	afterOwnFrame := false
	for at, line := range textLines(report, 0) {
		text, _ := unindent(line)
		isRuntime := holdsAny(text, "(node:", " node:", "java.base/")
		if isRuntime && afterOwnFrame || startsAny(text, "stack: |", "stack backtrace:") {
			if holdsAny(report[at:], "Caused by", "cause]", "cause:", "panicked at") {
				break
			}
			return at, lines
		}
		afterOwnFrame = isFrame(text) && !isRuntime
		lines++
	}
	return 0, 0
}
