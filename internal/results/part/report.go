package part

import (
	"bytes"
	"regexp"
	"strings"
	"sync"

	"contextweaver/internal/results/records"
)

// maxTitleBytes is the longest line that can open or end a report.
const maxTitleBytes = 1000

// A reportStyle is how a test runner frames what it says of one test. A report also ends where the next opens.
type reportStyle struct {
	marks []string       // one is in every line that opens, which saves trying the pattern
	opens *regexp.Regexp // captures the name
	ends  *regexp.Regexp // matches the line after the report; if nil, the first that is not indented under it does
}

// The patterns are compiled on first use, which keeps them out of the gateway's start.
var reportStyles = sync.OnceValue(func() []reportStyle {
	style := func(opens, ends string, marks ...string) reportStyle {
		s := reportStyle{marks: marks, opens: regexp.MustCompile(opens)}
		if ends != "" {
			s.ends = regexp.MustCompile(ends)
		}
		return s
	}
	return []reportStyle{
		// go test
		style(`^\s*--- (?:FAIL|PASS|SKIP): (\S+)`, "", "--- "),
		// TAP
		style(`^\s*(?:not )?ok \d+ (?:- )?(.+?)(?: # .*)?$`, "", "ok "),
		// pytest
		style(`^_+ (?:ERROR at \w+ of )?([^_ ].*?|_\w.*?) _+$`, `^={3,} .* ={3,}$`, "_ "),
		// unittest
		style(`^(?:FAIL|ERROR): (\w+) \([\w.]+\)`, `^={20,}$|^Ran \d+ tests? `, "FAIL: ", "ERROR: "),
		// cargo test
		style(`^---- (.+) stdout ----$`, `^(?:failures|successes):$`, "---- "),
		// Jest
		style(`^\s+● (.+)$`, "", "● "),
		// Vitest
		style(`^ FAIL  (.+ > .+)$`, `^⎯`, " FAIL  "),
		// node --test
		style(`^✖ (.+) \([\d.]+ms\)$`, "", "✖ "),
		// Maven
		style(`^(?:\[ERROR\] )?([\w.$]+)\S*(?: --| ) Time elapsed: .* <<< `, `^\[(?:INFO|ERROR|WARNING)\]`, " <<< "),
	}
})

// reports lists the reports of tests in a runner's output.
func (t text) reports() (units []*unit) {
	runs := map[string]int{} // the line at which go test -v last started each test
	for n := 1; n <= t.lineCount() && len(units) < maxUnits; n++ {
		line := t.shown(n)
		if name, found := bytes.CutPrefix(line, []byte("=== RUN ")); found {
			runs[string(bytes.TrimSpace(name))] = n
		}
		style, name := opening(line)
		if style == nil {
			continue
		}
		u := &unit{kind: report, name: name, Part: t.lines(n, t.reportEnd(n, style))}
		if first := runs[name]; first > 0 {
			u.Part = t.lines(first, u.Last)
			u.Doubt = t.otherTests(u)
		}
		units = append(units, u)
	}
	return units
}

// shown returns a line as a terminal shows it, without what a CI service put before it.
func (t text) shown(n int) []byte {
	line := t.line(n)
	line = line[:min(len(line), maxTitleBytes)]
	if bytes.IndexByte(line, '\x1b') >= 0 {
		line = records.AppendDisplayed(nil, line)
	}
	_, line = records.CutCollector(line)
	return line
}

// opening returns the style and the name of the report that a line opens, or nil.
func opening(line []byte) (*reportStyle, string) {
	styles := reportStyles()
	for i := range styles {
		for _, mark := range styles[i].marks {
			if !bytes.Contains(line, []byte(mark)) {
				continue
			}
			if match := styles[i].opens.FindSubmatch(line); match != nil {
				return &styles[i], string(match[1])
			}
		}
	}
	return nil, ""
}

// reportEnd returns the last line of the report that opens at a line.
func (t text) reportEnd(first int, style *reportStyle) (last int) {
	indent := records.Indent(t.shown(first))
	inPanic := false // A Go test that panics has its stack at the margin, below its verdict.
	last = first
	for n := first + 1; n <= t.lineCount(); n++ {
		line := t.shown(n)
		if len(bytes.Trim(line, " \t-")) == 0 {
			continue
		}
		inPanic = inPanic || bytes.HasPrefix(line, []byte("panic: "))
		var isOver bool
		switch {
		case inPanic:
			isOver = bytes.HasPrefix(line, []byte("FAIL")) || bytes.HasPrefix(line, []byte("--- "))
		case style.ends == nil:
			isOver = records.Indent(line) <= indent
		default:
			next, _ := opening(line)
			isOver = next == style || style.ends.Match(line)
		}
		if isOver {
			break
		}
		last = n
	}
	return last
}

// otherTests returns a doubt if go test wrote of other tests between the start of one and its verdict.
func (t text) otherTests(u *unit) string {
	for n := u.First; n <= u.Last; n++ {
		line := t.shown(n)
		if !bytes.HasPrefix(line, []byte("=== ")) {
			continue
		}
		name := string(line[bytes.LastIndexByte(line, ' ')+1:])
		if name != u.name && !strings.HasPrefix(name, u.name+"/") {
			return "Lines of other tests are among these; a line that starts with === says whose follow."
		}
	}
	return ""
}
