package sql

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const shop = `{"next":null,"orders":[
{"id":9007199254740993,"paid":true,"user":{"login":"ann","geo":{"zip":"01067"}},"tags":["a","b"],"items":[{"sku":"x","n":2},{"sku":"y","n":1}]},
{"id":2,"paid":false,"user":{"login":"bob"},"tags":[],"items":[],"note":"one\ntwo, \"three\""},
{"id":3,"paid":true,"user":null,"tags":["a"],"items":[{"sku":"x","n":5}]}]}`

// ask runs a query in this process.
func ask(data, query string) (reply, string) {
	r := request{Query{Text: query, MaxBytes: 1 << 20}, []Source{{Size: int64(len(data))}}}
	answer, csv := evaluate(r, []byte(data))
	return answer, string(csv)
}

// columnOf returns cells as a CSV file with the columns id and v.
func columnOf(cells ...string) string {
	csv := []byte("id,v\n")
	for i, cell := range cells {
		csv = fmt.Appendf(csv, "%d,\"%s\"\n", i+1, cell)
	}
	return string(csv)
}

func wantAnswer(t *testing.T, data, query, want, remark string) {
	t.Helper()
	answer, csv := ask(data, query)
	if answer.Failure != nil {
		t.Fatalf("%s: %v", query, answer.Failure)
	}
	_, rows, _ := strings.Cut(csv, "\n")
	if rows != want {
		t.Errorf("%s: got %q, want %q", query, rows, want)
	}
	remarks := strings.Join(answer.Remarks, " ")
	isUnwanted := remark == "" && remarks != ""
	if isUnwanted || !strings.Contains(remarks, remark) {
		t.Errorf("%s: got the remarks %q, want %q", query, remarks, remark)
	}
}

func TestNestedJSON(t *testing.T) {
	for _, test := range []struct{ query, want, remark string }{
		{"select max(ID) from T", "9007199254740993\n", ""},
		{"select count(*) from t", "3\n", ""},
		{"select count(*) from t where paid = true", "2\n", "True is 1"},
		{`select "user.login", "user.geo.zip" from t`, "ann,01067\nbob,\n,\n", ""},
		{`select user ->> 'login' from t where id = 2`, "bob\n", ""},
		{"select value, count(*) from t, json_each(tags) group by 1", "a,2\nb,1\n", ""},
		{"select t.id, sum(n) from t join t2 on _parent = t.rowid group by 1", "3,5\n9007199254740993,3\n", ""},
		{"select note from t where id < 4", "\"one\ntwo, \"\"three\"\"\"\n\"\"\n", ""},
		{"select id from t where id = 4; -- none", "", "No rows."},
	} {
		wantAnswer(t, shop, test.query, test.want, test.remark)
	}
}

func TestFormats(t *testing.T) {
	commit := "commit %s\nAuthor: %s <a@example.com>\nDate:   Mon Jan 5 10:00:00 2026 +0000\n\n    Fix it\n\n"
	gitLog := fmt.Sprintf(commit+commit, strings.Repeat("a1", 20), "Ann", strings.Repeat("b2", 20), "Bob")
	const sum = "select sum(n) from t"
	for name, test := range map[string]struct{ data, query, want, remark string }{
		"JSON Lines":  {strings.Repeat(`{"n":2}`+"\n", 5), sum, "10\n", ""},
		"a bad line":  {strings.Repeat(`{"n":2}`+"\n", 5) + "{\"n\": oops\n" + `{"n":2}`, sum, "12\n", "in no row"},
		"cut JSON":    {"[" + strings.Repeat(`{"n":1},`, 70) + `{"m":"abc`, sum, "70\n", "cut short"},
		"in a string": {`{"body":"[{\"n\":1,\"a\":[{}]},{\"n\":2,\"a\":[]}]"}`, sum, "3\n", ""},
		"arrays":      {`{"columns":["k","n"],"rows":[["a",1],["b",null],["c",4]]}`, sum, "5\n", ""},
		"YAML":        {"items:\n  - k: a\n    n: 1\n  - k: b\n    n: 2\n", sum, "3\n", ""},
		"Markdown":    {"| k | n |\n|---|---|\n| a | 1 |\n| b | 2 |\n", sum, "3\n", ""},
		"HTML": {
			"<html><body><table><tr><th>k</th><th>n</th></tr><tr><td>a</td><td>1</td></tr>" +
				"<tr><td>b</td><td>2</td></tr></table></body></html>", sum, "3\n", "",
		},
		"git log":     {gitLog, "select count(*) from t where author like 'Bob%'", "1\n", ""},
		"like names":  {`[{"id":1,"ID":2,"id":3}]`, "select id, id_2, id_3 from t", "1,2,3\n", ""},
		"a long row":  {columnOf(slices.Repeat([]string{"1"}, 30)...) + "31,1,5\n", "select sum(v) from t", "30\n", "1 row with more cells"},
		"text":        {"one\r\n\r\n\x1b[31mred\x1b[0m\r\n", "select * from t where text != 'one'", "2,\n3,red\n", ""},
		"empty":       {"", "select count(text) from t", "0\n", ""},
		"table lines": {columnOf("a", "b", "c"), "select text from lines limit 1", "\"id,v\"\n", ""},
	} {
		t.Run(name, func(t *testing.T) { wantAnswer(t, test.data, test.query, test.want, test.remark) })
	}
}

