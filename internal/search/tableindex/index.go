// Package tableindex finds the rows of a [store.Table] by their words, or newest
// first, at a cost that does not grow with the table.
//
// An [Index] gives the table its terms and then searches it. Of each word only
// the newest postings are read, so a row is found by any word that is rare,
// and by common words alone only if it is recent or has a rare tag. With an
// embedding model, the latest rows are also found by meaning.
package tableindex

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"contextweaver/internal/base/fault"
	"contextweaver/internal/base/wait"
	"contextweaver/internal/search/embedding"
	"contextweaver/internal/search/lexical"
	"contextweaver/internal/store"
)

const (
	// DefaultWords is how many of a row's distinct words are indexed: few enough
	// that its old and new entries, with a dozen tags each, fit in one batch.
	DefaultWords = 100

	maxWordBytes = 64
	maxRowsRead  = 512 // by one search
	stampBytes   = 16
)

var errCursor = fault.New(fault.ArgsInvalid, "cursor is not the next_cursor of this query. Leave it out to start again.")

// A Doc is what is searched of a row.
type Doc struct {
	// Scope sets rows apart that are not searched together, such as a workspace.
	Scope string
	// Time orders rows. Changing it rewrites all of the row's entries.
	Time time.Time
	// Text has the words, the most telling first.
	Text string
	// Gist, if set, stands for Text where meaning is compared.
	Gist string
	// Tags are short names for the subsets that a query may ask for.
	Tags []string
}

// An Index searches rows of type T. Put [Index.Terms] in the table's
// TableOptions.Indexes under Name.
type Index[T any] struct {
	Name string
	// Doc must depend on the value alone.
	Doc func(T) Doc
	// Words is how many distinct words of a row are indexed; zero is
	// DefaultWords. Twice that fits if a row's words and time never change.
	Words int
}

// A Query selects rows.
type Query[T any] struct {
	// Scopes are searched together, each at its own cost. None finds nothing.
	Scopes []string
	// AllScopes stands for every scope that has a row.
	AllScopes bool
	// Words ranks the rows that have any of them. Blank lists the newest first.
	Words string
	// Meaning, if set, is the probe of Words. It helps to rank the rows that have
	// some of them, and finds others among the Latest rows.
	Meaning *embedding.Probe
	Latest  int
	// Tags, if any, are those of which a row must have one; no row may have two. Every
	// row has the empty tag. Unlike Keep, they are quick however rare.
	Tags []string
	// Since, if set, is the earliest Doc.Time.
	Since time.Time
	// Keep, if set, says whether a row may be returned.
	Keep func(T) bool
	// Limit is the most rows in a page; zero is 10.
	Limit int
	// Cursor continues the same query.
	Cursor string
}

// A Hit is a row that was found.
type Hit[T any] struct {
	store.Row[T]
	// Score is from 0 to 1, and near the share of the words' weight that the row has.
	Score float64
	// MatchedBy is embedding.MatchedByMeaning for a row that has none of the words, and otherwise empty.
	MatchedBy string
}

// Terms returns the index terms of a value.
func (x Index[T]) Terms(value T) []string {
	doc := x.Doc(value)
	at := Stamp(doc.Time)
	terms := []string{tagPrefix(doc.Scope, "") + at}
	for _, tag := range doc.Tags {
		terms = append(terms, tagPrefix(doc.Scope, tag)+at)
	}
	for _, word := range distinctWords(doc.Text, cmp.Or(x.Words, DefaultWords)) {
		terms = append(terms, wordPrefix(doc.Scope, word)+at)
	}
	return terms
}

// Search returns a page of a tenant's rows, and the cursor of the next page if
// there may be one. A page can be short when Keep refuses hundreds of rows.
// A cursor of another query is a fault.
func (x Index[T]) Search(
	ctx context.Context, table *store.Table[T], tenant string, q Query[T],
) (hits []Hit[T], next string, err error) {
	if q.Limit <= 0 {
		q.Limit = 10
	}
	if slices.Contains(q.Tags, "") {
		q.Tags = nil
	}
	if q.AllScopes {
		if q.Scopes, err = x.scopes(ctx, table, tenant); err != nil {
			return nil, "", err
		}
	}
	s := searcher[T]{index: x, table: table, tenant: tenant, Query: q}
	if strings.TrimSpace(q.Words) == "" {
		return s.newest(ctx)
	}
	return s.best(ctx)
}

