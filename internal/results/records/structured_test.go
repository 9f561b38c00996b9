package records

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
)

// numbered repeats a format for the numbers from 1 to n.
func numbered(n int, format string) string {
	var text strings.Builder
	for i := range n {
		fmt.Fprintf(&text, format, i+1)
	}
	return text.String()
}

// structuredSamples have a format, and a record as dump writes it.
func structuredSamples() []struct{ text, format, record string } {
	return []struct{ text, format, record string }{
		{`{"rows": [["a", 1], ["b", 2]], "columns": ["name", {"name": "n"}]}`, "JSON", "1 .rows[] | name=b n=2"},
		{`{"rows": [["a", 1]], "columns": ["name"]}`, "JSON", "1 .rows[] | [0]=a [1]=1"},
		{`{"h": {"t": [` + numbered(150, `"t%d",`) + `""], "v": [` + numbered(150, "%d.5,") + `0]}}`, "JSON", "1 h.t and the lists beside it | t=t70 v=70.5"},
		{`{"rows": [` + numbered(40, "\n"+`{"id": %d, "s": "],"},`) + `{"id": 41, "s": "cu`, "incomplete JSON", "41 rows[] | id=40 s=],"},
		{`[` + numbered(60, `{"id": %d},`) + `{"id": 6` + "\n[truncated]", "incomplete JSON", "2  |[truncated]"},
		{"pods:\n- name: a\n  spec:\n    cpu: 1\n- name: b\n  spec:\n    cpu: 2\n", "YAML", "5 .pods[] | name=b spec.cpu=2"},
		{"<r>\n<i id=\"1\"><n>a</n></i>\n<i id=\"2\"><n>b &amp; c</n></i>\n<i id=\"3", "XML", "3 r.i[] | id=2 n=b & c"},
		{"a.go:1:x := 1\na.go-2-y\n--\nb.go:7:x++\nb.go:9:x--\n", "grep output", "1  |a.go:1:x := 1\na.go-2-y"},
		{"a.go\n1:x := 1\n\nb.go\n7:x++\n9:x--\n", "grep output", "5  b.go|7:x++"},
		{".\n├── a\n│   └── b\n│       └── c.go\n└── d.go\n", "directory tree", "4  a/b|c.go"},
		{"a/b.go\na/c.go\nd/e.go\nd/f.go\nd/g.go\n", "list of paths", "3 the outline |d (3)"},
		{
			numbered(4, "-rw-r--r-- 1 ann dev %d Jan  2 15:04 a b.txt\n"), "directory listing",
			"3  | name=a b.txt size=3 modified=Jan  2 15:04 mode=-rw-r--r-- owner=ann group=dev",
		},
		{`[{"name":"a","type":"directory","children":[` + numbered(3, `{"name":"f%d","type":"file"},`) + `{"name":"g","type":"file"}]}]`, "JSON", "1 .[].children[] a| name=f2 type=file"},
		{`{"a": {"columns": ["x"], "rows": [[1]]}, "b": {"columns": ["y"], "rows": [[2]]}}`, "JSON", "1 .a.rows[] | x=1"},
		{`{"a": {"columns": ["x"], "rows": [[1]]}, "b": [[2]]}`, "JSON", "1 .b[] | [0]=2"},
		{`{"schema": {"fields": ["x"]}, "rows": [[1]]}`, "JSON", "1 .rows[] | x=1"},
		{`{"in": [` + numbered(99, `"a%d",`) + `""], "out": [` + numbered(99, `"b%d",`) + `""]}`, "JSON", "1 .out[] | value=b7"},
		{`{"paths": {"/pets": {"get": {}}}}`, "JSON", "1  |/pets"},
		{`{"f": "` + base64.StdEncoding.EncodeToString([]byte(numbered(30, "step %d\n"))) + `"}`, "JSON", "1 .f | @base64d |step 7"},
		{`{"f": "` + strings.Repeat("iVBO/w8A", 30) + `"}`, "JSON", "1  | f=(180 bytes in base64)"},
		{`{"cells": [{"cell_type": "markdown", "source": ["Hi\n", "## Use"]}]}`, "JSON", "1  |## Use"},
		{
			`{"cells": [{"cell_type": "code", "execution_count": 1, "outputs": [{"text": ["3"]}], "source": ["a = 3\n", "a"]}]}`, "JSON",
			"1 .cells[] | cell_type=code outputs[0].text=3 source=a = 3\na",
		},
		{`[` + numbered(40, `{"id": %d, "notes": [{"n": 1}]},`) + `{"id`, "incomplete JSON", "1 list[].notes[] 7| n=1"},
		{`[{"protocol": "tcp", "open": true, "from": 80, "to": 88, "n": 1, "ranges": [{"ip": "::"}]}]`, "JSON", "1 .[].ranges[] tcp 80 88| ip=::"},
		{
			numbered(12, `[{"name": "the-directory-%d", "in": `) + `[{"name": "f"}]` + strings.Repeat("}]", 12), "JSON",
			"1 .[]" + strings.Repeat(".in[]", 12) + " " + numbered(11, "the-directory-%d > ") + "the-directory-12| name=f",
		},
		{"id,name\r1,a\r2,b\r3,c\r", "CSV", "1 .[] | id=2 name=b"},
		{"city, people\nRome, 3\nOslo, 1\nBern, 2\n", "CSV", "3 .[] | city=Oslo people=1"},
		{"{\"tags\": [\n  \"a\",\n  \"b\"\n]}", "JSON", `1  | tags=["a","b"]`},
		{`{"logo": "data:image/png;base64,` + strings.Repeat("AAAA", 50) + `"}`, "JSON", "1  | logo=(150 bytes in base64)"},
		{`{"image/svg+xml": ["<svg>\n", "</svg>"]}`, "JSON", "1  | image/svg+xml=(an image)"},
		{`{"log": [` + numbered(300, `"step %d\n",`) + `""]}`, "JSON", "1 .log | add |step 7"},
		{"a:\n  # Why it is low.\n  b: 1\nc: 2\n", "YAML", "2  |  # Why it is low.\n  b: 1"},
		{"<r>\n<!-- 3 failed --><d>See <em>this</em> too</d></r>", "XML", "1  | r.#comment=3 failed r.d.em=this r.d.#text=See this too"},
		{"[(1, 'a'),\n (2, None)]", "Python data", "2 .[] | [0]=2 [1]=null"},
		{
			"- table [ref=e1]:\n  - row:\n    - columnheader \"Id\"\n    - columnheader \"Do\"\n  - row [ref=e2]:\n    - cell \"7\"\n    - cell:\n      - button \"Pay\" [ref=e3]\n",
			"accessibility snapshot", "5 table 1 | Id=7 Do#1=button \"Pay\" [ref=e3]",
		},
	}
}

