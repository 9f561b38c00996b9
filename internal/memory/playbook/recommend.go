package playbook

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"

	"contextweaver/internal/base/identity"
	"contextweaver/internal/search/lexical"
)

const (
	minSimilarity   = 0.2  // below it, a past task says nothing about a new one
	nearBest        = 0.5  // share of the best matches' similarity that the others need
	convincing      = 0.3  // score from which no other reading of a task is tried
	avoidRate       = 0.25 // success rate up to which a sequence is one to avoid
	maxAlternatives = 3    // alternatives, and sequences to avoid
)

// A Playbook is the best known way to do a task. With none, it has no steps, and Note says so.
type Playbook struct {
	Steps        []Step    `json:"steps"`
	Pattern      *Pattern  `json:"pattern,omitempty"`
	Alternatives []Pattern `json:"alternatives,omitempty"`
	Avoid        []Pattern `json:"avoid,omitempty"`
	Examined     int       `json:"episodes_examined"`
	Note         string    `json:"note,omitempty"`
}

// A Step is one call to make.
type Step struct {
	ToolID string `json:"tool_id"`
	// Arguments are the names that a successful episode passed.
	Arguments []string `json:"arguments,omitempty"`
	// OnError is the tool that has worked next when this one failed.
	OnError string `json:"on_error,omitempty"`
}

// advice is what similar episodes teach.
type advice struct {
	good, bad []Pattern // good has the best first
	examined  int
}

// Recommend returns up to limit patterns that worked for tasks like q.Words, the best first.
func (s *Store) Recommend(ctx context.Context, who *identity.Principal, q Query, limit int) (Findings, error) {
	a, err := s.advise(ctx, who, q)
	return findings(a.good, a.examined, limit), err
}

// Playbook returns the best sequence for tasks like q.Words.
func (s *Store) Playbook(ctx context.Context, who *identity.Principal, q Query) (Playbook, error) {
	a, err := s.advise(ctx, who, q)
	book := Playbook{Steps: []Step{}, Avoid: first(a.bad, maxAlternatives), Examined: a.examined}
	ways := filter(a.good, Pattern.isSequence)
	if len(ways) == 0 {
		book.Note = tooLittleHistory(a.examined)
		return book, err
	}
	best := ways[0]
	book.Pattern = &best
	differs := func(p Pattern) bool {
		return !isSubsequence(best.Tools, p.Tools) && !isSubsequence(p.Tools, best.Tools)
	}
	book.Alternatives = first(filter(ways, differs), maxAlternatives)
	example := filter(best.evidence, (*digest).worked)[0]
	for _, tool := range best.Tools {
		step := Step{ToolID: tool, Arguments: example.Arguments[tool]}
		recovers := func(p Pattern) bool { return p.Kind == Recovery && p.Tools[0] == tool }
		if i := slices.IndexFunc(a.good, recovers); i >= 0 {
			step.OnError = a.good[i].Tools[1]
		}
		book.Steps = append(book.Steps, step)
	}
	return book, err
}

func (p Pattern) isSequence() bool { return p.Kind == Sequence }

// advise learns from q's domain and type, or from all if those have no way that works.
func (s *Store) advise(ctx context.Context, who *identity.Principal, q Query) (advice, error) {
	if strings.TrimSpace(q.Words) == "" {
		return advice{}, nil
	}
	q.ratedOnly = true
	a, err := s.consult(ctx, who, q)
	narrowed := q.Domain != "" || q.Type != ""
	conclusive := slices.ContainsFunc(a.good, Pattern.isSequence) || len(a.bad) > 0
	if err != nil || conclusive || !narrowed {
		return a, err
	}
	q.Domain, q.Type = "", ""
	return s.advise(ctx, who, q)
}

