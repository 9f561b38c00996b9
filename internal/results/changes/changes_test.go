package changes

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"contextweaver/internal/base/safetext"
	"contextweaver/internal/base/tokens"
)

// each joins what write gives for the numbers from one up to another.
func each(from, to int, write func(n int) string) string {
	var text strings.Builder
	for n := from; n < to; n++ {
		text.WriteString(write(n))
	}
	return text.String()
}

func pods(minutes int) string {
	return "NAME      READY   STATUS    RESTARTS   AGE\n" + each(0, 40, func(n int) string {
		return fmt.Sprintf("web-%03d   1/1     Running   0          %dm\n", n, minutes+n%9)
	})
}

func orders(from, to int) string {
	rows := each(from, to, func(n int) string {
		return fmt.Sprintf(`,{"id":%d,"state":"paid","cents":%d}`, n, 1000+7*n)
	})
	return fmt.Sprintf(`{"total":%d,"orders":[%s]}`, to-from, rows[1:])
}

func ranking(from int) string {
	return "rank,team,points\n" + each(from, 30, func(n int) string { return fmt.Sprintf("%d,team-%d,%d\n", n-from, n, 90-n/2) })
}

func sales() string {
	return "region,month,cents\n" + each(0, 36, func(n int) string { return fmt.Sprintf("r%d,m%d,%d\n", n/12, n%12, 500+n) })
}

func serverLog(from, to int) string {
	return each(from, to, func(n int) string {
		return fmt.Sprintf("2026-03-01 10:%02d:%02d INFO served a request\n", n/60, n%60)
	})
}

func testRun(millis int) string {
	return each(0, 20, func(n int) string { return fmt.Sprintf("--- PASS: TestCase%d (%dms)\n", n, millis+n) })
}

func reversedRows(table string) string {
	lines := slices.Collect(strings.Lines(table))
	slices.Reverse(lines[1:])
	return strings.Join(lines, "")
}

func with(text string, oldAndNew ...string) string {
	return strings.NewReplacer(oldAndNew...).Replace(text)
}

var (
	visits   = "page,browser\n" + strings.Repeat("home,firefox\ncart,safari\n", 20)
	settings = "It retries.\n\nIt waits 30s for a reply.\n\nThen it gives up.\n"
	longText = strings.Repeat("word ", 100)
)

var cases = []struct{ name, before, after, want string }{
	{"an age alone", pods(10), pods(11), `: only AGE changed.
Not listed: AGE changed in 40 of 40 rows, as in 10m → 11m.`},

	{"rows beside an age", pods(10), with(pods(11), "007   1/1     Running   0", "007   0/1     Error     2", "web-003", "api-001"),
		`: 1 row altered, 1 row added, 1 row removed; AGE changed too.
Not listed: AGE changed in 39 of 39 rows, as in 10m → 11m.
Altered (1 of 1):
NAME=web-007: READY 1/1 → 0/1, STATUS Running → Error, RESTARTS 0 → 2
Added (1 of 1):
NAME=api-001 READY=1/1 STATUS=Running RESTARTS=0 AGE=14m
Removed (1 of 1):
NAME=web-003 READY=1/1 STATUS=Running RESTARTS=0 AGE=13m`},

	{"the order of rows", pods(10), reversedRows(pods(10)), ": only the order changed."},

	{"an envelope and its rows", orders(0, 30), orders(0, 31), `: 1 row altered, 1 row added.
Altered (1 of 1):
total 30 → 31
Added (1 of 1):
id=30 state=paid cents=1210`},

	{"types, spaces and absent fields", orders(0, 30), with(orders(0, 30), `"paid","cents":1007`, `"on hold","cents":"1007","by":null`),
		`: 1 row altered.
Altered (1 of 1):
id=1: state paid → "on hold", cents 1007 → "1007", by (absent) → null`},

	{"a position is no key", ranking(0), ranking(1), `: 1 row removed; rank changed too.
Not listed: rank changed in 29 of 29 rows, as in 1 → 0.
Removed (1 of 1):
team=team-0 rank=0 points=90`},

	{"a key of two columns beats a unique amount", sales(), with(sales(), "r1,m2,514", "r1,m2,9"), `: 1 row altered.
Altered (1 of 1):
region=r1 month=m2: cents 514 → 9`},

	{"no key", visits, strings.Replace(visits, "cart,safari", "cart,chrome", 1), `: 1 row added, 1 row removed.
Added (1 of 1):
page=cart browser=chrome
Removed (1 of 1):
page=cart browser=safari`},

	{"a log that grew", serverLog(0, 50), serverLog(0, 51), `: 1 line added at the end, from line 51.
Added (1 of 1):
line 51: 2026-03-01 10:00:50 INFO served a request`},

	{"the tail of a log", serverLog(0, 50), serverLog(1, 51), `: 1 line added at the end, from line 50; 1 line removed from the start.
Added (1 of 1):
line 50: 2026-03-01 10:00:50 INFO served a request`},

	{"durations everywhere", testRun(10), with(testRun(11), "PASS: TestCase7 ", "FAIL: TestCase7 "),
		`: 1 line altered; times or durations changed too.
Not listed: times or durations changed in 19 lines, as in 10ms → 11ms.
Altered (1 of 1):
line 8: --- PASS: TestCase7 (17ms) → --- FAIL: TestCase7 (18ms)`},

	{"one duration", settings, with(settings, "30s", "5s"), `: 1 line altered.
Altered (1 of 1):
line 3: It waits 30s for a reply. → It waits 5s for a reply.`},

	{"a line like others", settings, with(settings, "retries.\n", "retries.\nTwice.\n\n"), `: 2 lines added.
Added (2 of 2):
line 2: Twice.
line 3: (blank)`},

	{"the end of a long line", longText + "yes", longText + "no", `: 1 line altered.
Altered (1 of 1):
line 1: …` + longText[:50] + "yes → …" + longText[:50] + "no"},

	{"line endings", settings, with(settings, "\n", "\r\n"), "."},
	{"binary data", "\x00a", "\x00b", "."},
	{"too large", "a", strings.Repeat("b", MaxBytes+1), "."},
}