func TestStructuredRecords(t *testing.T) {
	for _, tt := range structuredSamples() {
		if got := dump(tt.text); got[0] != tt.format || !slices.Contains(got, tt.record) {
			t.Errorf("got %.60q, want %s with %q", got, tt.format, tt.record)
		}
	}
}

func TestTranslationsAsJSON(t *testing.T) {
	wantJSON(t, `[{'a': Decimal('1.50'), 2: (True,), 'b': "it's\xa0\n", 'c': datetime.datetime(2024, 1, 2, 3, 4), 'd': Point(x=1, y=')')}]`,
		"Python data", `[{"a":1.50,"2":[true],"b":"it's`+"\u00a0"+`\n","c":"2024-01-02T03:04:00","d":"Point(x=1, y=')')"}]`)
	wantJSON(t, "base: &b\n  id: 9007199254740993\n  code: 007\nmine:\n  <<: *b\n  code: '12'\n  none:\n  ok: True\n", "YAML",
		`{"base":{"id":9007199254740993,"code":"007"},"mine":{"code":"12","none":null,"ok":true,"id":9007199254740993}}`)
	wantJSON(t, `[UUID('12-ab'), datetime.datetime(2024, 1, 2, 3, 4, 5, 60, tzinfo=datetime.timezone.utc)]`,
		"Python data", `["12-ab","2024-01-02T03:04:05.000060Z"]`)
	wantJSON(t, "a: &a\n  x: 1\nb: &b\n  x: 2\n  y: 2\nc:\n  <<: [*a, *b]\nd: *a\n", "YAML",
		`{"a":{"x":1},"b":{"x":2,"y":2},"c":{"x":1,"y":2},"d":{"x":1}}`)
	wantJSON(t, "a:\n  b: 1.50\n---\na:\n  b: 2\n", "YAML", `[{"a":{"b":1.50}},{"a":{"b":2}}]`)
	wantJSON(t, `<r n="007"><i><t>1</t><t>2</t></i><i><t>12e3</t></i></r>`, "XML", `{"r":{"n":"007","i":[{"t":[1,2]},{"t":["12e3"]}]}}`)
}

func TestWhatIsPartlyParsedKeepsItsEndButHasNoJSON(t *testing.T) {
	for format, text := range map[string]string{
		"incomplete JSON": "[" + numbered(60, `{"id": %d},`) + `{"last`,
		"YAML":            "rows:\n" + numbered(9, "- id: %d\n") + `- id: "last`,
		"XML":             "<r>" + strings.Repeat(`<i a="" b="" c=""/>`, maxXMLNodes/4) + "\n<last/></r>",
	} {
		doc, hasEnd := Split([]byte(text)), false
		for r := range doc.Records {
			hasEnd = strings.Contains(string(r.Text), "last")
		}
		if doc.Format != format || doc.JSON != nil || !hasEnd {
			t.Errorf("%s: got %s, JSON form %v, end kept %v", format, doc.Format, doc.JSON != nil, hasEnd)
		}
	}
}

