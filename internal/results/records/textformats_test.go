package records

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

// dumpRoles lists a document's format and records, each as "line role context|text".
func dumpRoles(payload string) []string {
	roles := map[Role]string{Item: "item", Entry: "entry", Passage: "passage", Heading: "heading", Lead: "lead", Alert: "alert"}
	doc := Split([]byte(payload))
	got := []string{doc.Format}
	for r := range doc.Records {
		text := fmt.Appendf(nil, "%d %s %s|%s", r.Line, roles[r.Role], r.Context, r.Text)
		for _, f := range r.Fields {
			text = fmt.Appendf(text, " %s=%s", f.Name, f.Value)
		}
		got = append(got, string(text))
	}
	return got
}

const (
	goFile   = "package a\n\nfunc f() {\n\tg()\n}\n// h helps.\nfunc h() {\n\tg()\n}\n"
	sentence = "This manual says how the tool is used and what it does for you.\n"
	guide    = "# Guide\n\n" + sentence + "\n## Use { #use }\n\n"
)

// scopedSamples have their format and some of their records, as dumpRoles writes them.
var scopedSamples = []struct {
	name, payload string
	want          []string
}{
	{"ls -R of a relative folder", "net:\nhttp\nurl\n\nnet/http:\na b.go\nc.go\nls: cannot open 'x': Permission denied\n\nnet/url:\nd.go\n", []string{
		"directory listing", "6 passage net/http|a b.go", "8 alert |ls: cannot open 'x': Permission denied", "6 heading |http (2)",
	}},
	{"find", "/srv/a/b\n/srv/a/c d\nfind: ‘/srv/x’: Permission denied\n/srv/e/f\n/srv/e/g\n", []string{
		"list of paths", "3 alert |find: ‘/srv/x’: Permission denied", "1 heading |a (2)",
	}},
	{"tree in ASCII", ".\n|-- a\n|   `-- b\n|       `-- c\n`-- d\n    `-- e\n", []string{
		"directory tree", "4 passage a/b|c", "6 passage d|e", "2 heading |a (2)",
	}},
	{"npm ls", "app@1.0.0\n├─┬ a@1.0.0\n│ └─┬ @s/b@2.0.0\n│   └── c@3.0.0\n└── d@4.0.0\n", []string{
		"dependency tree", "4 passage a@1.0.0 > @s/b@2.0.0|c@3.0.0", "5 passage |d@4.0.0", "5 heading |d@4.0.0",
	}},
	{"cargo tree", "app v0.1.0\n├── a v1.0.0\n│   [build-dependencies]\n│   └── cc v1.0.0\n└── b v1.0.0\n[dev-dependencies]\n└── c v2.0.0\n", []string{
		"dependency tree", "4 passage a v1.0.0|cc v1.0.0", "7 passage [dev-dependencies]|c v2.0.0",
	}},
	{"grep in odd paths", "run2:1:x\nmy notes:2:x\nC:\\a b\\c.txt:3:x\n2024-01-02:4:x\ngrep: d: Is a directory\n", []string{
		"grep output", "1 heading |run2 (1)", "2 heading |my notes (1)", "3 heading |C:\\a b\\c.txt (1)", "5 alert |grep: d: Is a directory",
	}},
	{"grep with context", "a-1-b.go-1-case x:\na-1-b.go:2:y\na-1-b.go-3-z\n--\nc.go:7:y\nc.go:9:y\n", []string{
		"grep output", "1 passage |a-1-b.go-1-case x:\na-1-b.go:2:y\na-1-b.go-3-z", "1 heading |a-1-b.go (1)",
	}},
	{"ripgrep", "Makefile\n1-a\n2:b\n\nmy notes\n7:b\n9:b\n", []string{"grep output", "2 passage Makefile|1-a\n2:b", "6 passage my notes|7:b"}},
	{"read_multiple_files", "/a.go:\n" + goFile + "\n---\n/b.go: Error - ENOENT\n---\n/c.md:\n" + guide + "---\nSee **it**.\n", []string{
		"several files", "2 heading |/a.go", "7 passage /a.go|// h helps.\nfunc h() {\n\tg()\n}", "13 alert |/b.go: Error - ENOENT", "23 passage /c.md, Use|See **it**.",
	}},
	{"head", "==> a.log <==\nup\nhead: cannot open 'b': No such file\n\n==> notes://c <==\n[{\"k\": 1}, {\"k\": 2}]\n", []string{
		"several files", "2 entry a.log|up", "3 alert |head: cannot open 'b': No such file", "6 heading |notes://c", "6 item notes://c| k=2",
	}},
	{"fates of files", "Only in a: x\ndiff --git a/o b/n m\nrename from o\nrename to n m\n" +
		"diff --git a/p.png b/p.png\nnew file mode 100644\nBinary files /dev/null and b/p.png differ\n" +
		"diff --git a/q.sql b/q.sql\n--- a/q.sql\n+++ /dev/null\n@@ -1,2 +0,0 @@\n--- note\n-x\n--- FAIL: TestQ\nexit 1\n", []string{
		"diff", "1 alert |Only in a: x", "2 heading |n m (rename from o)", "5 heading |p.png new binary",
		"8 alert |q.sql deleted +0 -2", "12 item q.sql|--- note\n-x", "14 entry |--- FAIL: TestQ",
	}},
	{"function that starts in a hunk", "--- a/m.go\n+++ b/m.go\n@@ -1,3 +1,3 @@ func f() {\n }\n func g() {\n-\ta()\n+\tb()\n", []string{
		"diff", "6 item m.go, func g|-\ta()\n+\tb()",
	}},
	{"examples", guide + "运行：\n\n<div>\n\n```sh\nrun\n```\n\nOr this.\n```\ngo\n```\n\nYou need:\n\n- a\n- b\n\nNo more.\n", []string{
		"Markdown", "5 heading |Use", "7 passage Use|运行：\n\n<div>\n\n```sh\nrun\n```", "15 passage Use|Or this.\n```\ngo\n```", "20 passage Use|You need:\n\n- a\n- b",
	}},
	{"a sibling is no parent", guide + "### A\n\n#### B\n\nb\n\n### C\n\nc\n", []string{"Markdown", "11 passage A > B|b", "15 passage Use > C|c"}},
	{"error below a page", guide + strings.Repeat(sentence+"\n", 9) + "cat: b.md: No such file\n", []string{"Markdown", "25 alert |cat: b.md: No such file"}},
	{"manual", "TOOL(1)\n\nOPTIONS\n  -a, --all\n      " + sentence + "\n      " + sentence + "\n  " + sentence, []string{
		"prose", "7 passage -a, --all|      " + strings.TrimSpace(sentence), "9 passage OPTIONS|  " + strings.TrimSpace(sentence),
	}},
	{"decorated method", "import os\n\nclass A:\n    def f(self):\n        pass\n    # Why.\n    @cached\n    def g(self):\n        pass\n", []string{
		"source code", "6 passage class A|    # Why.\n    @cached\n    def g(self):\n        pass",
	}},
}

