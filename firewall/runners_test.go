package firewall

import (
	"fmt"
	"strings"
	"testing"
)

// A runner is a test runner's output. Its passing tests have alarming names.
type runner struct {
	passed string // with a number
	failed string // amid the passing tests
	report string // after them
	want   []string
}

var runners = map[string]runner{
	"go": {
		passed: "=== RUN   TestFatalError%d\n--- PASS: TestFatalError%[1]d (0.00s)\n",
		failed: "=== RUN   TestSum\n    a_test.go:6: total is 41, not 42\n--- FAIL: TestSum (0.00s)\n",
		report: "FAIL\nFAIL\tm/a\t0.1s\n",
		want:   []string{"--- FAIL: TestSum", "total is 41"},
	},
	"go, in parallel": {
		passed: "=== CONT  TestFatalError%d\n    a_test.go:9: step %[1]d\n",
		failed: "=== NAME  TestSum\n    a_test.go:6: step 41\n",
		report: "--- FAIL: TestSum (0.00s)\nFAIL\n",
		want:   []string{"--- FAIL: TestSum", "a_test.go:6: step 41"},
	},
	"unittest": {
		passed: "test_fatal_error%d (t.T) ... ok\n",
		failed: "test_key (t.T) ... ERROR\n",
		report: "\n==========\nERROR: test_key (t.T)\n----------\nTraceback (most recent call last):\n  File \"t.py\", line 6, in f\nKeyError: 'owner'\n\n" +
			"The above exception was the direct cause of the following exception:\n\n" +
			"Traceback (most recent call last):\n  File \"t.py\", line 7, in f\nshop.Gone: no owner\n\n----------\nRan 401 tests in 0.1s\n\nFAILED (errors=1)\n",
		want: []string{"ERROR: test_key", "KeyError: 'owner'", "shop.Gone", "Ran 401 tests"},
	},
	"pytest": {
		passed: "t.py::test_fatal_error[%d] PASSED  [ 50%%]\n",
		failed: "t.py::test_sum[1-2] FAILED  [ 50%]\n",
		report: "\n===== FAILURES =====\n_____ test_sum[1-2] _____\n\n>       assert f() == 42\nE       assert 41 == 42\n===== 1 failed, 400 passed in 0.5s =====\n",
		want:   []string{"test_sum[1-2]", "assert 41 == 42", "1 failed, 400 passed"},
	},
	"cargo": {
		passed: "test fatal error %d ... ok\n",
		failed: "test sums ... FAILED\n",
		report: "\nfailures:\n\n---- sums stdout ----\n\nthread 'sums' panicked at src/lib.rs:6:1:\nbad total\n\ntest result: FAILED. 400 passed; 1 failed\n",
		want:   []string{"src/lib.rs:6:1", "bad total"},
	},
	"node": {
		passed: "✔ reports a fatal error %d (1ms)\n",
		failed: "✖ sums (2ms)\n  Error: 41\n    at f (a.js:1:2)\n    at Test.run (node:internal/test:7:2) {\n  [cause]: Error: disk full\n",
		report: "ℹ tests 401\nℹ fail 1\n",
		want:   []string{"✖ sums", "a.js:1:2", "disk full", "fail 1"},
	},
	"prove": {
		passed: "ok %d - handles a fatal error\n",
		failed: "not ok 201 - sums\n#   Failed test 'sums'\n#     got: '41'\n#     expected: '42'\n",
		report: "1..401\n",
		want:   []string{"not ok 201 - sums", "got: '41'", "expected: '42'"},
	},
	"jest": {
		passed: "PASS fatal/error%d.test.js\n",
		failed: "FAIL cart.test.js\n  ● cart › sums\n\n    Expected: 42\n    Received: 41\n\n      at f (a.js:1:9)\n\n",
		report: "Tests:  1 failed, 400 passed, 401 total\n",
		want:   []string{"cart.test.js", "cart › sums", "Expected: 42", "Received: 41"},
	},
	"rspec": {
		passed: "  survives a fatal error %d\n",
		failed: "  sums (FAILED - 1)\n",
		report: "\nFailures:\n\n  1) Cart sums\n     Failure/Error: x\n\n       got: 41\n\n401 examples, 1 failure\n",
		want:   []string{"1) Cart sums", "got: 41"},
	},
	"gradle": {
		passed: "T > fatal error %d PASSED\n\n",
		failed: "T > sums[2] FAILED\n    java.lang.AssertionError: 41\n\n",
		report: "401 tests completed, 1 failed\n",
		want:   []string{"sums[2] FAILED", "AssertionError: 41"},
	},
	"dotnet": {
		passed: "  Passed T.FatalError%d [1 ms]\n",
		failed: "  Failed T.Sums [12 ms]\n  Error Message:\n   Assert.Equal() Failure\nExpected: 42\nActual:   41\n",
		report: "Failed!  - Failed: 1, Passed: 400\n",
		want:   []string{"Failed T.Sums", "Expected: 42", "Actual:   41"},
	},
}

func TestAFailingTestIsNamedWithItsCause(t *testing.T) {
	for name, r := range runners {
		var output strings.Builder
		for n := range 400 {
			fmt.Fprintf(&output, r.passed, n)
			if n == 200 {
				output.WriteString(r.failed)
			}
		}
		output.WriteString(r.report)
		for _, intent := range []string{"", "which tests fail", "how long did it take"} {
			got := summarize(t, output.String(), Options{Intent: intent, Handle: handle}).Text
			for _, want := range r.want {
				if !strings.Contains(got, want) {
					t.Errorf("%s, asked %q: no %q in:\n%s", name, intent, want, got)
				}
			}
			if passing := strings.Count(strings.ToLower(got), "fatal"); passing > 0 && name != "rspec" {
				t.Errorf("%s, asked %q: tests that passed are shown:\n%s", name, intent, got)
			}
		}
	}
}