func TestColumnTypes(t *testing.T) {
	many := slices.Repeat([]string{"10"}, 19)
	for _, test := range []struct {
		cells       []string
		sum, remark string
	}{
		{[]string{"0.1", "0.2", "-0.3"}, "0", ""},
		{[]string{"1000000.10", "-1000000", ""}, "0.1", ""},
		{[]string{"$1,234.50", "(12.00)", " -$2 "}, "1220.5", ""},
		{[]string{"1.234,5 €", "2,25 €", "1.000"}, "2236.75", ""},
		{[]string{"1 234,5", "−4", "1,5-"}, "1229", ""},
		{[]string{"1'000", "1,23,456.5", "1e2"}, "124556.5", ""},
		{[]string{"16%", "4 %", "0.5%"}, "20.5", "in percent"},
		{[]string{"$1", "€2", "3"}, "6", "mixes the units"},
		{[]string{"1,234", "5", "6"}, "1245", `"1,234" is read as 1234`},
		{[]string{"1.234", "5", "6"}, "12.234", `"1.234" is read as 1.234`},
		{[]string{"9007199254740993", "1", "1"}, "9007199254740995", ""},
		{[]string{"1", "NA", "#DIV/0!"}, "1", `2 cells with no number, such as "NA"`},
		{append(many, "12 approx"), "190", `1 cell with no number, such as "12 approx"`},
	} {
		wantAnswer(t, columnOf(test.cells...), "select sum(v) from t", test.sum+"\n", test.remark)
	}
	for _, code := range []string{"007", "18446744073709551615", "+4930123456", "A12", "192.168.100.200", "65+"} {
		wantAnswer(t, columnOf(code, "1", "2"), "select v from t limit 1", code+"\n", "v is text")
	}
	wantAnswer(t, columnOf("1", "NA", "2"), "select max(id) from t", "3\n", "")
	wantAnswer(t, columnOf("1.00", "2.00", "4.00"), "select v / 2, v * 1.1 + 0.1 from t limit 1", "0.5,1.2\n", "")
	wantAnswer(t, `[{"v":0.30000000000000004},{"v":9007199254740993}]`, "select v from t",
		"0.30000000000000004\n9007199254740993\n", "")
	wantAnswer(t, columnOf("0.1", "0.2", "0.4"), "select sum(v) over (rows 1 preceding) from t", "0.1\n0.3\n0.6\n", "")
}

func TestAnswersThatWouldMislead(t *testing.T) {
	versions := columnOf("3.1", "3.9", "3.10")
	states := columnOf("open", "", "done")
	const twoLists = `{"open":[{"id":1,"n":1},{"id":2,"n":1}],"closed":[{"id":3,"n":1},{"id":4,"n":1},{"id":5,"n":1}]}`
	for _, test := range []struct{ data, query, want, remark string }{
		{strings.Replace(versions, ",v", ",Version", 1), "select id from t where version = '3.10'", "3\n", `such as "3.10"`},
		{versions, "select count(distinct v) from t", "2\n", `"3.10" is read as a decimal`},
		{columnOf("3.10", "3.90", "4.25"), "select sum(v) from t", "11.25\n", ""},
		{columnOf("True", "False", "True"), "select count(*) from t where v = true", "0\n", "such as 'True'"},
		{states, "select count(*) from t where v != 'done'", "1\n", "empty in 1 row"},
		{states, `select count(*) from t where "v" not in ('done')`, "1\n", "empty in 1 row"},
		{states, "select count(*) from t where v = ''", "0\n", "empty in 1 row"},
		{states, "select count(*) from t where v != ''", "2\n", ""},
		{states, "select count(*) from t where v is not 'done'", "2\n", ""},
		{twoLists, "select count(*) from t", "3\n", "largest of 2 tables with these columns; the next is t2"},
	} {
		wantAnswer(t, test.data, test.query, test.want, test.remark)
	}
}

// Each of these outgrows SQLite's cache, and so goes through a temporary file.
func TestLargeSorts(t *testing.T) {
	const numbers = "with recursive n(i) as (select 1 union all select i + 1 from n limit 20000), " +
		"wide(i, s) as materialized (select i, printf('%0300d', i * 7919 % 20000) from n) "
	wantAnswer(t, "", numbers+"select count(distinct s) from wide", "20000\n", "")
	wantAnswer(t, "", numbers+"select sum(s + 1 = place) from (select s, row_number() over (order by s) place from wide)", "20000\n", "")
}

