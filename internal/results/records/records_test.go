package records

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// dump lists a document's format and records, one to a string.
func dump(payload string) []string {
	doc := Split([]byte(payload))
	got := []string{doc.Format}
	for r := range doc.Records {
		text := fmt.Appendf(nil, "%d %s %s|%s", r.Line, r.Set, r.Context, r.Text)
		for _, f := range r.Fields {
			text = fmt.Appendf(text, " %s=%s", f.Name, f.Value)
		}
		got = append(got, string(text))
	}
	return got
}

func TestSplit(t *testing.T) {
	tests := map[string][]string{
		"\ufeffDone.\r\n" + `{"n": 1.50, "d": {"rows": [{"name": "a", "kids": [{"x": [1, 2]}]}]}}`: {
			"JSON", "1  |Done.", "2  | n=1.50", "2 .d.rows[] | name=a", "2 .d.rows[].kids[] a| x=[1, 2]",
		},
		`{"body": "{\"rows\": [[7, \"a\\nb\"]]}"}`: {"JSON", "1 .body | fromjson | .rows[] | [0]=7 [1]=a\nb"},
		"{\"a\":1}\n{\"a\":2\n{\"a\":3}{\"a\":4}\n{\"a\":5}": {
			"JSON Lines", "1 .[] | a=1", `2  |{"a":2`, "3 .[] | a=3", "3 .[] | a=4", "4 .[] | a=5",
		},
		"[1] started\n  detail\n\n[2] done":      {"text", "1  |[1] started\n  detail", "4  |[2] done"},
		"10:00:00 boom\nKeyError\n10:00:01 ok\n": {"log", "1  |10:00:00 boom\nKeyError", "3  |10:00:01 ok"},
		`[{"a": 1}, {"a"`:                        {"text", `1  |[{"a": 1}, {"a"`},
	}
	for payload, want := range tests {
		if diff := cmp.Diff(want, dump(payload)); diff != "" {
			t.Errorf("%q (-want +got):\n%s", payload, diff)
		}
	}
}

func TestAMapIsASetOfRows(t *testing.T) {
	var entries []string
	for i := range 20 {
		entries = append(entries, fmt.Sprintf(`"p%d": {"v": %d}`, i, i))
	}
	got := dump(`{"deps": {` + strings.Join(entries, ",") + `}}`)
	if want := "1 .deps[] | key=p19 v=19"; len(got) != 21 || got[20] != want {
		t.Errorf("got %q, want 20 rows ending in %q", got, want)
	}
}

func TestJSONLinesAreOneArray(t *testing.T) {
	got := Split([]byte("rows:\n{\"id\":9007199254740993}\n{\"id\":2}\n")).JSON()
	if want := `[{"id":9007199254740993},{"id":2}]`; string(got) != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func FuzzSplit(f *testing.F) {
	f.Add("head\n" + `{"a": [{"b": "[1, {}]"}, [], [[2]]], "": {"": []}}`)
	f.Add("10:00:00 a\r\n\tb\n[1]\n{")
	f.Add(`"a string"`)
	f.Fuzz(func(t *testing.T, payload string) {
		for r := range Split([]byte(payload)).Records {
			if r.Start >= r.End || r.End > len(payload) || r.Line != 1+strings.Count(payload[:r.Start], "\n") {
				t.Fatalf("misplaced record %+v", r)
			}
		}
	})
}
