package summary

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"contextweaver/internal/records"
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
	add(records.Failure, "TestSum", "got 3, want 4")
	doc := records.Document{Format: "a manual", Records: slices.Values(all)}

	got := Of(data, doc, Options{Budget: 300})
	if len(got.Facts) != 2 || got.Facts[0].Text != "TestSum: got 3, want 4" || got.Facts[1].Text != "The Manual" {
		t.Errorf("want the failure and the lead as the only facts, got %+v", got.Facts)
	}
	if want := "Outline: Chapter 0; Chapter 1; Chapter 2; Chapter 3\n"; !strings.Contains(got.Text, want) {
		t.Errorf("no %q in:\n%s", want, got.Text)
	}
	got = Of(data, doc, Options{Budget: 300, Intent: "what is the quota?"})
	if want := "Quotas: A FATAL error is raised at 40 a minute."; got.Facts[0].Text != want {
		t.Errorf("first fact is %q, want %q", got.Facts[0].Text, want)
	}
}

func TestSeverity(t *testing.T) {
	for text, want := range map[string]severity{
		"12 passed, 0 failed":         fine,
		"done error=null":             fine,
		"unpacked libgpg-error-dev":   fine,
		"sent 502 bytes":              fine,
		"retry after timeout":         doubtful,
		"java.io.IOException: closed": failed,
		`"GET /a HTTP/1.1" 503 12`:    loud,
		"GET /a 500 3ms":              loud,
		"FATAL 0 workers left":        fatal,
	} {
		var r reading
		if newVocabulary(newQuery("", "")).read([]byte(text), &r); r.severity != want {
			t.Errorf("%q has severity %d, want %d", text, r.severity, want)
		}
	}
}