func TestFailures(t *testing.T) {
	outside := filepath.Join(t.TempDir(), "outside.db")
	for query, want := range map[string]string{
		`select "price" from t`:                   `t(id integer, paid boolean, user json with members such as "user.login"`,
		"select * from orders":                    "3 rows of .orders[].items[], whose _parent is t.rowid",
		"select sum(note) from t":                 "which is no number",
		"delete from t":                           "can only read",
		"pragma temp_store = file":                "can only read",
		"attach '" + outside + "' as o":           "can only read",
		"vacuum into '" + outside + "'":           "can only read",
		"select 1; select 2":                      "one select",
		"select 1; delete from t":                 "one select",
		"-- nothing":                              "one select",
		"select 1\x00 where 0":                    "NUL",
		"select writefile('" + outside + "', '')": "no such function",
		"select * from pragma_database_list":      "not authorized",
		"select sum(9223372036854775807) from t":  "overflow",
	} {
		answer, _ := ask(shop, query)
		if answer.Failure == nil || !strings.Contains(answer.Failure.Error(), want) {
			t.Errorf("%s: got %v, want %q", query, answer.Failure, want)
		}
	}
	if _, err := os.Stat(outside); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("a query made a file: %v", err)
	}
}

func TestDescribedNamesCanBeQueried(t *testing.T) {
	for _, name := range append(strings.Fields(reservedWords), "key", "Unit Price", `a"b`) {
		data := fmt.Sprintf(`[{%q:7},{%[1]q:8}]`, name)
		wantAnswer(t, data, "select "+quoted(name)+" from t", "7\n8\n", "")
	}
}

func sourceOf(data string) Source {
	return Source{Size: int64(len(data)), Read: func(context.Context) ([]byte, error) { return []byte(data), nil }}
}

func TestRun(t *testing.T) {
	errMissing := errors.New("no such result")
	open := func(handle string) (Source, error) {
		switch handle {
		case "artifact:shop":
			return sourceOf(shop), nil
		case "artifact:huge":
			return Source{Size: maxInputBytes}, nil
		}
		return Source{}, errMissing
	}
	for query, want := range map[string]string{
		`select v from t join "artifact:shop" using (id)`:          "v\nb\nc\n",
		`select count(*) n from t natural join [artifact:shop]`:    "n\n2\n",
		`select sum(n) n from "artifact:shop.t2"`:                  "n\n8\n",
		`select '"artifact:gone"' = v n from t -- "artifact:gone"`: "n\n0\n0\n0\n",
		`select * from "artifact:gone"`:                            errMissing.Error(),
		`select * from "artifact:huge"`:                            "the limit is",
		`select nothing_here from "artifact:shop"`:                 `"artifact:shop"(id integer`,
		"select length(randomblob(4e8))":                           "memory limit",
		"select " + strings.Repeat("1", maxQueryBytes):             "shorten it",

		`select [artifact:a], [artifact:b], [artifact:c], [artifact:d], [artifact:e]`: "join at most 4",
	} {
		out, err := Run(t.Context(), Query{Text: query, MaxBytes: 100}, sourceOf(columnOf("a", "b", "c")), open)
		isRight := string(out.CSV) == want
		if err != nil {
			isRight = strings.Contains(err.Error(), want)
		}
		if !isRight {
			t.Errorf("%.80s: got %q, %v; want %q", query, out.CSV, err, want)
		}
	}
}

func FuzzEveryTableLoads(f *testing.F) {
	for _, seed := range []string{shop, columnOf("(1,5)", "NA", " "), `[[1],[{"":2}],3]`, "a: [1, {b: 2}]\n", "<a><b c='1'/><b/></a>"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, data string) {
		for _, table := range tablesOf([]byte(data), "") {
			if answer, _ := ask(data, "select * from "+table.name); answer.Failure != nil {
				t.Error(answer.Failure)
			}
		}
	})
}

func TestAFigureWithANote(t *testing.T) {
	wantAnswer(t, columnOf("0", "57 (3m ago)", "9"), "select id from t order by v desc limit 1", "2\n", "only the figure")
}

func TestALosslessQuery(t *testing.T) {
	figures := slices.Repeat([]string{"5"}, 30)
	for _, test := range []struct {
		stray, query string
		isRefused    bool
	}{
		{"ask Ann", "select * from t", true},
		{"ask Ann", "select id, v + 0 from t where v > 1", false},
		{"NA", "select * from t", false},
	} {
		data := columnOf(append(figures, test.stray)...)
		r := request{Query{Text: test.query, MaxBytes: 1000, Lossless: true}, []Source{{Size: int64(len(data))}}}
		if answer, _ := evaluate(r, []byte(data)); (answer.Failure != nil) != test.isRefused {
			t.Errorf("%s with %q: %v", test.query, test.stray, answer.Failure)
		}
	}
}
