package view

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"contextweaver/internal/base/rawjson"
	"contextweaver/internal/store/storetest"
)

// salesOf returns rows of six columns, as JSON or CSV of about this size.
func salesOf(format string, size int) string {
	start, row, end := "id,ref,region,amount,day,note\n", "%d,ord-%[1]d,r%d,%d.%02d,2026-01-%02d,left at the front desk\n", ""
	if format == "JSON" {
		start, end = "[", "]"
		row = `{"id":%d,"ref":"ord-%[1]d","region":"r%d","amount":%d.%02d,"day":"2026-01-%02d","note":"left at the front desk"},`
	}
	text := []byte(start)
	for i := 0; len(text) < size; i++ {
		text = fmt.Appendf(text, row, i, i%7, i%500, i%100, 1+i%28)
	}
	return string(text[:len(text)-1]) + end
}

func TestSQLContinuesAtRowEnds(t *testing.T) {
	text := salesOf("CSV", 5000)
	a := newStore(t)(t, text)
	sel := Selector{SQL: "select id, ref from t", MaxTokens: 130}
	want := regexp.MustCompile(`(?m)^(\w+,[\w-]+),.*\n?`).ReplaceAllString(text, "$1\n")
	page, next := render(t, a, sel)
	if next == nil || !strings.HasSuffix(page.Data, "\n") {
		t.Errorf("the first page is not cut after a row: %+v", page)
	}
	if got := follow(t, a, sel); got != want {
		t.Errorf("got %q, want %q", got, want)
	}

	value, err := Extract(t.Context(), a, Selector{SQL: sel.SQL}, nil, 5000)
	if err != nil || string(rawjson.Unquote(value)) != want {
		t.Errorf("got %s, %v; want %q", value, err, want)
	}
	_, err = Extract(t.Context(), a, Selector{SQL: sel.SQL}, nil, len(want))
	storetest.WantError(t, err, ErrBadSelector)
}

func TestSQLKeepsCellsOfManyLinesWhole(t *testing.T) {
	a := newStore(t)(t, "["+strings.Repeat(`{"body":"a\nb\nc\nd\ne\nf\ng"},`, 40)+`{"body":"h\ni"}]`)
	for next := (&Selector{SQL: "select body from t", MaxTokens: 130}); next != nil; {
		var page Page
		page, next = render(t, a, *next)
		if !strings.HasSuffix(page.Data, "\"\n") {
			t.Fatalf("cut within a cell: %q", page.Data)
		}
	}
}

func TestSQLFaults(t *testing.T) {
	a := newStore(t)(t, salesOf("JSON", 500))
	for sel, want := range map[Selector]string{
		{SQL: "select price from t"}:             "amount real",
		{SQL: "select id from t", Offset: 999}:   "past the output",
		{SQL: `select * from "artifact:absent"`}: "no other result can be joined",
	} {
		_, err := Render(t.Context(), a, sel, nil, nil)
		storetest.WantError(t, err, ErrBadSelector)
		if !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

// BenchmarkGroupBy compares the two selectors that can compute, child process included.
func BenchmarkGroupBy(b *testing.B) {
	bySQL := Selector{SQL: "select region, sum(amount) from t group by region"}
	byJQ := Selector{JQ: "group_by(.region)[] | [.[0].region, (map(.amount) | add)]"}
	for _, format := range []string{"JSON", "CSV"} {
		for _, run := range []struct {
			name string
			size int
			sel  Selector
		}{{"10MB/jq", 10e6, byJQ}, {"10MB/sql", 10e6, bySQL}, {"100MB/sql", 100e6, bySQL}} {
			b.Run(format+"/"+run.name, func(b *testing.B) {
				a := newStore(b)(b, salesOf(format, run.size))
				for b.Loop() {
					if _, err := Render(b.Context(), a, run.sel, nil, nil); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}