func TestReports(t *testing.T) {
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			got := Compare([]byte(c.before), []byte(c.after)).Text("then", 300)
			if diff := cmp.Diff("Changed since then"+c.want, got); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
		})
	}
}

func TestAFailureComesFirstInAListThatIsCut(t *testing.T) {
	const failure = "2026-03-01 10:05:00 ERROR the disk is full"
	after := serverLog(0, 300) + failure + "\n" + serverLog(300, 400)
	got := Compare([]byte(serverLog(0, 100)), []byte(after)).Text("then", 100)
	lines := strings.Split(got, "\n")
	wantHeading := fmt.Sprintf("Added (%d of 301):", len(lines)-2)
	if lines[1] != wantHeading || lines[2] != "line 301: "+failure {
		t.Errorf("the report is:\n%s", got)
	}
}

func TestTimesAndWhatLooksLikeThem(t *testing.T) {
	for text, want := range map[string]string{
		"2026-03-01T10:00:00.5+01:00 up":   "_ up",
		"[2026-03-01 10:00:00,123] up":     "[_] up",
		"took 1m30s, 12 ms and 3µs":        "took _, _ and _",
		"main.go:12:34: 5 skipped, k8s":    "main.go:12:34: 5 skipped, k8s",
		"cpu 500m at 00:11:22:33:44:55":    "cpu 500m at 00:11:22:33:44:55",
		"due 2026-03-01, from 10.0.0.1:80": "due 2026-03-01, from 10.0.0.1:80",
	} {
		if got := strings.ReplaceAll(withoutTimes(text), "\x00", "_"); got != want {
			t.Errorf("%q gives %q, want %q", text, got, want)
		}
	}
}

func FuzzAReportIsSafeAndWithinItsBudget(f *testing.F) {
	for _, c := range cases[:len(cases)-1] {
		f.Add(c.before, c.after, uint8(60))
	}
	f.Add(orders(0, 9), with(orders(0, 9), "paid", `a\n\u001b[2J\u202e`), uint8(200))
	f.Fuzz(func(t *testing.T, before, after string, extra uint8) {
		budget := 10 + int(extra)
		text := Compare([]byte(before), []byte(after)).Text("then", budget)
		if tokens.Count(text) > budget || text != safetext.ForTerminal(text) {
			t.Errorf("in %d tokens, the report is %q", budget, text)
		}
	})
}

func BenchmarkCompare(b *testing.B) {
	for name, payloads := range map[string][2]string{
		"rows": {orders(0, 90_000), orders(10, 90_010)},
		"log":  {serverLog(0, 80_000), serverLog(0, 90_000)},
		"times": {
			each(0, 90_000, func(n int) string { return fmt.Sprintf("10:00:01 INFO step %d is done in 12ms\n", n) }),
			each(0, 90_000, func(n int) string { return fmt.Sprintf("10:00:02 INFO step %d is done in 14ms\n", n) }),
		},
	} {
		b.Run(name, func(b *testing.B) {
			before, after := []byte(payloads[0]), []byte(payloads[1])
			b.SetBytes(int64(len(after)))
			b.ReportAllocs()
			for b.Loop() {
				if Compare(before, after).isEmpty() {
					b.Fatal("they were not compared")
				}
			}
		})
	}
}
