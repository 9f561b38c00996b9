package summary

import "testing"

func TestWhatALineReports(t *testing.T) {
	for want, lines := range map[severity][]string{
		harmless: {
			"12 passed, 0 failed", "done error=null", "errors: 0, skipped: 2", "no errors found", "unpacked libgpg-error-dev", "gcc -Werror -c error.c",
			"test returns_error ... ok", "ok 41 - fails on an empty cart", "--- PASS: TestFatalError", "sent 502 bytes", "exited with 0",
			"Plan: 2 to add, 0 to destroy.", "Removing intermediate container", "at handleError (a.js:1:2)", "took 1.500 s",
			"# Subtest: retries a failed payment",
		},
		mention:     {"checking for error handling", "expected: 42"},
		warning:     {"warning: unused variable `error`", "WARN retry failed", "GET /a 404 3ms", "a.c:3: warning: this is an error: soon"},
		trouble:     {"sh: 1: gulp: not found", "open a.txt: permission denied", "INFO login failed for ada"},
		destructive: {"# db will be destroyed", "~ zone = 2 # forces replacement", `+ cidr = "0.0.0.0/0"`, "The following packages will be REMOVED:"},
		failure: {
			"java.io.IOException: closed", "KeyError: 'id'", `"GET /a HTTP/1.1" 503 12`, "GET /a 500 3ms", "not ok 2 - sums", "a.ts(3,1): error TS2322: x",
			"  3:1  error  Missing semicolon  semi", "npm ERR! code 1", "level=error msg=x", "E   assert 1 == 2", "  ✕ sums", "3 failing", "exit status 2",
			"ERROR 0 workers left", "ERROR replica is not ok", "ERROR ended in FAILED, wanted SUCCESS",
			"error: 0 is no port", "test_x ... FAILED", "thread 'main' panicked at a.rs:1", "error: warning treated as error",
		},
		fatal: {"FATAL 0 workers left", "panic: boom", "Segmentation fault"},
	} {
		for _, line := range lines {
			words := vocabulary{query: newQuery("", "")}
			if got := words.judge([]byte(line)).severity; got != want {
				t.Errorf("%q has severity %d, want %d", line, got, want)
			}
		}
	}
}