func TestRecordsStandInTheirScopes(t *testing.T) {
	for _, tt := range scopedSamples {
		got := dumpRoles(tt.payload)
		for _, want := range tt.want {
			if !slices.Contains(got, want) {
				t.Errorf("%s: no %q in %q", tt.name, want, got)
			}
		}
	}
}

func TestOutputIsOutputHoweverItStarts(t *testing.T) {
	build := strings.Repeat("cc -c -o obj/a.o a.c\na.c:3:7: warning: unused variable\n  int x;\n", 900) + "make: *** [all] Error 1\n"
	starts := map[string]string{
		"nothing":  "",
		"Markdown": strings.Repeat(guide, 300),
		"prose":    strings.Repeat(sentence+"\n", 400),
		"a script": "#!/bin/sh\n" + strings.Repeat("if [ -f a ]; then\n  b=1\nfi\n", 30),
		"source":   strings.Repeat(goFile, 400),
		"grep":     strings.Repeat("a.go:1:x\n", 3000),
	}
	for name, start := range starts {
		payload := []byte(start + build)
		if format := Split(payload).Format; format != "text" {
			t.Errorf("output that starts with %s is taken for %s", name, format)
		}
		if IsCode(payload) {
			t.Errorf("output that starts with %s is taken for code", name)
		}
	}
}
