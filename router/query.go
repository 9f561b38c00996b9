package router

import (
	"cmp"
	"slices"
	"strings"

	"contextweaver/internal/search/lexical"
)

// These bound the work on a long query.
const (
	maxTerms    = 128 // distinct terms read
	maxSpelled  = 24  // terms whose near spellings are looked up
	maxConcepts = 32  // the rarest are scored
)

// What another term counts for in place of the query's own.
const (
	synonymWeight = 0.45
	variantWeight = 0.6 // a near spelling of a term that the catalog has
	typoWeight    = 0.8 // and of one that it lacks
)

// actionWeight makes a verb count for less than what it acts on.
const actionWeight = 0.8

// A concept is one term of a query, with the terms of the index that may stand
// for it. A tool scores by the best of them, so that synonyms do not add up.
type concept struct {
	term   string
	forms  []form
	rarity float32 // the highest weight of its forms
}

type form struct {
	term   string
	weight float32 // includes rarity
}

type parsedQuery struct {
	concepts []concept
	// understood says that they amount to a request for something in the catalog. They do not
	// if the catalog knows only its generic verbs, or a minority of its words by a near spelling.
	understood bool
	demand     float32 // the score of a tool that has each of its words once
}

func (r *Router) parseQuery(query string) parsedQuery {
	var q parsedQuery
	var known, guessed, unknown int
	terms := distinctTerms(query)
	for i, term := range terms {
		c := concept{term: term}
		r.addSynonyms(&c)
		q.demand += r.demand(c)
		meant := len(c.forms) > 0
		if i < maxSpelled {
			r.addSpellings(&c, terms)
		}
		switch {
		case isGenericVerb(term):
		case meant:
			known++
		case len(c.forms) > 0:
			guessed++
		default:
			unknown++
		}
		if len(c.forms) > 0 {
			q.concepts = append(q.concepts, c)
		}
	}
	slices.SortStableFunc(q.concepts, func(a, b concept) int { return cmp.Compare(b.rarity, a.rarity) })
	q.concepts = q.concepts[:min(len(q.concepts), maxConcepts)]
	q.understood = known > 0 || guessed >= unknown
	return q
}

// distinctTerms returns the terms of a query, each abbreviation followed by its long form.
func distinctTerms(query string) []string {
	var terms []string
	seen := map[string]bool{}
	add := func(more []string) {
		for _, term := range more {
			if !seen[term] && len(terms) < maxTerms {
				seen[term] = true
				terms = append(terms, term)
			}
		}
	}
	read := map[string]bool{}
	for word := range strings.FieldsSeq(query) {
		if len(terms) == maxTerms {
			break
		}
		if !read[word] {
			read[word] = true
			add(lexical.Terms(word))
		}
	}
	for _, term := range slices.Clone(terms) {
		add(vocabulary().longForms[term])
	}
	return terms
}

func (r *Router) addSynonyms(c *concept) {
	r.addForm(c, c.term, 1)
	for _, synonym := range vocabulary().synonyms[c.term] {
		r.addForm(c, synonym, synonymWeight)
	}
}

// addSpellings leaves out the query's own terms, which would count twice.
func (r *Router) addSpellings(c *concept, terms []string) {
	weight := float32(typoWeight)
	if r.holders(c.term) > 0 {
		weight = variantWeight
	}
	for _, near := range r.speller.Near(c.term) {
		if !slices.Contains(terms, near.Word) {
			r.addForm(c, near.Word, weight*near.Similarity)
		}
	}
}

// addForm lets term stand for c. It counts as no rarer than the query's own
// term, or an unusual synonym would outweigh the very word that was asked for.
func (r *Router) addForm(c *concept, term string, weight float32) {
	holders := r.holders(term)
	if holders == 0 {
		return
	}
	weight *= lexical.Rarity(max(holders, r.holders(c.term)), len(r.tools))
	if isAction(c.term) {
		weight *= actionWeight
	}
	c.forms = append(c.forms, form{term, weight})
	c.rarity = max(c.rarity, weight)
}

// holders estimates how many tools have a term, in their text or their learned queries.
func (r *Router) holders(term string) int {
	return max(r.index.Holders(term), r.learned.holders(term))
}
