package records

import (
	"math/rand/v2"
	"strings"
	"testing"

	"contextweaver/internal/base/rawjson"
)

func TestABracketIndexAgreesWithSkip(t *testing.T) {
	const row = `{"a":[[1,"]\"["],{"b":{}}],"c":[]},`
	text := &jsonText{data: []byte("[" + strings.Repeat(row, maxBrackets/2) + "0]")}
	var index bracketIndex
	random := rand.New(rand.NewPCG(1, 2))
	for n := range 2000 {
		start := 1 + random.IntN(maxBrackets/2)*len(row) + []int{0, strings.Index(row, "["), strings.Index(row, "{}"), strings.Index(row, "[]")}[random.IntN(4)]
		if n%200 == 0 {
			start = 0
		}
		if want, ok := rawjson.Skip(text.data, start); !ok || index.end(node{text, start}) != want {
			t.Fatalf("the value at %d ends at %d, not at %d", start, want, index.end(node{text, start}))
		}
	}
}