func TestAFailedCaseOfAReportIsAnAlert(t *testing.T) {
	const report = `<suite>
<testcase name="a" error="false"/>
<testcase name="b"><failure message="no"/></testcase>
<testcase name="c" result="Failed"/>
<testcase name="d" result="Passed"/>
</suite>`
	var lines []int
	for r := range Split([]byte(report)).Records {
		if r.Role == Alert {
			lines = append(lines, r.Line)
		}
	}
	if want := []int{3, 4}; !slices.Equal(lines, want) {
		t.Errorf("got alerts at lines %v, want %v", lines, want)
	}
}

func TestYAMLAliasesAreBounded(t *testing.T) {
	text := []byte("a0: &a0\n  x: 1\n")
	for i := range 30 {
		text = fmt.Appendf(text, "a%d: &a%[1]d [*a%d, *a%[2]d, *a%[2]d]\n", i+1, i)
	}
	doc := Split(text)
	if got := doc.JSON(); doc.Format != "YAML" || len(got) > 1<<20 || !json.Valid(got) {
		t.Errorf("got %d bytes from %s, want valid JSON under 1 MiB from YAML", len(got), doc.Format)
	}
}

func TestLookalikesAreNotClaimed(t *testing.T) {
	table := "| a | b |\n|---|---|\n" + numbered(30, "| %d | some text |\n")
	for _, tt := range []struct{ not, text string }{
		{"CSV", numbered(9, "2024-01-02 10:00:0%d,123 INFO saved a, b\n")},
		{"CSV", "It rained, we stayed in, we read, it was late.\n" + numbered(5, "Day %d came, the sun rose, birds sang, we left.\n")},
		{"YAML", "Note: this is prose.\nIt goes on: for a while.\nWarning: it ends.\n"},
		{"CSV", numbered(9, "DATA table<>+%d(SB)/8, $0.5\n")},
		{"CSV", "Options, in short\n" + numbered(9, "-a, --all-%d  shows all\n")},
		{"table", "| Groups |\n+---+----+\n| a | b  |\n+---+----+\n" + numbered(9, "|| Rule ||\n|+---+--+|\n|| n | %d||\n|| m | 2||\n|+---+--+|\n")},
		{"table", "| Caller |\n+---+----+\n" + numbered(9, "| a%d | b |\n") + "+---+----+\n"},
		{"YAML", numbered(9, "app/a.py:%d:1: E302 expected 2 blank lines\n")},
		{"CSV (pipes)", numbered(9, "17000%d|INFO|saved\n")},
		{"YAML", numbered(9, "info: step %d\n")},
		{"Markdown table", "# Tool\n\nIt works.\n\n## Flags\n\n" + table},
		{"Markdown table", "# Tool\n\n" + table + "\n## Licence\n\nMIT\n"},
		{"CSV (pipes)", "# Tool\n\n## Flags\n\n" + table},
		{"list of paths", numbered(9, strings.Repeat("Ab/9", 15)+"xyz%d\n")},
		{"grep output", numbered(9, "a.go:%d:7: undefined: x\n")},
		{"table", numbered(9, "     %d\tSee the file a.go\n")},
		{"JSON", "# API\n\n" + numbered(99, "Call number %d returns rows.\n") + "```json\n[" + numbered(999, "%d,") + "0]\n```\n"},
	} {
		if got := Split([]byte(tt.text)).Format; got == tt.not {
			t.Errorf("%.60q was taken for %s", tt.text, got)
		}
	}
}

// checkStructure wants records inside the payload, and a JSON form that is valid.
func checkStructure(t *testing.T, text string) {
	doc := Split([]byte(text))
	for r := range doc.Records {
		if r.Start >= r.End || r.End > len(text) || r.Line != 1+strings.Count(text[:r.Start], "\n") {
			t.Fatalf("%s %q: misplaced record %+v", doc.Format, text, r)
		}
	}
	if doc.JSON != nil && !json.Valid(doc.JSON()) {
		t.Fatalf("%s %q: invalid JSON %s", doc.Format, text, doc.JSON())
	}
}

func TestStructuredTextCutAnywhere(t *testing.T) {
	for _, tt := range structuredSamples() {
		for end := range len(tt.text) {
			checkStructure(t, tt.text[:end])
		}
	}
}

func FuzzStructured(f *testing.F) {
	for _, tt := range structuredSamples() {
		f.Add(tt.text)
	}
	f.Add("id;n\n1;\"a\nb\"\n2;1,5\n3;\n")
	f.Add(" a | b\n---+---\n 1+| |\n 2 | \n")
	f.Add("NAME  UP  AGE\na     1   2d\nb     2   3d\nc     3   4d\n")
	f.Add("1 a.go\n2 b.go\n3 c.go\n6 total\n")
	f.Fuzz(checkStructure)
}
