package view

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

func TestGrepReadsLinesAsATerminalShowsThem(t *testing.T) {
	const output = "ok\ntest_sum \x1b[31mFAILED\x1b[0m\n10%\r50%\rdone\r\n"
	put := newStore(t)
	for _, c := range []struct{ text, pattern, want, note string }{
		{output, "test_sum FAILED$", "2:test_sum FAILED\n", "1 match."},
		{output, "^done", "3:done\n", "1 match."},
		{output, "50%", "3:10%\r50%\rdone\n", "shown as stored"},
		{"row 1\rrow 2", "row", "1:row 1\rrow 2\n", "2 matches"},
	} {
		page, _ := render(t, put(t, c.text), Selector{Grep: c.pattern})
		if page.Data != c.want || !strings.Contains(page.Note, c.note) {
			t.Errorf("%q: got %q", c.pattern, page)
		}
	}
	if got := follow(t, put(t, output), Selector{Lines: "1-"}); got != output {
		t.Errorf("the lines are %q", got)
	}
}

func TestWindowsOfAColouredLineHaveTrueOffsets(t *testing.T) {
	const hits = 60
	parts := []string{"old frame\r"}
	for i := range hits {
		parts = append(parts, strings.Repeat("\x1b[2mabc\x1b[0m ", 90), fmt.Sprintf("hit \x1b[1m%d\x1b[0m;", i))
	}
	line := strings.Join(parts, "")
	got := follow(t, newStore(t)(t, line+"\n"), Selector{Grep: `hit \d+;`})
	windows := regexp.MustCompile(`offset (\d+)\):…(.*?hit \d+;)`).FindAllStringSubmatch(got, -1)
	if len(windows) != hits {
		t.Fatalf("got %d windows, want %d: %q", len(windows), hits, got)
	}
	colour := regexp.MustCompile("\x1b\\[\\dm")
	for i, window := range windows {
		offset, _ := strconv.Atoi(window[1])
		isThere := strings.HasPrefix(colour.ReplaceAllString(line[offset:], ""), window[2])
		if !isThere || !strings.HasSuffix(window[2], fmt.Sprintf("hit %d;", i)) {
			t.Errorf("window %d is %q", i, window[0])
		}
	}
}
