package records

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestTablesAsJSON(t *testing.T) {
	const abc = `[{"id":1,"name":"a","n":1.5},{"id":2,"name":"b","n":20},{"id":3,"name":"c","n":3}]`
	tests := []struct{ name, text, format, json string }{
		{"BOM and CRLF", "\ufeffid,name,n\r\n1,a,1.5\r\n2,b,20\r\n3,c,3\r\n", "CSV", abc},
		{"tabs", "id\tname\tn\n1\ta\t1.5\n2\tb\t20\n3\tc\t3", "TSV", abc},
		{"decimal commas", "id;name;n\n1;a;1,5\n2;b;20\n3;c;3\n", "CSV (semicolons)", abc},
		{"title and total", "Sales,,\n\nid,name,n\n1,a,1.5\n2,b,20\n3,c,3\nTotal,,24.5\n", "CSV", abc},
		{"last delimiter", "id,name,n,\n1,a,1.5,\n2,b,20,\n3,c,3,\n", "CSV", abc},
		{"Markdown", "# Sales\n\n| id | name | n |\n|--|:-:|--|\n| 1 | a | 1.5 |\n| 2 | b | 20 |\n| 3 | c | 3 |\n", "Markdown table", abc},
		{
			"MySQL", "+----+------+-----+\n| id | name | n   |\n+----+------+-----+\n|  1 | a    | 1.5 |\n|  2 | b    |  20 |\n|  3 | c    |   3 |\n" +
				"+----+------+-----+\n3 rows in set (0.00 sec)\n", "table", abc,
		},
		{
			"exact values", "id,code,n,note\n9007199254740993,007,1.50,\"a \"\"b\"\",\nc\"\n2,12,,\n3,13,4,5\" disk\n", "CSV",
			`[{"id":9007199254740993,"code":"007","n":1.50,"note":"a \"b\",\nc"},{"id":2,"code":"12","n":null,"note":""},{"id":3,"code":"13","n":4,"note":"5\" disk"}]`,
		},
		{"grouped digits", "a;b;c\n1,234.5;1.234.567;1,234\n2;3;4\n", "CSV (semicolons)", `[{"a":1234.5,"b":1234567,"c":"1,234"},{"a":2,"b":3,"c":"4"}]`},
		{"escaped bar", "| id | cmd |\n|--|--|\n| 1 | a \\| b |\n", "Markdown table", `[{"id":1,"cmd":"a | b"}]`},
		{
			"ragged", "a,b,c\n1,2,3\n4,5\n6,7,8,9\n1,2,3\n1,2,3\n", "CSV",
			`[{"a":1,"b":2,"c":3},{"a":4,"b":5},{"column1":"6","column2":"7","column3":"8","column4":"9"},{"a":1,"b":2,"c":3},{"a":1,"b":2,"c":3}]`,
		},
		{
			"psql", " id | cmd   | lang\n----+-------+------\n  1 | a | b | C++\n  2 | x    +| Go\n    | y     | \n(2 rows)\n", "table",
			`[{"id":1,"cmd":"a | b","lang":"C++"},{"id":2,"cmd":"x\ny","lang":"Go"}]`,
		},
		{
			"kubectl", "NAME   RESTARTS     LAST SEEN\napi    0            3d\nweb    2 (1m ago)   4d\ndb     0            5d\n", "table",
			`[{"NAME":"api","RESTARTS":"0","LAST SEEN":"3d"},{"NAME":"web","RESTARTS":"2 (1m ago)","LAST SEEN":"4d"},{"NAME":"db","RESTARTS":"0","LAST SEEN":"5d"}]`,
		},
		{
			"df", "Filesystem  Used Use% Mounted on\ntmpfs          0   0% /dev\nvda          15G  16% /\nvdb           1G   2% /a\n", "table",
			`[{"Filesystem":"tmpfs","Used":"0","Use%":"0%","Mounted on":"/dev"},{"Filesystem":"vda","Used":"15G","Use%":"16%","Mounted on":"/"},` +
				`{"Filesystem":"vdb","Used":"1G","Use%":"2%","Mounted on":"/a"}]`,
		},
		{
			"wc", "  12 a.go\n   7 b.go\n 100 c/d.go\n 119 total\n", "table",
			`[{"size":12,"path":"a.go"},{"size":7,"path":"b.go"},{"size":100,"path":"c/d.go"}]`,
		},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) { wantJSON(t, tt.text, tt.format, tt.json) })
	}
}

