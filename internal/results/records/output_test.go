package records

import (
	"slices"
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

// In these outputs, «» enclose what must be one entry.
var markedOutputs = map[string]string{
	"go":       "«--- FAIL: TestSum (0.00s)\n    a_test.go:6: got 41»\nFAIL\tm/a\t0.1s\n# m/c\nok  \tm/errors\t0.1s\n",
	"go panic": "panic: boom\n\n«goroutine 1 [running]:\nmain.f()\n\t/a/m.go:3 +0x28\nmain.main()\n\t/a/m.go:9 +0x1»\nexit status 2\n",
	"unittest": "test_key (t.T) ... ERROR\n\n==========\n«ERROR: test_key (t.T)\n----------\n" +
		"Traceback (most recent call last):\n  File \"t.py\", line 6, in f\nKeyError: 'owner'\n\n" +
		"The above exception was the direct cause of the following exception:\n\n" +
		"Traceback (most recent call last):\n  File \"t.py\", line 7, in f\nshop.Gone: no owner»\n\n----------\nRan 2 tests in 0.1s\n",
	"pytest": "===== FAILURES =====\n«_____ test_sum[1-2] _____\n\n>       assert f() == 42\nE       assert 41 == 42»\n" +
		"===== 1 failed, 1 passed in 0.5s =====\n",
	"cargo":   "failures:\n\n«---- sums stdout ----\n\nthread 'sums' panicked at src/lib.rs:6:1:\nbad total»\n\n---- loads stdout ----\n",
	"rustc":   "«error[E0382]: moved\n  --> a.rs:11:5\n   |\n11 |     a.len()\nhelp: clone it»\nwarning: unused\n",
	"TAP":     "ok 1 - loads\n«not ok 2 - sums\n  ---\n  error: |-\n    41\n    \n    42\n  ...»\nok 3 - saves\n",
	"jest":    "PASS a.test.js\nFAIL b.test.js\n\nTests:  1 failed\n\n«● cart › sums\n\n    Expected: 42\n\n      at f (a.js:1:9)»\n",
	"gcc":     "c.c:1:5: warning: unused\n«c.c:3:9: error: no member b\n    3 | v.b;\n      |  ^\nc.c:1:1: note: declared here»\n",
	"java":    "10:00:00 INFO up\n«10:00:01 ERROR save\njava.io.IOException: full\n\tat A.f(A.java:1)\nCaused by: x.Quota»\n10:00:02 INFO up\n",
	"compose": "«api-1  | 10:00:01 ERROR save\napi-1  |   at f (a.js:1:9)»\ndb-1   |   ready\ndb-1   | 10:00:02 up\n",
	"plan": "«  # a.db must be replaced\n-/+ resource \"a\" \"db\" {\n      ~ zone = 1 -> 2\n    }»\n\n" +
		"«  # a.web will be updated\n  ~ resource \"a\" \"web\" {\n    }»\n",
}

func unmarked(text string) string { return strings.NewReplacer("«", "", "»", "").Replace(text) }

func TestAnEntryHasTheLinesThatContinueIt(t *testing.T) {
	for name, marked := range markedOutputs {
		for _, lineEnd := range []string{"\n", "\r\n"} {
			marked := strings.ReplaceAll(marked, "\n", lineEnd)
			var got []string
			for r := range splitOutput(source{data: []byte(unmarked(marked))}).Records {
				got = append(got, string(r.Text))
			}
			for _, part := range strings.Split(marked, "«")[1:] {
				if want, _, _ := strings.Cut(part, "»"); !slices.Contains(got, want) {
					t.Errorf("%s: no entry %q in %q", name, want, got)
				}
			}
		}
	}
}

func TestTheItemsOfALongListAreEntriesUnderItsHead(t *testing.T) {
	got := withRole("Cart\n"+strings.Repeat("  sums up\n", 30)+"done\n", Entry)
	want := slices.Concat([]string{"Cart"}, slices.Repeat([]string{"Cart|  sums up"}, 30), []string{"done"})
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestALineIsReadAsATerminalLeavesIt(t *testing.T) {
	for line, want := range map[string]string{
		"\x1b[1;31mFAILED\x1b[0m now": "FAILED now",
		"1%\r50%\rdone":               "done",
		"kept\r":                      "kept",
		"fold:start\r\x1b[0K":         "",
		"old\x1b[2K\x1b[1Gnew":        "new",
		"\x1b]0;title\atext":          "text",
		"\x1b]8;;http://a.test\x1b\\link\x1b]8;;\x1b\\ here": "link here",
		"\x1b(Bplain\x1b[?25l":                               "plain",
		"N\bNA\bAME":                                         "NAME",
		"cut \x1b[":                                          "cut ",
	} {
		if got := string(AppendDisplayed(nil, []byte(line))); got != want {
			t.Errorf("%q is shown as %q, want %q", line, got, want)
		}
	}
}

func TestAColouredFormatIsRecognisedAndKeepsItsPlaces(t *testing.T) {
	const payload = "\x1b[1mid,state\x1b[0m\n1,\x1b[32mpaid\x1b[0m\n2,\x1b[31mopen\x1b[0m\n3,paid\n"
	var got []string
	for r := range Split([]byte(payload)).Records {
		got = append(got, string(r.Fields[1].Value)+" from "+payload[r.Start:r.End])
	}
	want := []string{"paid from 1,\x1b[32mpaid\x1b[0m", "open from 2,\x1b[31mopen\x1b[0m", "paid from 3,paid"}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}
