package records

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

const samplePatch = "diff --git a/m.go b/m.go\nindex 1..2\n--- a/m.go\n+++ b/m.go\n@@ -1,2 +1,2 @@ func f() {\n \ta\n-\tb\n+\tc\n"

var textSamples = map[string][]string{
	samplePatch: {"diff", "6  m.go, func f| \ta", "7  m.go, func f|-\tb\n+\tc", "1  |m.go +1 -1"},
	"commit 1234abcd (main)\nAuthor: Ann\n\n    Fix it\n\n    Why.\n\n" + samplePatch: {
		"git log", "1  | commit=1234abcd refs=main author=Ann subject=Fix it body=Why.",
		"13 patches 1234abc m.go, func f| \ta", "14 patches 1234abc m.go, func f|-\tb\n+\tc", "8 patches |1234abc m.go +1 -1",
	},
	"* 12ab345 Add a\n* 98fe765 Fix b\n* c0ffee1 Drop c\n": {
		"git log", "1  | commit=12ab345 subject=Add a", "2  | commit=98fe765 subject=Fix b", "3  | commit=c0ffee1 subject=Drop c",
	},
	"# Guide\n\n## Use\n\n```\n# not a title\n```\n\n| k | v |\n|---|---|\n| a | 1 |\n\nSee **more**.\n": {
		"Markdown", "1  |Guide", "5  Use|```\n# not a title\n```", "11 table 1 Use| k=a v=1", "13  Use|See **more**.", "3  |Use",
	},
	"<html><script>x()</script><h2>Fees</h2>\n<table><tr><th>k<th>v<tr><td>a &amp; b<td>1</table>\n<p>cut he": {
		"HTML", "2 table 1 Fees| k=a & b v=1", "3  Fees|cut he", "1  |Fees",
	},
	"概要\n\n東京は日本の首都であり、多くの人が住んでいます。\n": {"prose", "1  |概要", "3  |東京は日本の首都であり、多くの人が住んでいます。"},
}

func TestTextFormats(t *testing.T) {
	for payload, want := range textSamples {
		if diff := cmp.Diff(want, dump(payload)); diff != "" {
			t.Errorf("%q (-want +got):\n%s", payload, diff)
		}
	}
}

func TestOddTextKeepsItsFormatAndItsWords(t *testing.T) {
	filler := strings.Repeat("Some more words are written on this line.\n", 30)
	example := "Run it like this, and then wait for it to end.\n\n    tool --flag=1 --other=2 --third=3 --fourth=4 --fifth=5\n\n"
	tests := []struct{ name, format, payload string }{
		{"unclosed heading", "HTML", "<html><h1>" + filler + "needle"},
		{"page of scripts", "HTML", "<html><script>" + filler + "needle</script>"},
		{"page in a program", "source code", "package a\n\nfunc f() {\n\tg()\n}\n\nvar page = `\n<html>needle</html>`\n"},
		{"long heading", "Markdown", "# A\n\n## " + strings.Repeat("word ", 200) + "needle\n\n**b**\n"},
		{"long message", "diff", "From: Ann\n\n" + filler + "rename the needle too\n\n" + samplePatch},
		{"underlined titles", "prose", "Use\n===\n\n" + example + "More\n----\n\n" + example + "needle\n"},
	}
	for _, tt := range tests {
		got := dump(tt.payload)
		if kept := strings.Contains(strings.Join(got, "\n"), "needle"); got[0] != tt.format || !kept {
			t.Errorf("%s: got %s, want %s; last word kept: %t", tt.name, got[0], tt.format, kept)
		}
	}
}

// FuzzTextSplitters gives each splitter the payload, whichever would claim it first.
func FuzzTextSplitters(f *testing.F) {
	for payload := range textSamples {
		f.Add(payload)
	}
	for _, sample := range scopedSamples {
		f.Add(sample.payload)
	}
	for _, marked := range markedOutputs {
		f.Add(unmarked(marked))
	}
	f.Add("=== RUN   TestB\n  x\n--- FAIL: TestB\n")
	f.Add("package a\n/* b */\npub(crate) fn f() { // c\n\tx := \"\"\"\n}\n")
	f.Fuzz(func(t *testing.T, payload string) {
		src := source{data: []byte(payload)}
		IsCode(src.data)
		docs := []Document{splitOutput(src), proseDocument(src, "prose"), proseDocument(src, "Markdown")}
		for _, try := range []splitter{splitGitLog, splitPatch, splitHTML, splitCode, splitGrep, splitListing, splitFiles} {
			if doc, ok := try(src); ok {
				docs = append(docs, doc)
			}
		}
		for i, doc := range docs {
			covered := 0
			for r := range doc.Records {
				if r.Start >= r.End || r.End > len(payload) || r.Line != 1+strings.Count(payload[:r.Start], "\n") {
					t.Fatalf("%s: misplaced record %+v", doc.Format, r)
				}
				if i == 0 && !strings.ContainsAny(payload, "\x1b\r|:") && !isBlank(src.data[covered:r.Start]) {
					t.Fatalf("lost %q", payload[covered:r.Start])
				}
				covered = r.End
			}
		}
	})
}

func TestSeveralJSONFilesAreOneArray(t *testing.T) {
	doc := Split([]byte("Found two.\n==> a.json <==\n{\"n\": 1}\n==> b.json <==\n{\"n\": 2}\n"))
	if doc.JSON == nil || string(doc.JSON()) != `[{"n": 1},{"n": 2}]` {
		t.Errorf("%s has no JSON form, or a wrong one", doc.Format)
	}
}
