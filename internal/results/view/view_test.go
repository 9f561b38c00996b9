package view

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"contextweaver/internal/base/tokens"
	"contextweaver/internal/dev/testbed"
	"contextweaver/internal/results/artifactstore"
	"contextweaver/internal/search/embedding"
	"contextweaver/internal/store"
	"contextweaver/internal/store/storetest"
)

// newStore returns a function that stores text and opens it.
func newStore(tb testing.TB) func(tb testing.TB, text string) *artifactstore.Artifact {
	s := artifactstore.New(storetest.Open(tb, tb.TempDir()), artifactstore.Options{})
	return func(tb testing.TB, text string) *artifactstore.Artifact {
		handle := artifactstore.Handle(artifactstore.Origin{}, []byte(text))
		storetest.Must(tb, s.Put(tb.Context(), handle, artifactstore.Origin{}, []byte(text)))
		a, err := s.Open(tb.Context(), "", handle)
		storetest.Must(tb, err)
		return a
	}
}

// render checks what holds for every page, and returns its continuation.
func render(t *testing.T, a *artifactstore.Artifact, sel Selector) (page Page, next *Selector) {
	t.Helper()
	page, err := Render(t.Context(), a, sel, nil, nil)
	storetest.Must(t, err)
	budget, text := sel.MaxTokens, page.Data+page.Note
	if budget == 0 {
		budget = 700
	}
	spent := tokens.Count(page.Data) + tokens.Count(page.Note)
	if spent > budget || utf8.RuneCountInString(text) > budget*3400/700 || !utf8.ValidString(text) {
		t.Fatalf("%+v: %d tokens in %q", sel, spent, text)
	}
	_, args, cut := strings.Cut(page.Note, "tool_view ")
	if !cut {
		return page, nil
	}
	storetest.Must(t, json.Unmarshal([]byte(args), &next))
	if page.Data == "" || !strings.Contains(args, a.Handle) {
		t.Fatalf("%+v cannot be continued: %+v", sel, page)
	}
	return page, next
}

// follow joins the data of a view and all its continuations.
func follow(t *testing.T, a *artifactstore.Artifact, sel Selector) string {
	t.Helper()
	var data strings.Builder
	for next, pages := &sel, int64(0); next != nil; pages++ {
		if pages > a.Size+1 {
			t.Fatalf("%+v makes no progress", *next)
		}
		var page Page
		page, next = render(t, a, *next)
		data.WriteString(page.Data)
	}
	return data.String()
}

func TestPages(t *testing.T) {
	a := newStore(t)(t, "one\r\ntwo f(x)\n\nfünf two two")
	for _, test := range []struct {
		sel  Selector
		want Page
	}{
		{Selector{}, Page{Data: "one\r\ntwo f(x)\n\nfünf two two"}},
		{Selector{Lines: "1"}, Page{Data: "one\r\n"}},
		{Selector{Lines: " 2 - 3 ", Offset: 0}, Page{Data: "two f(x)\n\n"}},
		{Selector{Lines: "4-"}, Page{Data: "fünf two two"}},
		{Selector{Lines: "4-99"}, Page{Data: "fünf two two"}},
		{Selector{Lines: "1", MaxTokens: 3}, Page{Data: "one\r\n"}},
		{Selector{Offset: 17}, Page{Data: "ünf two two"}},
		{Selector{Offset: a.Size}, Page{}},
		{Selector{Grep: "two"}, Page{"2:two f(x)\n4:fünf two two\n", "3 matches in 2 lines."}},
		{Selector{Grep: "^one$|^$"}, Page{"1:one\n3:\n", "2 matches."}},
		{Selector{Grep: "^two", Offset: 6}, Page{"2:two f(x)\n", "1 match from offset 6 on."}},
		{Selector{Grep: "TWO"}, Page{"", "0 matches. Start the pattern with (?i) to ignore case."}},
		{Selector{Grep: "f(x"}, Page{"2:two f(x)\n", "Searched as plain text, since it is not an RE2 regexp (missing closing )). 1 match."}},
	} {
		if got, _ := render(t, a, test.sel); got != test.want {
			t.Errorf("%+v: got %q, want %q", test.sel, got, test.want)
		}
	}
}

