package records

import (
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
		{
			"ragged", "a,b,c\n1,2,3\n4,5\n6,7,8,9\n1,2,3\n1,2,3\n", "CSV",
			`[{"a":1,"b":2,"c":3},{"a":4,"b":5},{"a":6,"b":7,"c":8,"column4":9},{"a":1,"b":2,"c":3},{"a":1,"b":2,"c":3}]`,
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
