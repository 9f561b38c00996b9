package tableindex_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"contextweaver/internal/search/tableindex"
	"contextweaver/internal/store"
	"contextweaver/internal/store/storetest"
)

type fixture struct {
	*testing.T
	kv    store.KV
	index tableindex.Index[tableindex.Doc]
	table *store.Table[tableindex.Doc]
}

// fill stores each doc under its number. Each three share a time.
func fill(t *testing.T, docs []tableindex.Doc) fixture {
	s := fixture{T: t, kv: storetest.Open(t, t.TempDir()), index: tableindex.Index[tableindex.Doc]{Name: "words", Doc: func(d tableindex.Doc) tableindex.Doc { return d }}}
	s.table = store.NewTable(s.kv, store.TableOptions[tableindex.Doc]{Name: "docs", Indexes: map[string]func(tableindex.Doc) []string{"words": s.index.Terms}})
	var b store.Batch
	for i, doc := range docs {
		doc.Time = time.Unix(int64(1000+i/3), 0)
		storetest.Must(t, s.table.Insert(&b, "t", fmt.Sprintf("%04d", i), doc))
		if len(b.Ops) > 200 || i == len(docs)-1 {
			storetest.Must(t, s.kv.Commit(t.Context(), b))
			b = store.Batch{}
		}
	}
	return s
}

// keys returns those of every page.
func (s fixture) keys(q tableindex.Query[tableindex.Doc]) (keys []string) {
	for {
		hits, next, err := s.index.Search(s.Context(), s.table, "t", q)
		storetest.Must(s, err)
		for _, hit := range hits {
			keys = append(keys, hit.Key)
		}
		q.Cursor = next
		if next == "" {
			return keys
		}
	}
}

func TestPagesAgreeWithBruteForce(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	pick := func(from ...string) string { return from[r.IntN(len(from))] }
	word := func() string { return pick("red", "green", "blue", "black", "white") }
	docs := make([]tableindex.Doc, 200)
	for i := range docs {
		docs[i] = tableindex.Doc{Scope: pick("", "a", "a\x00b"), Text: word() + " " + word(), Tags: []string{pick("x", "y")}}
	}
	s := fill(t, docs)
	for range 40 {
		from, unwanted := r.IntN(60), word()
		q := tableindex.Query[tableindex.Doc]{
			Scopes: []string{"a", pick("", "a\x00b")}, Words: pick("", word()), Tags: []string{pick("", "x")}, Limit: 3 + r.IntN(30),
			Since: time.Unix(int64(1000+from), 0), Keep: func(d tableindex.Doc) bool { return !strings.HasPrefix(d.Text, unwanted) },
		}
		q.AllScopes = r.IntN(3) == 0
		var want []string
		for i, d := range slices.Backward(docs) {
			if i/3 >= from && (q.AllScopes || slices.Contains(q.Scopes, d.Scope)) && strings.Contains(d.Text, q.Words) && (q.Tags[0] == "" || d.Tags[0] == q.Tags[0]) && q.Keep(d) {
				want = append(want, fmt.Sprintf("%04d", i))
			}
		}
		got := s.keys(q)
		if q.Words != "" {
			slices.Sort(got)
			slices.Reverse(got)
		}
		if !slices.Equal(got, want) {
			t.Fatalf("%+v:\n got %v\nwant %v", q, got, want)
		}
	}
}

func TestOldRowsAreFoundByARareWordOrTag(t *testing.T) {
	docs := []tableindex.Doc{{Text: "deploy chargeback"}, {Text: "deploy", Tags: []string{"rare"}}, {Text: "chargebacks"}}
	s := fill(t, append(docs, slices.Repeat([]tableindex.Doc{{Text: "deploy"}}, 1300)...))
	if got := s.keys(tableindex.Query[tableindex.Doc]{Scopes: []string{""}, Words: "deploying a chargeback", Limit: 600}); !slices.Equal(got[:3], []string{"0000", "0002", "1302"}) {
		t.Errorf("by a rare word: %v", got[:3])
	}
	if got := s.keys(tableindex.Query[tableindex.Doc]{Scopes: []string{""}, Words: "deploy", Tags: []string{"absent", "rare"}}); !slices.Equal(got, []string{"0001"}) {
		t.Errorf("by a rare tag: %v", got)
	}
	if got := s.keys(tableindex.Query[tableindex.Doc]{Scopes: []string{""}, Keep: func(d tableindex.Doc) bool { return len(d.Tags) > 0 }}); !slices.Equal(got, []string{"0001"}) {
		t.Errorf("past many refused rows: %v", got)
	}
}

func TestRewritingTheLargestRowFitsABatch(t *testing.T) {
	s := fill(t, []tableindex.Doc{{}})
	for _, letter := range []string{"p", "q"} {
		doc := tableindex.Doc{Scope: letter, Text: strings.Repeat("z", 5000), Tags: strings.Split("abcdefghijkl", "")}
		for i := range 500 {
			doc.Text += fmt.Sprintf(" %s%d", letter, i)
		}
		storetest.Must(t, s.table.Update(t.Context(), "t", "0000", func(d *tableindex.Doc, _ bool) error { *d = doc; return nil }))
	}
}
