package fuzzy

import (
	"slices"
	"strings"
	"testing"
)

func TestDistance(t *testing.T) {
	long := strings.Repeat("ab", 100)
	for _, c := range []struct {
		a, b string
		want int
	}{
		{"", "abc", 3},
		{"mode", "mode", 0},
		{"mode", "mdoe", 1},
		{"kitten", "sitting", 3},
		{long, long[1:], 1},
	} {
		if there, back := Distance(c.a, c.b), Distance(c.b, c.a); there != c.want || back != c.want {
			t.Errorf("%q to %q is %d, and %d back; want %d", c.a, c.b, there, back, c.want)
		}
	}
}

func TestPairsIgnoreCaseAndSeparators(t *testing.T) {
	var a, b Pairs
	a.Read("create_issue")
	for name, want := range map[string]float64{"CreateIssue": 1, "zoo": 0} {
		b.Read(name)
		if got := a.Similarity(b); got != want {
			t.Errorf("%q: got %v, want %v", name, got, want)
		}
	}
}

func TestSpeller(t *testing.T) {
	speller := NewSpeller(strings.FieldsSeq("branch screenshot budget abc123"))
	for word, want := range map[string][]string{
		"brnach": {"branch"},
		"screen": {"screenshot"},
		"branch": nil,
		"widget": nil,
		"abc124": nil,
	} {
		var got []string
		for _, match := range speller.Near(word) {
			got = append(got, match.Word)
		}
		if !slices.Equal(got, want) {
			t.Errorf("%q: got %q, want %q", word, got, want)
		}
	}
}
