package literal

import (
	"errors"
	"strconv"
	"testing"
	"time"
)

func TestMonth(t *testing.T) {
	for word, want := range map[string]time.Month{"March": 3, "mar": 3, "Sept": 9, "DEC": 12, "Marc": 0, "ma": 0, "": 0} {
		if got := Month(word); got != want {
			t.Errorf("%q is month %d, want %d", word, got, want)
		}
	}
}

func FuzzParseNumber(f *testing.F) {
	for _, seed := range []string{"$1,234.50", "(1.234,5 €)", "-.5e-3", "1,23,456", "16%"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, in := range []Notation{Point, Comma} {
			n, ok := ParseNumber(nil, []byte(text), in)
			_, err := strconv.ParseFloat(string(n.Plain), 64)
			if ok && errors.Is(err, strconv.ErrSyntax) {
				t.Errorf("%q is read as %q", text, n.Plain)
			}
		}
	})
}