func TestSeveralTablesKeepTheirOwnHeaders(t *testing.T) {
	const rule = "+----+----+\n"
	layouts := map[string]struct{ header, row, footer string }{
		"CSV":          {"%s,%s\n", "%s,%s\n", ""},
		"psql":         {" %s | %s\n----+----\n", " %s | %s\n", "(6 rows)\n"},
		"psql, terse":  {" %s | %s\n----+----\n", " %s | %s\n", ""},
		"MySQL":        {rule + "| %s | %s |\n" + rule, "| %s | %s |\n", rule + "6 rows in set\n"},
		"MySQL, terse": {rule + "| %s | %s |\n" + rule, "| %s | %s |\n", rule},
		"Markdown":     {"| %s | %s |\n|--|--|\n", "| %s | %s |\n", ""},
		"aligned":      {"%-9s %-9s AGE\n", "%-9s %-9s 3d\n", ""},
	}
	for name, layout := range layouts {
		write := func(first, second string) string {
			text := fmt.Appendf(nil, layout.header, first, second)
			for n := range 6 {
				text = fmt.Appendf(text, layout.row, fmt.Sprint(strings.ToLower(first), n), fmt.Sprint(n+10))
			}
			return string(text) + layout.footer
		}
		for _, gap := range []string{"", "\n"} {
			text := write("DEPOT", "STAFF") + gap + write("VAN", "MILES")
			got := strings.Join(dump(text), "\n")
			if !strings.Contains(got, "table 1 | DEPOT=depot5 STAFF=15") || !strings.Contains(got, "table 2 | VAN=van0 MILES=10") {
				t.Errorf("%s with gap %q:\n%s", name, gap, got)
			}
		}
	}
}

func TestWhatIsNoRowGetsNoNames(t *testing.T) {
	people := "name,age\n" + numbered(30, "Person,%d\n")
	processes := "  PID TTY      TIME CMD\n" + numbered(30, "%5d pts/0    0:01 sh -c x\n")
	for text, want := range map[string]string{
		people + "Bob,unknown\nAl,3\n":                                               "32 .[] | name=Bob age=unknown",
		people + "Smith, Bob,7\nAl,3\n":                                              "32 .[] | column1=Smith column2=Bob column3=7",
		"name,age,size\n" + numbered(30, "Al,%d,2\n") + "Bob,unknown,none\nAl,3,2\n": "33 .[] | name=Al age=3 size=2",
		"a,b\n1,2\n\n" + numbered(5, "%d,7\n"):                                       "4 .[] | a=1 b=7",
		processes + "\nOthers:\n  7 users 0:02 idle":                                 "33  |Others:\n  7 users 0:02 idle",
		people + "\nAl,3\n":                                                          "33 .[] | name=Al age=3",
		people + "Error: lost the link, trying again\n":                              "32  |Error: lost the link, trying again",
		people + "city,country,size\nRome,Italy,3\n":                                 "33 table 2 | city=Rome country=Italy size=3",
		processes + "make gave up on the job\n  in step 2":                           "32  |make gave up on the job\n  in step 2",
	} {
		if got := dump(text); !slices.Contains(got, want) {
			t.Errorf("got %q, want %q", got[len(got)-3:], want)
		}
	}
}

func TestALongTableIsJudgedToItsEnd(t *testing.T) {
	rows := "name,code,n\n" + numbered(3*sampledRows, "a,%d,7\n")
	for tail, want := range map[string]string{
		"b,007,1\nc,1,1\nd,1,1\n":           `[{"name":"a","code":"1","n":7},`,
		"b,1,1\nTotal,9,9\n":                `{"name":"b","code":1,"n":1}]`,
		"b,1,1\nname,city,size\nc,Rome,3\n": `"n":1}],[{"name":"c","city":"Rome","size":3}]]`,
	} {
		if got := string(Split([]byte(rows + tail)).JSON()); !strings.Contains(got, want) {
			t.Errorf("after %q: no %s in %.60s … %s", tail, want, got, got[len(got)-90:])
		}
	}
}

func TestAFieldToALine(t *testing.T) {
	const want = `[{"id":1,"note":"a\nb: c"},{"id":2,"note":"d"}]`
	wantJSON(t, "-[ RECORD 1 ]\nid   | 1\nnote | a   +\n     | b: c\n-[ RECORD 2 ]\nid   | 2\nnote | d\n\nTime: 1 ms\n", "table", want)
	wantJSON(t, "*** 1. row ***\n  id: 1\nnote: a\nb: c\n*** 2. row ***\n  id: 2\nnote: d\n2 rows in set\n", "table", want)
}

func wantJSON(t *testing.T, text, format, want string) {
	t.Helper()
	doc := Split([]byte(text))
	if doc.Format != format || doc.JSON == nil {
		t.Fatalf("got %q, want %s with a JSON form", dump(text), format)
	}
	if got := doc.JSON(); string(got) != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}
