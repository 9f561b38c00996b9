package config

import (
	"maps"
	"slices"
	"strings"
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
		// A client's many keys come close to our short ones by chance, as Zed's node does to mode.
		if nearest, near := ours.nearest(m.key); near && (!v.dialect.client || len(nearest) >= len("policies")) {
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
		if d := distance(key, fold(name)); nearest == "" || d < least {
			nearest, least = name, d
		}
	}
	return nearest, least <= 1 || least == 2 && len(nearest) > 8
}

// fold removes the differences of case, separators and the plural in -ies.
func fold(key string) string {
	key = strings.ToLower(strings.ReplaceAll(strings.ReplaceAll(key, "_", ""), "-", ""))
	if stem, ok := strings.CutSuffix(key, "y"); ok {
		return stem + "ies"
	}
	return key
}

// distance counts the insertions, deletions, changes and swaps of neighbours that turn a into b.
func distance(a, b string) int {
	older, last, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		older, last, row = last, row, older
		row[0] = i + 1
		for j := range len(b) {
			row[j+1] = 1 + min(last[j], last[j+1], row[j])
			if a[i] == b[j] {
				row[j+1] = last[j]
			} else if i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j] {
				row[j+1] = min(row[j+1], older[j-1]+1)
			}
		}
	}
	return row[len(b)]
}
