package glob

import (
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
)

func TestAny(t *testing.T) {
	patterns := []string{"github.get_*", "*.resources/re?d", "[ab]"}
	for name, want := range map[string]bool{
		"github.get_issue": true, "github.get_": true, "a.b.resources/read": true, "[ab]": true,
		"github.Get_issue": false, "xgithub.get_issue": false, "a": false, "": false,
	} {
		if got := Any(patterns, name); got != want {
			t.Errorf("Any(%q) = %v, want %v", name, got, want)
		}
	}
	if Any(nil, "x") {
		t.Error("no patterns matched a name")
	}
}

func TestMatchAgreesWithRegexp(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	word := func(alphabet string) string {
		letters, runes := []rune(alphabet), make([]rune, rng.IntN(7))
		for i := range runes {
			runes[i] = letters[rng.IntN(len(letters))]
		}
		return string(runes)
	}
	toRegexp := strings.NewReplacer("*", ".*", "?", ".", ".", `\.`)
	for range 20000 {
		pattern, name := word("aaé.**?"), word("aaé./")
		want := regexp.MustCompile("^" + toRegexp.Replace(pattern) + "$").MatchString(name)
		if got := Match(pattern, name); got != want {
			t.Fatalf("Match(%q, %q) = %v, want %v", pattern, name, got, want)
		}
	}
}

func TestManyStarsNeitherExplodeNorAllocate(t *testing.T) {
	patterns, name := []string{strings.Repeat("a*", 100) + "b"}, strings.Repeat("a", 10000)
	allocs := testing.AllocsPerRun(10, func() {
		if Any(patterns, name) {
			t.Error("matched a name with no b")
		}
	})
	if allocs != 0 {
		t.Errorf("%v allocations, want 0", allocs)
	}
}