// scopes reads one row of each scope, and skips from there to the next.
func (x Index[T]) scopes(ctx context.Context, table *store.Table[T], tenant string) (scopes []string, err error) {
	const pastTerms = "\xff" // no UTF-8 starts with it
	q := store.Query{Index: x.Name, Limit: 1}
	for {
		rows, err := store.Collect(table.Scan(ctx, tenant, q))
		if len(rows) == 0 {
			return scopes, err
		}
		scope := x.Doc(rows[0].Value).Scope
		scopes, q.Start = append(scopes, scope), store.Key(scope)+pastTerms
	}
}

// Stamp spells a time so that later ones sort later. Those before 1970 are all alike.
func Stamp(t time.Time) string {
	if t.Unix() < 0 {
		t = time.Unix(0, 0)
	}
	return fmt.Sprintf("%0*x", stampBytes, t.UnixNano())
}

func wordPrefix(scope, word string) string { return store.Key(scope, word) }

// tagPrefix cannot be that of a word, which has no punctuation. Every row has the empty tag.
func tagPrefix(scope, tag string) string { return store.Key(scope, "#"+tag) }

// distinctWords returns the first limit different terms of text.
func distinctWords(text string, limit int) []string {
	var words []string
	for _, word := range lexical.Terms(text) {
		word = word[:min(len(word), maxWordBytes)]
		if slices.Contains(words, word) {
			continue
		}
		words = append(words, word)
		if len(words) == limit {
			break
		}
	}
	return words
}

// A posting is a row's stamp and then its key, so postings sort by time.
type posting string

func (p posting) key() string { return string(p[stampBytes:]) }

// A searcher answers one query.
type searcher[T any] struct {
	Query[T]
	index  Index[T]
	table  *store.Table[T]
	tenant string
}

// postings returns the newest postings under a prefix that are older than before, if that is set.
func (s *searcher[T]) postings(ctx context.Context, prefix string, before posting, limit int) ([]posting, error) {
	q := store.Query{Index: s.index.Name, Prefix: prefix, Start: prefix + Stamp(s.Since), Reverse: true, Limit: limit}
	if before != "" {
		q.After = store.Entry{Term: prefix + string(before[:stampBytes]), Key: before.key()}.Cursor()
	}
	entries, err := s.table.Entries(ctx, s.tenant, q)
	list := make([]posting, len(entries))
	for i, entry := range entries {
		list[i] = posting(entry.Term[len(prefix):] + entry.Key)
	}
	return list, err
}

// load reads rows, and returns nil in place of those that are gone, lost or unwanted.
func (s *searcher[T]) load(ctx context.Context, list []posting) ([]*Hit[T], error) {
	hits, err := inParallel(list, func(p posting) (*Hit[T], error) {
		row, err := s.table.Get(ctx, s.tenant, p.key())
		if errors.Is(err, store.ErrNotFound) || errors.Is(err, store.ErrDamaged) {
			return nil, nil
		}
		return &Hit[T]{Row: row}, err
	})
	if err != nil {
		return nil, err
	}
	for i, hit := range hits {
		if hit != nil && !s.wants(hit.Value) {
			hits[i] = nil
		}
	}
	return hits, nil
}

func (s *searcher[T]) wants(value T) bool {
	doc := s.index.Doc(value)
	inScope := slices.Contains(s.Scopes, doc.Scope)
	tagged := len(s.Tags) == 0 || slices.ContainsFunc(s.Tags, func(tag string) bool { return slices.Contains(doc.Tags, tag) })
	return inScope && tagged && (s.Keep == nil || s.Keep(value))
}

// inParallel reads several things at once, so that a remote store's round trips overlap.
func inParallel[In, Out any](inputs []In, read func(In) (Out, error)) ([]Out, error) {
	const workers = 8
	outputs := make([]Out, len(inputs))
	var errs [workers]error
	var wg wait.Group
	for worker := range min(workers, len(inputs)) {
		wg.Go(func() {
			for i := worker; i < len(inputs) && errs[worker] == nil; i += workers {
				outputs[i], errs[worker] = read(inputs[i])
			}
		})
	}
	wg.Wait()
	return outputs, cmp.Or(errs[:]...)
}