func TestBadSelectors(t *testing.T) {
	a := newStore(t)(t, strings.Repeat("a line\n", 100))
	for _, sel := range []Selector{
		{Lines: "0"}, {Lines: "5-2"}, {Lines: "-5"}, {Lines: "x"}, {Lines: "1-x"}, {Lines: "101"}, {Lines: "99999999999999999999"},
		{Lines: "1", Grep: "a"}, {Lines: "1", Offset: 7}, {Offset: -1}, {Offset: 701},
		{MaxTokens: -1}, {MaxTokens: 5}, {Grep: "a", MaxTokens: 5}, {Grep: "\xff"}, {Grep: strings.Repeat("a", 1001)},
	} {
		_, err := Render(t.Context(), a, sel, nil, nil)
		storetest.WantError(t, err, ErrBadSelector)
	}
}

func TestContinuationsLoseNothing(t *testing.T) {
	store, random := newStore(t), rand.New(rand.NewPCG(3, 4))
	words := []string{"timeout ", "日本語", "😀", "\xff", "\x80\x80", "\xe6\x97", "        ", "12345", "\""}
	for range 12 {
		var text strings.Builder
		for range 20 {
			for range random.IntN(1 << random.IntN(10)) {
				text.WriteString(words[random.IntN(len(words))])
			}
			text.WriteString([]string{"\n", "\r\n"}[random.IntN(2)])
		}
		a, budget := store(t, text.String()), []int{0, 110, 300}[random.IntN(3)]
		whole := string([]rune(text.String()))
		if got := follow(t, a, Selector{MaxTokens: budget}); got != whole {
			t.Fatalf("by offset: got %q, want %q", got, whole)
		}
		want := strings.Join(strings.SplitAfter(whole, "\n")[2:17], "")
		if got := follow(t, a, Selector{Lines: "3-17", MaxTokens: budget}); got != want {
			t.Fatalf("by lines: got %q, want %q", got, want)
		}
		shown := "\n" + follow(t, a, Selector{Grep: "timeout", MaxTokens: budget})
		for i, line := range strings.Split(whole, "\n") {
			if regexp.MustCompile(fmt.Sprintf(`\n%d[: ].*timeout`, i+1)).MatchString(shown) != strings.Contains(line, "timeout") {
				t.Fatalf("grep is wrong about line %d: %q", i+1, shown)
			}
		}
	}
}

func TestGrepPagesThroughEveryLine(t *testing.T) {
	var text, want strings.Builder
	for line := 1; text.Len() < 2*blockBytes; line++ {
		fmt.Fprintf(&text, "request %d took a while\n", line)
		if line%100 == 77 {
			fmt.Fprintf(&want, "%d:request %[1]d took a while\n", line)
		}
	}
	if got := follow(t, newStore(t)(t, text.String()), Selector{Grep: `77 took.*e$`}); got != want.String() {
		t.Errorf("got %q, want %q", got, want.String())
	}
}

func TestOneHugeLine(t *testing.T) {
	line := []byte(strings.Repeat("x", 2<<20))
	// Some lie across the borders of the blocks and segments that grep reads.
	places := []int{0, 1000, blockBytes - marginBytes - 3, blockBytes - 3, 2*blockBytes - 3*marginBytes, 1 << 20, len(line) - 8}
	for i, place := range places {
		copy(line[place:], fmt.Sprintf("needle%02d", i))
	}
	a := newStore(t)(t, string(line)+"\nlast\n")

	shown := follow(t, a, Selector{Grep: `needle\d+`, MaxTokens: 200})
	for i := range places {
		if n := strings.Count(shown, fmt.Sprintf("needle%02d", i)); n != 1 {
			t.Errorf("needle %d is shown %d times", i, n)
		}
	}
	for pattern, want := range map[string]string{`needle\d+`: "7 matches in 1 line.", "^x": "0 matches.", "^n|^l": "2 matches.", "needle0.$": "1 match."} {
		if page, _ := render(t, a, Selector{Grep: pattern}); !strings.HasPrefix(page.Note, want) {
			t.Errorf("grep %q: got %q, want %q", pattern, page.Note, want)
		}
	}
	page, next := render(t, a, Selector{Lines: "1"})
	if next.Lines != "1-1" || next.Offset != int64(len(page.Data)) {
		t.Errorf("after %d bytes: %s", len(page.Data), page.Note)
	}
}

