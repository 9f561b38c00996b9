package episode

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"
	"time"

	"contextweaver/internal/base/identity"
	"contextweaver/internal/search/embedding"
	"contextweaver/internal/search/tableindex"
)

// Open is the Query.Outcome of the episodes that have none yet.
const Open = "open"

// maxLimit is the most episodes in a page.
const maxLimit = 200

// Latest is how many of the latest episodes are searched by meaning.
const Latest = 1000

// A Query selects the episodes that satisfy all of its fields. Its zero value is the workspace's ten newest.
type Query struct {
	// Words ranks by relevance. Blank lists the newest first.
	Words string
	// Meaning, if set, is the probe of Words, and also finds what is said in other words.
	Meaning *embedding.Probe
	// Domain, Type and Outcome are exact but for case. Empty is any.
	Domain, Type, Outcome string
	// Tags must all be there.
	Tags []string
	// Since is the earliest time of creation.
	Since time.Time
	// Limit is the size of a page, up to 200. Zero is 10.
	Limit int
	// Cursor is the one that was returned with the same query's previous page.
	Cursor        string
	AllWorkspaces bool
}

// A Match is an episode that was found.
type Match struct {
	Episode
	// Score is from 0 to 1, and zero for a query without words.
	Score float64 `json:"score,omitempty"`
	// MatchedBy is "meaning" if it has none of the query's words.
	MatchedBy string `json:"matched_by,omitempty"`
}

func document(e Episode) tableindex.Doc {
	return tableindex.Doc{
		Scope: e.Workspace,
		Time:  e.Created,
		Text:  strings.Join(append([]string{e.Task, e.Domain, e.Type}, e.Tags...), " "),
		Gist:  e.Task,
		Tags:  facets(e.Tags, e.Domain, e.Type, e.state()),
	}
}

// facets names the subsets that an episode is in or a query asks for, the likely smallest first.
func facets(tags []string, domain, kind, outcome string) (names []string) {
	add := func(prefix, value string) {
		if value = strings.ToLower(trim(value)); value != "" {
			names = append(names, prefix+value)
		}
	}
	for _, tag := range tags {
		add("#", tag)
	}
	add("d", domain)
	add("t", kind)
	add("o", outcome)
	return names
}

// Search returns a page of episodes, and a cursor if there may be more.
func (s *Store) Search(ctx context.Context, who *identity.Principal, q Query) (found []Match, next string, err error) {
	// The filters have the limits of the fields that they match. Implicit allows a blank task.
	filter := Episode{Task: q.Words, Domain: q.Domain, Type: q.Type, Tags: q.Tags, Implicit: true}
	if err := cmp.Or(checkLength("query", q.Words, maxTask), filter.tidy()); err != nil {
		return nil, "", err
	}
	wanted := facets(q.Tags, q.Domain, q.Type, q.Outcome)
	hits, next, err := s.words.Search(ctx, s.rows, who.Tenant, tableindex.Query[Episode]{
		Scopes:    who.Workspaces(),
		AllScopes: q.AllWorkspaces,
		Words:     q.Words,
		Meaning:   q.Meaning,
		Latest:    Latest,
		Tags:      wanted[:min(len(wanted), 1)],
		Since:     q.Since,
		Limit:     min(q.Limit, maxLimit),
		Cursor:    q.Cursor,
		Keep: func(e Episode) bool {
			has := document(e).Tags
			lacks := func(facet string) bool { return !slices.Contains(has, facet) }
			return e.visibleTo(who) && !slices.ContainsFunc(wanted, lacks)
		},
	})
	for _, hit := range hits {
		found = append(found, Match{hit.Value, math.Round(hit.Score*1000) / 1000, hit.MatchedBy})
	}
	return found, next, err
}
