package firewall

import (
	"fmt"
	"strings"
	"testing"
)

func TestEveryFailureIsNamedBeforeAnyTraceIsShown(t *testing.T) {
	causes := []string{
		"replica refused the connection", "checksum mismatch", "bucket quota exceeded", "certificate has expired", "workers are deadlocked",
		"manifest ends early", "spool is not writable", "out of file descriptors", "unknown schema version", "clock has drifted",
	}
	var log strings.Builder
	for n := range 2000 {
		fmt.Fprintf(&log, "2026-01-02T10:%02d:%02dZ INFO handled request %d\n", n/60, n%60, n)
		if n%200 == 100 {
			fmt.Fprintf(&log, "2026-01-02T10:%02d:%02dZ ERROR %s\n", n/60, n%60, causes[n/200])
			for depth := range 10 {
				fmt.Fprintf(&log, "    at com.acme.jobs.Step%d.run(Step%[1]d.java:%d)\n", depth, n%97+depth)
			}
		}
	}
	text := Summarize([]byte(log.String()), Options{Handle: "artifact:0123456789abcdef"}).Text
	for _, cause := range causes {
		if !strings.Contains(text, cause) {
			t.Errorf("%q is missing from:\n%s", cause, text)
		}
	}
}
