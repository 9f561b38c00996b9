package config

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"contextweaver/internal/base/fuzzy"
)

// keys maps each key of a section to the function that reads its value. A key that is absent or
// null keeps its default.
type keys map[string]func(value)

// section reads a map that is ours alone, where any unknown key is a mistake.
func (v value) section(known keys) {
	for _, m := range v.readKnown(known) {
		if nearest, near := known.nearest(m.key); near {
			m.fail("is not a known key; did you mean %q?", nearest)
		} else {
			m.fail("is not a known key; the nearest is %q, of %s", nearest, strings.Join(known.names(), ", "))
		}
	}
}

// sharedSection reads a map that may also hold a client's keys: first theirs, so that ours win.
// Other keys are ignored, unless they look like a misspelling of ours or are ours from another
// place. elsewhere lists the latter by place, with spaces between them.
func (v value) sharedSection(ours, theirs keys, elsewhere map[string]string) {
	v.readKnown(theirs)
	for _, m := range v.readKnown(ours) {
		if theirs[m.key] != nil {
			continue
		}
		m.ignore()
		// A client's many keys come close to our short ones by chance, as Zed's node does to mode.
		nearest, near := ours.nearest(m.key)
		mayBeChance := v.dialect.client && len(nearest) < len("policies")
		if near && !mayBeChance {
			m.fail("is not a known key; did you mean %q?", nearest)
		}
		for place, names := range elsewhere {
			if listed(m.key, names) {
				m.fail("is in the wrong place; move it to %s", place)
			}
		}
	}
}

func (v value) readKnown(known keys) (unknown []value) {
	for _, m := range v.members() {
		if read, ok := known[m.key]; !ok {
			unknown = append(unknown, m)
		} else if m.kind != kindNull {
			read(m)
		}
	}
	return unknown
}

func (k keys) names() []string { return slices.Sorted(maps.Keys(k)) }

// nearest returns the known key most like key, and whether key is probably a slip for it.
func (k keys) nearest(key string) (nearest string, near bool) {
	key = fold(shown(key))
	least := 0
	for _, name := range k.names() {
		distance := fuzzy.Distance(key, fold(name))
		if nearest == "" || distance < least {
			nearest, least = name, distance
		}
	}
	allowedSlips := 1
	if len(nearest) > 8 {
		allowedSlips = 2
	}
	if least <= allowedSlips {
		return nearest, true
	}
	return k.mostAlike(key), false
}

// mostAlike returns the known key that shares most with key. Counting slips would favour a short
// key over one that only adds a word, as budget_tokens does to budget.
func (k keys) mostAlike(key string) string {
	var wanted, known fuzzy.Pairs
	wanted.Read(key)
	likeness := func(name string) float64 {
		known.Read(fold(name))
		return wanted.Similarity(known)
	}
	return slices.MaxFunc(k.names(), func(a, b string) int { return cmp.Compare(likeness(a), likeness(b)) })
}

// fold removes the differences of case, separators and the plural in -ies.
func fold(key string) string {
	key = strings.ToLower(strings.ReplaceAll(strings.ReplaceAll(key, "_", ""), "-", ""))
	if stem, ok := strings.CutSuffix(key, "y"); ok {
		return stem + "ies"
	}
	return key
}

// listed reports whether word is in a list that has spaces between its words.
func listed(word, list string) bool { return slices.Contains(strings.Fields(list), word) }
