// Package label says what kinds of data something holds, such as "untrusted" or "private".
//
// The config gives labels to tools ([Globs]). A [Set] is the labels of some data, each with
// tools that brought it. While a reply is made, a [Trace] in its context gathers them:
// whatever reads stored data calls [Note], and whatever stores some keeps [Carried] or [Seen].
package label

import (
	"maps"
	"slices"
	"strings"

	"contextweaver/internal/base/glob"
)

// toolsPerLabel is enough to say where a label came from, and bounds the size of a set.
const toolsPerLabel = 3

// A Set is sorted words of the form LABEL=TOOL, as in "private=files.read untrusted=web.fetch".
// It is a stored format.
type Set string

// With returns the union of two sets.
func (s Set) With(other Set) Set {
	if other == "" || other == s {
		return s
	}
	words := strings.Fields(string(s))
	for word := range strings.FieldsSeq(string(other)) {
		name, _, _ := strings.Cut(word, "=")
		count := 0
		for _, have := range words {
			if strings.HasPrefix(have, name+"=") {
				count++
			}
		}
		if count < toolsPerLabel && !slices.Contains(words, word) {
			words = append(words, word)
		}
	}
	slices.Sort(words)
	return Set(strings.Join(words, " "))
}

// Names returns the labels.
func (s Set) Names() []string { return slices.Sorted(maps.Keys(s.tools())) }

func (s Set) tools() map[string][]string {
	tools := map[string][]string{}
	for word := range strings.FieldsSeq(string(s)) {
		name, tool, _ := strings.Cut(word, "=")
		tools[name] = append(tools[name], tool)
	}
	return tools
}

// Describe returns those of the labels that pick accepts, as in "private data from files.read".
func (s Set) Describe(pick func(name string) bool) string {
	var parts []string
	tools := s.tools()
	for _, name := range s.Names() {
		if pick(name) {
			parts = append(parts, name+" data from "+strings.Join(tools[name], ", "))
		}
	}
	return strings.Join(parts, "; ")
}

// Globs has, for each label, globs over the ids of the tools that have it.
type Globs map[string][]string

// Of returns the labels of a tool.
func (g Globs) Of(toolID string) (s Set) {
	for name, globs := range g {
		if glob.Any(globs, toolID) {
			s = s.With(Set(name + "=" + strings.Join(strings.Fields(toolID), "_")))
		}
	}
	return s
}
