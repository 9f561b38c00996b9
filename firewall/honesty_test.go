package firewall

import (
	"fmt"
	"strings"
	"testing"
)

// lines returns count lines made by a function of their number.
func lines(count int, line func(n int) string) string {
	var text strings.Builder
	for n := range count {
		text.WriteString(line(n) + "\n")
	}
	return text.String()
}

func inTurn(n int, values ...string) string { return values[n%len(values)] }

func TestASummaryDoesNotMislead(t *testing.T) {
	pods := "name,status\n" + lines(200, func(n int) string {
		if n%50 == 7 {
			return fmt.Sprintf("web-%d,CrashLoopBackOff", n)
		}
		return fmt.Sprintf("web-%d,Running", n)
	})
	column := func(name string, values ...string) string {
		return "host,up," + name + "\n" + lines(60, func(n int) string { return fmt.Sprintf("h%d,%d,%s", n, n*7%50, inTurn(n, values...)) })
	}
	for name, test := range map[string]struct {
		payload, intent string
		want, reject    []string
	}{
		"a negated word is not what is wanted": {
			payload: pods, intent: "which pods are not running",
			want: []string{"web-7 ", "web-157 "}, reject: []string{"Best matches"},
		},
		"a negation may be the very words": {
			payload: serviceLog(300, "INFO cache not warmed", "INFO cache warmed"), intent: "not warmed",
			want: []string{"Best matches (all 1) for not warmed"},
		},
		"a failure is no better for holding the noun": {
			payload: serviceLog(9, "ERROR web1 is unreachable: no route to host", "ERROR web2 has a full disk"), intent: "which hosts failed",
			want: []string{"web1", "web2"}, reject: []string{"(all 1)"},
		},
		"a word in another spelling is not missing": {
			payload: serviceLog(300, "INFO PostgreSQL has 12,500 rows"), intent: "postgresql 12500 March zebra",
			want: []string{"Not found: zebra\n"},
		},
		"a few failures of a service are each told": {
			payload: serviceLog(300, "FATAL backup of db1 ended with 137", "FATAL backup of db2 ended with 28"),
			want:    []string{"db1 ended with 137", "db2 ended with 28"},
		},
		"an envelope's error shows whatever is asked": {
			payload: `{"stderr": "Error: pg_config is missing", "rows": ` + array(orders(200)) + `}`, intent: "ord-7",
			want: []string{"pg_config is missing", "ref=ord-7 "},
		},
		"NA may be a name": {
			payload: column("region", "NA", "EU"), intent: "region NA",
			want: []string{" 30) for NA"},
		},
		"times in several zones are not ordered": {
			payload: column("at", "2026-03-01T23:30:00+09:00", "2026-03-01T18:00:00-08:00"), intent: "latest at",
			reject: []string{"Latest"},
		},
		"versions are not numbers, and no other column stands in": {
			payload: column("version", "1.9", "1.22", "1.18"), intent: "highest version",
			reject: []string{"Highest"},
		},
		"a sorted id is no ranking": {
			payload: "pid,mem\n" + lines(90, func(n int) string { return fmt.Sprintf("%d,%d", n+1, n*37%89) }), intent: "top 5 by memory",
			want: []string{"Highest mem of all 90 rows"}, reject: []string{"First rows", "Not found"},
		},
		"the ends are also those of the matches": {
			payload: column("team", "red", "blue", "blue"), intent: "lowest up in blue",
			want: []string{"Lowest up of the 40 best matches", "Lowest up of all 60 rows"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			got := summarize(t, test.payload, Options{Intent: test.intent, Handle: handle}).Text
			for _, want := range test.want {
				if !strings.Contains(got, want) {
					t.Errorf("no %q in:\n%s", want, got)
				}
			}
			for _, reject := range test.reject {
				if strings.Contains(got, reject) {
					t.Errorf("%q is in:\n%s", reject, got)
				}
			}
		})
	}
}
