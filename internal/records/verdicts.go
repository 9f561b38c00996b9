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

func (j *judge) roleOf(e *entry) (role Role, context []byte) {
	head := &e.head
	switch {
	case head.kind == totalsLine:
		return j.totalsRole(e), nil
	case head.kind == startLine && e.lines > 1:
		j.survey()
		verdict := j.verdicts[string(head.subject)]
		if verdict.kind == failLine {
			return Failure, asContext(verdict.text[:bytes.Index(verdict.text, verdict.subject)])
		}
		if e.failed {
			return Failure, nil
		}
		return Passage, asContext(verdict.text)
	case head.kind == failLine && e.lines == 1 && j.isRepeat(head):
		return Passage, nil
	case e.failed:
		return Failure, nil
	case head.kind == startLine, head.kind == passLine, head.kind == rulerLine, isFailuresTitle(head):
		return Passage, nil
	}
	return Item, nil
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
	name := l.subject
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