func FuzzRender(f *testing.F) {
	store := newStore(f)
	f.Add("a\n\xffb\n", "2-", "", int64(3), 0)
	f.Add(strings.Repeat("é ", 400), "", "é|$", int64(1), 90)
	f.Fuzz(func(t *testing.T, text, lines, grep string, offset int64, budget int) {
		a, sel := store(t, text), Selector{Lines: lines, Grep: grep, Offset: offset, MaxTokens: budget % 2000}
		if _, err := Render(t.Context(), a, sel, nil, nil); err != nil {
			storetest.WantError(t, err, ErrBadSelector)
			return
		}
		render(t, a, sel)
	})
}

func BenchmarkView(b *testing.B) {
	store := newStore(b)
	for _, megabytes := range []int{1, 100} {
		const line = "2026-01-02T03:04:05Z INFO request served in a moment, status 200\n"
		a := store(b, strings.Repeat(line, megabytes<<20/len(line)))
		for name, sel := range map[string]Selector{
			"lines":  {Lines: fmt.Sprintf("%d-%d", a.Lines/2, a.Lines/2+9)},
			"grep":   {Grep: "FATAL"},
			"regexp": {Grep: `(?i)\d+ (timeout|refused)`},
			"search": {Search: "why was the request refused"},
		} {
			b.Run(fmt.Sprintf("%s/%dMB", name, megabytes), func(b *testing.B) {
				for b.Loop() {
					unread := *a
					_, err := Render(b.Context(), &unread, sel, nil, nil)
					storetest.Must(b, err)
				}
			})
		}
	}
}

func TestAnOutageIsNotBlamedOnTheSelector(t *testing.T) {
	ctx, kv := t.Context(), storetest.Open(t, t.TempDir())
	s, origin, data := artifactstore.New(kv, artifactstore.Options{}), artifactstore.Origin{}, []byte("a\nb\nc\n")
	handle := artifactstore.Handle(origin, data)
	storetest.Must(t, s.Put(ctx, handle, origin, data))
	a, err := s.Open(ctx, "", handle)
	storetest.Must(t, err)
	storetest.Must(t, kv.Close())

	for _, sel := range []Selector{{}, {Lines: "1"}, {Lines: "2-"}, {JQ: "."}} {
		_, err := Render(ctx, a, sel, nil, nil)
		storetest.WantError(t, err, store.ErrUnavailable)
		_, err = Extract(ctx, a, sel, nil, 100)
		storetest.WantError(t, err, store.ErrUnavailable)
	}
	for _, sel := range []Selector{{Grep: "a"}, {Grep: "a", Offset: 2}, {Search: "a"}, {Lines: "1-", Offset: 2}} {
		_, err := Render(ctx, a, sel, nil, nil)
		storetest.WantError(t, err, store.ErrUnavailable)
	}
}

func TestSearchByMeaning(t *testing.T) {
	notes := "# Minutes\n\n" + strings.Repeat("The budget for travel was approved.\n\nWe hired a designer.\n\n", 20) + "A burst pipe has soaked the carpet.\n"
	model := embedding.NewLocal(testbed.Model(t))
	page, err := Render(t.Context(), newStore(t)(t, notes), Selector{Search: "water damage"}, nil, model)
	storetest.Must(t, err)
	if first, _, _ := strings.Cut(page.Data, "\n"); first != "Near in meaning, line 83: Minutes: A burst pipe has soaked the carpet." {
		t.Errorf("got %+v", page)
	}
}
