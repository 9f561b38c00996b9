package view

import (
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
)

func TestThePrefilterLetsEveryMatchThrough(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	draw := func(parts string, count int) (text string) {
		all := strings.Fields(parts)
		for range count {
			text += all[random.IntN(len(all))]
		}
		return text
	}
	for range 3000 {
		pattern, err := regexp.Compile(draw(`a K s ab abk é \x{fffd} | | ( ) (?i) (?i) ? * + {0,2} . \d [ab] [kK] ^ $ \b`, 1+random.IntN(6)))
		if err != nil {
			continue
		}
		s := newPrefilter(pattern)
		for range 30 {
			if line := []byte(draw("a A b B k K s S \u212a ſ é É 1 \xff", random.IntN(5))); pattern.Match(line) && !s.passes(line) {
				t.Fatalf("%s matches %q, which was ruled out", pattern, line)
			}
		}
	}
	if newPrefilter(regexp.MustCompile(`(?i)\d+ (timeout|refused)`)).passes([]byte("12 served")) {
		t.Error("a line without any literal of the pattern passed")
	}
}