// consult ranks the patterns of the tasks most like q's. If none is convincing, it searches again
// without the words that those tasks share: a stock phrase, or a number that recurs by chance,
// may have filled the window and crowded out the right episodes.
func (s *Store) consult(ctx context.Context, who *identity.Principal, q Query) (advice, error) {
	task := q.Words
	episodes, err := s.find(ctx, who, q, window)
	if err != nil {
		return advice{}, err
	}
	near := closest(episodes)
	a, err := s.rank(ctx, who, task, near)
	onlyFails := len(a.good) == 0 && len(a.bad) > 0
	if err != nil || len(episodes) < window || a.score() >= convincing || onlyFails {
		return a, err
	}
	if len(a.good) == 0 {
		near = first(near, minSupport) // these set the bar that kept the others out
	}
	q.Words = withoutDistractions(task, near, episodes)
	if q.Words == "" {
		return a, nil
	}
	if episodes, err = s.find(ctx, who, q, window); err != nil {
		return advice{}, err
	}
	second, err := s.rank(ctx, who, task, closest(episodes))
	// If the words left out did matter, the second advice is for another task, and has foreign words.
	if second.score() > a.score() && second.good[0].foreignWords(task) == 0 {
		return second, err
	}
	return a, err
}

// score is that of the best pattern, or 0 with none.
func (a advice) score() float64 {
	if len(a.good) == 0 {
		return 0
	}
	return a.good[0].Score
}

// withoutDistractions drops the words that the nearest episodes share, and those in too few of all to make a pattern.
func withoutDistractions(task string, near, all []*digest) string {
	common, held := commonWords(near), documentFrequency(all)
	return strings.Join(filter(slices.Collect(lexical.Words(task)), func(word string) bool {
		term := lexical.Term(word)
		return !common[term] && (held[term] == 0 || held[term] >= minSupport)
	}), " ")
}

// documentFrequency counts, for each term, the episodes whose tasks have it.
func documentFrequency(episodes []*digest) map[string]int {
	held := map[string]int{}
	for _, d := range episodes {
		for _, word := range d.words() {
			held[word]++
		}
	}
	return held
}

// commonWords returns the terms that nearly all of the episodes' tasks have.
func commonWords(episodes []*digest) map[string]bool {
	common := map[string]bool{}
	for word, n := range documentFrequency(episodes) {
		if float64(n) >= essentialShare*float64(len(episodes)) {
			common[word] = true
		}
	}
	return common
}

// closest drops the loose matches. The bar is not set by the very best, which may share just one rare word.
func closest(episodes []*digest) []*digest {
	bar := minSimilarity
	if len(episodes) >= minSupport {
		bar = max(bar, nearBest*episodes[minSupport-1].similarity)
	}
	return filter(episodes, func(d *digest) bool { return d.similarity >= bar })
}

// rank mines episodes, and sorts their patterns into those to follow and those to avoid.
func (s *Store) rank(ctx context.Context, who *identity.Principal, task string, episodes []*digest) (advice, error) {
	a := advice{good: []Pattern{}, examined: len(episodes)}
	for _, p := range mine(episodes) {
		switch {
		case p.SuccessRate <= avoidRate && p.isSequence():
			a.bad = append(a.bad, p)
		case p.SuccessRate >= 0.5 && len(filter(p.evidence, (*digest).worked)) >= minSupport:
			feedback, err := s.tally(ctx, who, p.ID)
			if err != nil {
				return advice{}, err
			}
			merit := p.Confidence * math.Sqrt(p.fit(episodes)) * feedback.factor()
			p.Score = round(merit / float64(1+p.foreignWords(task)))
			a.good = append(a.good, p)
		}
	}
	slices.SortStableFunc(a.good, func(p, q Pattern) int { return cmp.Compare(q.Score, p.Score) })
	slices.SortStableFunc(a.bad, func(p, q Pattern) int { return q.Support - p.Support })
	return a, nil
}

// foreignWords counts the words that nearly all of the pattern's successes have and the task lacks.
// They mark a pattern for another kind of task, however much else the two have in common.
func (p Pattern) foreignWords(task string) int {
	common := commonWords(filter(p.evidence, (*digest).worked))
	for _, word := range lexical.Terms(task) {
		delete(common, word)
	}
	return len(common)
}

// fit is how much of the successful episodes the pattern accounts for, from 0 to 1.
// The square keeps a step that several ways share from outranking each whole way.
func (p Pattern) fit(episodes []*digest) float64 {
	var explained, all float64
	for _, d := range p.evidence {
		share := float64(len(p.Tools)) / float64(max(len(d.Tools), len(p.Tools)))
		explained += d.weight() * d.success() * share * share
	}
	for _, d := range episodes {
		all += d.weight() * d.success()
	}
	return explained / all
}
