package records

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// withRole lists the records of a role, each as its context and its text.
func withRole(payload string, role Role) []string {
	var got []string
	for r := range Split([]byte(payload)).Records {
		if r.Role == role {
			got = append(got, strings.TrimPrefix(string(r.Context)+"|"+string(r.Text), "|"))
		}
	}
	return got
}

// In these outputs, «» enclose each failure and ‹› the totals.
var markedOutputs = map[string]string{
	"go":       "«--- FAIL: TestSum (0.00s)\n    a_test.go:6: got 41»\n«FAIL\tm/a\t0.1s»\n# m/c\nok  \tm/errors\t0.1s\n",
	"go panic": "«panic: boom\n\ngoroutine 1 [running]:\nmain.f()\n\t/a/m.go:3 +0x28\nmain.main()\n\t/a/m.go:9 +0x1»\nexit status 2\n",
	"unittest": "test_error (t.T) ... ok\ntest_key (t.T) ... ERROR\n\n==========\n«ERROR: test_key (t.T)\nFinds the owner.\n----------\n" +
		"Traceback (most recent call last):\n  File \"t.py\", line 6, in f\nKeyError: 'owner'\n\n" +
		"The above exception was the direct cause of the following exception:\n\n" +
		"Traceback (most recent call last):\n  File \"t.py\", line 7, in f\nshop.Gone: no owner»\n\n----------\n‹Ran 2 tests in 0.1s\n\nFAILED (errors=1)›\n",
	"pytest": "t.py::test_error[3] PASSED  [ 50%]\nt.py::test_sum[1-2] FAILED  [100%]\n\n===== FAILURES =====\n" +
		"«_____ test_sum[1-2] _____\n\n>       assert f() == 42\nE       assert 41 == 42»\n----- Captured stdout call -----\nloading\n‹===== 1 failed, 1 passed in 0.5s =====›\n",
	"cargo": "test parses_error ... ok\ntest sums ... FAILED\n\nfailures:\n\n«---- sums stdout ----\n\nthread 'sums' panicked at src/lib.rs:6:1:\nbad total»\n\n" +
		"‹test result: FAILED. 1 passed; 1 failed; 0 ignored; 0 measured; 0 filtered out; finished in 0.14s›\n",
	"node":       "✔ reports error 1 (1ms)\n«✖ returns error 404 (2ms)\n  'timed out'»\n\n✖ later (1ms) # TODO\n  'not yet'\n\n‹ℹ tests 3\nℹ fail 1›\n",
	"node stack": "«✖ sums\n  Error: 41\n    at f (a.js:1:2)»\n    at Test.run (node:internal/test:7:2)\n",
	"node cause": "«✖ sums\n  Error: 41\n    at f (a.js:1:2)\n    at Test.run (node:internal/test:7:2) {\n  [cause]: Error: full»\n",
	"TAP stack":  "«not ok 1 - sums\n  ---\n  error: '41'»\n  stack: |-\n    f (a.js:1:2)\n  ...\n",
	"TAP":        "ok 1 - handles error\n«not ok 2 - sums\n#   Failed test 'sums'\n#     got: '41'»\nnot ok 3 - later # TODO\n1..3\n",
	"prove":      "«#   Failed test 'sums'\n#     got: '41'»\n«#   Failed test 'loads'\n#   at a.t line 2.»\n# Looks like you failed 2 tests of 9.\n",
	"jest": "PASS error.test.js\n  ● Console\n\n    hello\n\n«  ● cart › sums\n\n    Expected: 42\n\n      at f (a.js:1:9)»\n\n" +
		"‹Tests:  1 failed, 3 passed, 4 total›\n",
	"rspec":  "Cart\n  sums (FAILED - 1)\n\nFailures:\n\n«  1) Cart sums\n     Failure/Error: x\n\n       got: 41»\n\n‹2 examples, 1 failure›\n",
	"gradle": "T > error() PASSED\n\n«T > sums[2] FAILED\n    java.lang.AssertionError: 41»\n\n‹2 tests completed, 1 failed›\n",
	"dotnet": "  Passed T.Error [1 ms]\n«  Failed T.Sums [12 ms]\n  Error Message:\n   Assert.Equal() Failure\nExpected: 42»\n\n‹Failed!  - Failed: 1, Passed: 1›\n",
	"gcc":    "c.c:1:5: warning: unused\n«c.c:3:9: error: no member b\n    3 | v.b;\n      |  ^»\n",
	"javac":  "«A.java:2: error: cannot find symbol\nreturn x;\n       ^\n  symbol: variable x»\n‹1 error›\n",
	"java":   "10:00:00 INFO up\n«10:00:01 ERROR save\njava.io.IOException: full\n\tat A.f(A.java:1)\nCaused by: x.Quota\n\t... 8 more»\n10:00:02 INFO up\n",
}

func enclosed(text, opener, closer string) (parts []string) {
	for _, part := range strings.Split(text, opener)[1:] {
		part, _, _ = strings.Cut(part, closer)
		parts = append(parts, part)
	}
	return parts
}

func unmarked(text string) string {
	return strings.NewReplacer("«", "", "»", "", "‹", "", "›\n", "\n").Replace(text)
}

func TestFailuresAndTotals(t *testing.T) {
	for name, marked := range markedOutputs {
		want := [][]string{enclosed(marked, "«", "»"), enclosed(marked, "‹", "›\n")}
		payload := unmarked(marked)
		if diff := cmp.Diff(want, [][]string{withRole(payload, Failure), withRole(payload, Lead)}); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
		if got := withRole(strings.ReplaceAll(payload, "\n", "\r\n"), Failure); len(got) != len(want[0]) {
			t.Errorf("%s with CRLF: got failures %q", name, got)
		}
	}
}

func TestAFailureIsNamedOnceAndWithoutColours(t *testing.T) {
	tests := map[string]string{
		"=== RUN   TestError\n    a_test.go:1: error seen\n=== RUN   TestB\n    a_test.go:2: got 41\n--- PASS: TestError (0.00s)\n--- FAIL: TestB (0.00s)\n": "--- FAIL|TestB\n    a_test.go:2: got 41",
		"\x1b[32m✔ error\x1b[39m\n\x1b[31m✖ sums\x1b[39m\n  41 !== 42\n":                                                                                     "✖ sums\n  41 !== 42",
	}
	for payload, want := range tests {
		if diff := cmp.Diff([]string{want}, withRole(payload, Failure)); diff != "" {
			t.Errorf("%q (-want +got):\n%s", payload, diff)
		}
	}
}
