package summary

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"contextweaver/internal/results/records"
	"contextweaver/internal/search/lexical"
)

// The roles are all that a splitter has to steer a summary with.
func TestRoles(t *testing.T) {
	var data []byte
	var all []*records.Record
	add := func(role records.Role, context, text string) {
		all = append(all, &records.Record{
			Role: role, Unit: "blocks", Start: len(data), End: len(data) + len(text), Line: len(all) + 1,
			Context: []byte(context), Text: []byte(text),
		})
		data = append(data, text+"\n"...)
	}
	add(records.Lead, "", "The Manual")
	for i := range 200 {
		if i%50 == 0 {
			add(records.Heading, "", fmt.Sprint("Chapter ", i/50))
		}
		add(records.Passage, "", "An ordinary paragraph about nothing much.")
	}
	add(records.Passage, "Quotas", "A FATAL error is raised at 40 a minute.")
	add(records.Alert, "TestSum", "got 3, want 4")
	doc := records.Document{Format: "a manual", Records: slices.Values(all)}

	got := Of(data, doc, Options{Budget: 300})
	if len(got.Facts) != 2 || got.Facts[0].Text != "TestSum: got 3, want 4" || got.Facts[1].Text != "The Manual" {
		t.Errorf("want the failure and the lead as the only facts, got %+v", got.Facts)
	}
	if want := "Outline (all 4): Chapter 0; Chapter 1; Chapter 2; Chapter 3\n"; !strings.Contains(got.Text, want) {
		t.Errorf("no %q in:\n%s", want, got.Text)
	}
	got = Of(data, doc, Options{Budget: 300, Intent: "what is the quota?"})
	if want := "Quotas: A FATAL error is raised at 40 a minute."; got.Facts[0].Text != want {
		t.Errorf("first fact is %q, want %q", got.Facts[0].Text, want)
	}
}

func TestWhatAnIntentMatches(t *testing.T) {
	for _, test := range []struct{ intent, want, decoy string }{
		{"the certificate", "renewed cert", "renewed key"},
		{"maximum", "the limit is near", "the end is near"},
		{"uninitialized", "uninitialised value", "unusual value"},
		{"user agent", "set useragent", "set referer"},
		{"headers", "MAXHEADERS = 100", "MAXLINE = 100"},
		{"RISC-V", "xor_riscv64.s", "xor_arm64.s"},
		{"preface", "http2preface sent", "http2frame sent"},
		{"1ae5fd04", "request 1ae5fd04c9e1", "request 1ae5fd14c9e1"},
		{"v2.8.4", "released 2.8.4", "released 2.8.41 to 4"},
		{"12,500", "paid 12500", "paid 12501"},
		{"on March 5th, 2024", "2024-03-05T10:00Z rain", "2024-05-03T10:00Z rain"},
		{"the 21st of Oct", "[21/Oct/2024] rain", "[22/Oct/2024] rain 21"},
		{"in May 2007", "2007-05-01 rain", "2007-06-05 rain"},
		{"2024-03-05", "Mar  5 rain", "Mar 15 rain"},
		{"idle connections", "keep connection idle for now ever", "idle cats never keep a connection"},
		{"customer 17", "customer 17 paid 935.20", "customer 3 paid 935.17"},
		{"exact retry", "retry later", "attempt later"},
	} {
		data := []byte(strings.Repeat("all is well\n", 20) + test.decoy + "\n" + test.want + "\n")
		got := Search(data, records.Split(data), test.intent, nil)
		if got.Len() == 0 || !strings.HasSuffix(got.List(0, 1), ":\nline 22: "+test.want+"\n") {
			t.Errorf("%q finds %q, want %q", test.intent, got.List(0, got.Len()), test.want)
		}
	}
}

func FuzzScannerAgreesWithWords(f *testing.F) {
	f.Add("parseHTTPServer URLs 2026-03-01T10:00Z x509Cert Éclair 用語集とAPI a\xffb ABC9def")
	f.Fuzz(func(t *testing.T, text string) {
		var got []string
		for word := range scan([]byte(text)) {
			got = append(got, string(word))
		}
		if want := slices.Collect(lexical.Words(text)); !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}
