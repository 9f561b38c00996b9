package summary

import (
	"strings"
	"sync"
)

// A signal is what a word may say about the line of output that it is in.
type signal uint8

const (
	noSignal signal = iota
	quietLevel
	passWord
	negation

	cueWord    // of one of the phrases below
	detailWord // of an assertion
	warnWord
	troubleWord
	destroyWord
	errorNoun // often used harmlessly, as in "error handling"
	failVerb
	fatalWord
	exitWord

	firstAlarm = cueWord
)

var signals = sync.OnceValue(func() map[string]signal {
	byWord := map[string]signal{}
	for s, words := range map[signal]string{
		quietLevel: "info debug trace notice verbose",
		passWord:   "ok pass passed success skip skipped xfail ignored",
		negation:   "no none null nil false without zero",
		cueWord:    "not such space memory public",
		detailWord: "expected expecting actual got want wanted received assert assertion unknown undefined missing timeout",
		warnWord:   "warn warning warnings deprecated vulnerabilities vulnerability insecure",
		troubleWord: "cannot couldn unable denied refused rejected timed unavailable unreachable invalid unexpected forbidden " +
			"unauthorized exceeded exhausted mismatch conflict unmerged expired illegal unresolved unmet unsupported incompatible " +
			"offenses violation violations problem problems broken",
		destroyWord: "destroy destroyed delete deleted replace replaced replacement drop dropped remove removed overwritten truncated",
		errorNoun:   "error errors err exception failure failures fail fails failing",
		failVerb:    "failed errored traceback aborted aborting killed crashed deadlock oom corrupt corrupted unhealthy uncaught unhandled",
		fatalWord:   "fatal panic panicked critical crit emerg emergency severe segfault segmentation sigsegv sigabrt",
		exitWord:    "exit exited exiting",
	} {
		for word := range strings.FieldsSeq(words) {
			byWord[word] = s
		}
	}
	return byWord
})

// Signs that mark a test or a check as failed or passed, in any language.
var (
	failSigns  = []string{"✗", "✘", "✕", "✖", "❌", "⨯"}
	failMarks  = []string{"not ok ", "● ", "× ", "E   ", "[-] "}                                  // at the start of a line
	startMarks = []string{"# Subtest:", "=== RUN", "=== PAUSE", "=== CONT", "=== NAME", "[ RUN "} // Only a test's name follows.
	passMarks  = []string{"ok ", "ok\t", "✓", "✔", "√", "✅", "[+] ", "Passed "}
)

// reportMarks start every line of a report of failure, and not just its first.
var reportMarks = []string{"E ", "npm error", "npm ERR!", "[ERROR]", "[error]"}

// troublePhrases are how operating systems and linkers report what went wrong.
var troublePhrases = []string{"not found", "No such ", "no such ", "ould not ", "No space left", "ut of memory", "undefined reference"}

// openPhrases are the ways to say "everyone" in a rule of access.
var openPhrases = []string{"0.0.0.0/0", "::/0", "public-read"}

// libraryPaths mark a stack frame as not in the user's own code.
var libraryPaths = []string{
	"node_modules/", "node:", "site-packages/", "/lib/python", "/gems/", "/vendor/", "/pkg/mod/", "/go/src/", "/rustc/",
	"at java.", "at jdk.", "at sun.", "at org.", "at jakarta.", "at System.", "at Microsoft.",
}
