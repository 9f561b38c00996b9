package memory

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"strings"
	"time"

	"contextweaver/internal/base/fault"
	"contextweaver/internal/base/identity"
	"contextweaver/internal/base/safetext"
	"contextweaver/internal/search/embedding"
	"contextweaver/internal/search/tableindex"
	"contextweaver/internal/store"
)

// MaxLimit is the most memories in a page.
const MaxLimit = 200

// How many of the latest memories are searched by meaning.
const (
	latestNotes = 1000
	latestFacts = 200
)

// A Query selects memories. Its zero value is the first ten of the caller's workspaces.
type Query struct {
	// Words ranks by relevance. Blank lists the newest first.
	Words string
	// Meaning, if set, is the probe of Words, and also finds what is said in other words.
	Meaning *embedding.Probe
	// Kind and Trust are exact. Empty or "all" is any.
	Kind, Trust string
	// Deliberate leaves out observed facts, unless Trust asks for them.
	Deliberate bool
	// Statuses are those wanted. None is all but redacted and blocked.
	Statuses []string
	Since    time.Time
	// Limit is the size of a page, up to MaxLimit. Zero is 10.
	Limit int
	// Cursor is the one that was returned with the same query's previous page.
	Cursor        string
	AllWorkspaces bool
}

// A Match is a memory that was found.
type Match struct {
	Memory
	// Score is from 0 to 1, and zero for a query without words.
	Score float64 `json:"score,omitempty"`
	// MatchedBy is "meaning" if it has none of the query's words.
	MatchedBy string `json:"matched_by,omitempty"`
}

// factsCursor starts the cursor of a page that comes after the last note.
const factsCursor = "facts."

// Find returns a page of the memories that who may see, and a cursor if there
// may be more. All deliberate notes come before the first observed fact.
func (s *Store) Find(ctx context.Context, who *identity.Principal, q Query) (found []Match, next string, err error) {
	if err := q.normalize(); err != nil {
		return nil, "", err
	}
	s.settle(ctx)
	if q.Trust != "" {
		return s.search(ctx, who, q, q.Trust)
	}
	var isPastNotes bool
	q.Cursor, isPastNotes = strings.CutPrefix(q.Cursor, factsCursor)
	if !isPastNotes {
		found, next, err = s.search(ctx, who, q, SystemGenerated, UserSupplied, Verified)
		if err != nil || next != "" || q.Deliberate {
			return found, next, err
		}
		q.Cursor = ""
	}
	room := q.Limit - len(found)
	q.Limit = max(room, 1) // A full page must still tell whether there is another.
	facts, next, err := s.search(ctx, who, q, Observed)
	switch {
	case room == 0 && (len(facts) > 0 || next != ""):
		return found, factsCursor, err
	case next != "":
		next = factsCursor + next
	}
	return append(found, facts...), next, err
}

// search returns a page of the memories that have one of the trust levels.
func (s *Store) search(
	ctx context.Context, who *identity.Principal, q Query, levels ...string,
) (found []Match, next string, err error) {
	latest := latestNotes
	if slices.Contains(levels, Observed) {
		latest = latestFacts
	}
	hits, next, err := s.words.Search(ctx, s.rows, who.Tenant, tableindex.Query[Memory]{
		Scopes:    who.Workspaces(),
		AllScopes: q.AllWorkspaces,
		Words:     q.Words,
		Meaning:   q.Meaning,
		Latest:    latest,
		Tags:      q.tags(levels),
		Since:     q.Since,
		Limit:     q.Limit,
		Cursor:    q.Cursor,
		Keep: func(m Memory) bool {
			return slices.Contains(levels, m.Trust) && q.selects(m) && s.visible(who, m)
		},
	})
	found = make([]Match, len(hits))
	for i, hit := range hits {
		found[i] = Match{Memory: hit.Value.withoutBasis(), Score: math.Round(hit.Score*1000) / 1000, MatchedBy: hit.MatchedBy}
	}
	return found, next, err
}

// normalize checks q, and fills in its defaults.
func (q *Query) normalize() error {
	var err error
	if q.Kind, err = filterValue("memory_kind", q.Kind, Kinds()); err != nil {
		return err
	}
	if q.Trust, err = filterValue("trust_level", q.Trust, TrustLevels()); err != nil {
		return err
	}
	for _, status := range q.Statuses {
		if err := oneOf("status", status, Statuses()...); err != nil {
			return err
		}
	}
	q.Limit = min(cmp.Or(max(q.Limit, 0), 10), MaxLimit)
	if len(q.Statuses) == 0 {
		q.Statuses = []string{Active, Stale, Conflicted}
	}
	if len(q.Words) > 4*maxTextBytes {
		return fault.New(fault.ArgsInvalid,
			"query has %d bytes, and at most %d are searched for. Use a few telling words.",
			len(q.Words), 4*maxTextBytes)
	}
	return nil
}

// filterValue checks the value of a filter, and returns "" for one that allows any.
func filterValue(name, value string, valid []string) (string, error) {
	if value == "" || value == "all" {
		return "", nil
	}
	return value, oneOf(name, value, append(valid, "all")...)
}

// tags returns what are likely the smallest indexed subsets that hold all matches of some trust levels.
func (q *Query) tags(levels []string) (tags []string) {
	if len(q.Statuses) == 1 && q.Statuses[0] != Active {
		return q.Statuses
	}
	for _, trust := range levels {
		tags = append(tags, tag(q.Kind, trust))
	}
	return tags
}

func (q *Query) selects(m Memory) bool {
	return (q.Kind == "" || q.Kind == m.Kind) && slices.Contains(q.Statuses, m.Status)
}

func (s *Store) visible(who *identity.Principal, m Memory) bool {
	return who.MaySee(m.Source) && !s.expired(m)
}

// Get returns a memory of any status, from any workspace of who's tenant.
func (s *Store) Get(ctx context.Context, who *identity.Principal, id string) (Memory, error) {
	row, err := s.row(ctx, who, id)
	return row.Value.withoutBasis(), err
}

func (s *Store) row(ctx context.Context, who *identity.Principal, id string) (store.Row[Memory], error) {
	row, err := s.rows.Get(ctx, who.Tenant, id)
	missing := errors.Is(err, store.ErrNotFound) || errors.Is(err, store.ErrInvalid)
	hidden := err == nil && !s.visible(who, row.Value)
	if missing || hidden {
		return store.Row[Memory]{}, fault.New(fault.NotFound,
			"There is no memory %q. List the memories to see their ids.", safetext.Clip(id, 60))
	}
	return row, err
}

// Withheld reports whether a person has redacted or blocked one of an artifact's facts. None of its
// facts should then be shown, since another may give the same thing away. Pass all the facts that
// are known of it: only the first few were kept as memories.
func (s *Store) Withheld(ctx context.Context, who *identity.Principal, artifact string, facts ...string) (bool, error) {
	if withheld, err := s.marked(ctx, withheldArtifact, who.Tenant, artifact); withheld || err != nil {
		return withheld, err
	}
	memories := make([]Memory, len(facts))
	for i, fact := range facts {
		memories[i].SHA256 = hash(normalizeText(fact))
	}
	allowed, err := s.unbanned(ctx, who.Tenant, memories)
	return len(allowed) < len(memories), err
}
