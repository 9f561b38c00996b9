package view

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"contextweaver/internal/store/storetest"
)

func TestJQPages(t *testing.T) {
	store := newStore(t)
	for _, test := range []struct{ text, filter, data, note string }{
		{`[{"id":9007199254740993,"p":1.10}]`, ".[] | .id, .p", "9007199254740993\n1.10\n", ""},
		{"orders\n{\"n\":1}\n{\"n\":2}\n", "map(.n) | add", "3\n", ""},
		{`{"rows":[{"id":1}]}`, ".items", "null\n", `an object {"rows": array of 1, the first {"id"}}`},
		{`[{"id":1}]`, ".[] | select(.ID)", "", `No results. The top level is an array of 1, the first {"id"}.`},
		{"one\r\ntwo\r\n", ".[1]", "two\n", "array of its lines"},
		{"", "length", "0\n", "array of its lines"},
	} {
		page, _ := render(t, store(t, test.text), Selector{JQ: test.filter})
		unwantedNote := test.note == "" && page.Note != ""
		if page.Data != test.data || !strings.Contains(page.Note, test.note) || unwantedNote {
			t.Errorf("%s on %s: %+v", test.filter, test.text, page)
		}
	}
}

func TestQueryFaults(t *testing.T) {
	a := newStore(t)(t, `{"rows":[{"id":1,"name":"ledger"}]}`)
	for sel, want := range map[Selector]string{
		{JQ: ".[] | .id"}:                     `"rows": array of 1`,
		{JQ: ".", Search: "ledger"}:           "only one of",
		{JQ: ".", Offset: 999}:                "past the filter's output",
		{Search: "ledger", Offset: 9}:         "past the",
		{Search: strings.Repeat("a ", 1_000)}: "shorten it",
	} {
		_, err := Render(t.Context(), a, sel, nil, nil)
		storetest.WantError(t, err, ErrBadSelector)
		if !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestContinuedQueriesLoseNothing(t *testing.T) {
	var log strings.Builder
	for i := range 300 {
		fmt.Fprintf(&log, "INFO request %d served\n", i)
		if i%25 == 0 {
			fmt.Fprintf(&log, "WARN ledger %s is behind\n", strings.Repeat(string(rune('b'+i/25)), 6))
		}
	}
	a := newStore(t)(t, log.String())
	for _, sel := range []Selector{{JQ: `.[:90][], "語" * 300`}, {Search: "ledgers"}} {
		sel.MaxTokens = 20000
		whole, _ := render(t, a, sel)
		sel.MaxTokens = 130
		if _, next := render(t, a, sel); next == nil {
			t.Errorf("%+v is not cut", sel)
		}
		// Each page of a search counts its own matches.
		headings := regexp.MustCompile(`(?m)^Best matches \((all|\d+ of) 12\) for ledgers:\n`)
		if got := follow(t, a, sel); headings.ReplaceAllString(got, "") != headings.ReplaceAllString(whole.Data, "") {
			t.Errorf("%+v: got %q, want %q", sel, got, whole.Data)
		}
	}
}

func TestSearch(t *testing.T) {
	long := "ERROR ledger volume is read-only: " + strings.Repeat("語 ", 120)
	a := newStore(t)(t, strings.Repeat("INFO request served\n", 50)+long+"\n")
	for _, budget := range []int{60, 700} {
		if page, _ := render(t, a, Selector{Search: "what happened to the ledgers", MaxTokens: budget}); !strings.HasPrefix(page.Data, "Best matches (all 1) for ledgers:\nline 51: ERROR ledger volume") {
			t.Errorf("%d tokens: %+v", budget, page)
		}
	}
	if page, _ := render(t, a, Selector{Search: "zebra"}); page.Data != "" || !strings.Contains(page.Note, "No record matches. Not found: zebra.") {
		t.Errorf("got %+v", page)
	}
}

func TestExtract(t *testing.T) {
	store := newStore(t)
	for _, test := range []struct {
		text        string
		sel         Selector
		want, fault string
	}{
		{"", Selector{}, `""`, ""},
		{"\ufeffa\r\n<b>", Selector{}, "\"\ufeffa\\r\\n<b>\"", ""},
		{"a\nb\r\nc", Selector{Lines: "2-9"}, `"b\r\nc"`, ""},
		{"a\n\xff\n", Selector{Lines: "1"}, `"a\n"`, ""},
		{`[{"z": 1.10, "a": "\ud800"}]`, Selector{JQ: ".[0]"}, `{"z":1.10,"a":"\ud800"}`, ""},
		{`["a", "` + "\xff" + `"]`, Selector{JQ: ".[0]"}, `"a"`, ""},
		{`["a", "` + "\xff" + `"]`, Selector{JQ: ".[1]"}, "", "UTF-8"},
		{`["a", "` + "\xff" + `"]`, Selector{JQ: "add"}, "", "UTF-8"},
		{"a\xff", Selector{}, "", "UTF-8"},
		{"a\n", Selector{Lines: "2"}, "", "past the end"},
		{"a", Selector{Search: "a"}, "", "at most one of"},
		{"a1\r\nb\na2", Selector{Grep: `^a\d$`}, `"a1\r\na2"`, ""},
		{"x \x1b[1mon\ny on\n", Selector{Grep: "x on"}, `"x \u001b[1mon\n"`, ""},
		{"a", Selector{Grep: "b"}, "", "no line matches"},
		{strings.Repeat("\n", 20), Selector{}, "", "limit of 30 bytes"},
		{"[1]", Selector{JQ: `"x" * 28`}, `"` + strings.Repeat("x", 28) + `"`, ""},
		{"[1]", Selector{JQ: `"x" * 29`}, "", "limit of 30 bytes"},
		{"[1,2]", Selector{JQ: ".[]"}, "", "wrap it in [ ]"},
		{"[]", Selector{JQ: ".[]"}, "", "no value"},
	} {
		check := func(got json.RawMessage, err error) {
			if test.fault != "" {
				storetest.WantError(t, err, ErrBadSelector)
			}
			wrongError := err != nil && (test.fault == "" || !strings.Contains(err.Error(), test.fault))
			if string(got) != test.want || wrongError {
				t.Errorf("%+v of %q: got %s, %v", test.sel, test.text, got, err)
			}
		}
		check(Extract(t.Context(), store(t, test.text), test.sel, nil, 30))
		check(ExtractBytes(t.Context(), []byte(test.text), test.sel, nil, 30))
	}
}
