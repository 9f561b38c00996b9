package pin

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"

	"contextweaver/internal/base/safetext"
)

// spell returns a value that content chooses, in a spelling that style chooses.
func spell(content, style *rand.Rand, depth int) string {
	if depth == 0 || content.IntN(4) == 0 {
		letter := 'a' + content.Int32N(26)
		return fmt.Sprintf([]string{`"%c"`, ` "\u%04x" `}[style.IntN(2)], letter)
	}
	parts := make([]string, content.IntN(4))
	for i := range parts {
		parts[i] = spell(content, style, depth-1)
	}
	if content.IntN(2) == 0 {
		return "[" + strings.Join(parts, ",") + "]"
	}
	for i := range parts {
		parts[i] = fmt.Sprintf(`"k%d":%s`, i, parts[i])
	}
	style.Shuffle(len(parts), func(i, j int) { parts[i], parts[j] = parts[j], parts[i] })
	return "{" + strings.Join(parts, ",\n") + "}"
}

func TestSpellingsOfOneValueAreEqual(t *testing.T) {
	style := rand.New(rand.NewPCG(1, 1))
	for seed := range uint64(300) {
		a := spell(rand.New(rand.NewPCG(seed, 2)), style, 4)
		b := spell(rand.New(rand.NewPCG(seed, 2)), style, 4)
		if !bytes.Equal(canonical([]byte(a)), canonical([]byte(b))) {
			t.Fatalf("%s differs from %s", a, b)
		}
		checkCanonical(t, []byte(a))
	}
}

func FuzzCanonical(f *testing.F) {
	f.Add([]byte(add))
	f.Add([]byte(`{"b":[1.0,null,{}],"a":"\u202e{","a":"\ud800"}`))
	f.Fuzz(checkCanonical)
}

// checkCanonical checks that a value keeps its meaning, and is shown with nothing hidden.
func checkCanonical(t *testing.T, value []byte) {
	var want, got any
	if !utf8.Valid(value) || json.Unmarshal(value, &want) != nil {
		return
	}
	shown := definition{json: value}.lines()
	if err := json.Unmarshal(shown, &got); err != nil || !reflect.DeepEqual(got, want) {
		t.Fatalf("%s is shown as %s (%v)", value, shown, err)
	}
	if safetext.ForTerminal(string(shown)) != string(shown) || hides(string(shown)) {
		t.Fatalf("%q hides something", shown)
	}
}
