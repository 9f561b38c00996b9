package tokens

import (
	"bytes"
	"encoding/base64"
	"hash/maphash"
	"math"
	"slices"
	"sync"

	"github.com/pkoukk/tiktoken-go-loader/assets"
)

const (
	noRank    = math.MaxInt32
	slotCount = 1 << 18 // a power of two, well over twice the number of tokens
)

// A vocabulary ranks the tokens. It is a hash table of its own because a map
// takes several times the memory, and as much longer to fill.
type vocabulary struct {
	text   string   // all tokens, by rank
	starts []uint32 // of each token in text, and then the end
	slots  []int32  // a rank plus one, or 0 if free
	seed   maphash.Seed
}

var cl100k = sync.OnceValue(func() *vocabulary {
	v, err := loadVocabulary("cl100k_base.tiktoken")
	if err != nil {
		panic("tokens: the embedded vocabulary is damaged: " + err.Error())
	}
	return v
})

// loadVocabulary reads a file whose lines each start with a token in base64, by rank.
func loadVocabulary(name string) (*vocabulary, error) {
	file, err := assets.Assets.ReadFile(name)
	if err != nil {
		return nil, err
	}
	text := make([]byte, 0, len(file)/2)
	starts := make([]uint32, 1, 1+bytes.Count(file, []byte{'\n'}))
	for line := range bytes.Lines(file) {
		token, _, _ := bytes.Cut(line, []byte{' '})
		if text, err = base64.StdEncoding.AppendDecode(text, token); err != nil {
			return nil, err
		}
		starts = append(starts, uint32(len(text)))
	}
	v := &vocabulary{text: string(text), starts: starts, slots: make([]int32, slotCount), seed: maphash.MakeSeed()}
	for rank := range int32(len(starts) - 1) {
		*v.slot(v.token(rank)) = rank + 1
	}
	return v, nil
}

func (v *vocabulary) token(rank int32) string { return v.text[v.starts[rank]:v.starts[rank+1]] }

// slot returns the slot that holds a token, or the free one that would.
func (v *vocabulary) slot(token string) *int32 {
	for i := maphash.String(v.seed, token); ; i++ {
		if slot := &v.slots[i%slotCount]; *slot == 0 || v.token(*slot-1) == token {
			return slot
		}
	}
}

func (v *vocabulary) rank(text string) int32 {
	if slot := *v.slot(text); slot != 0 {
		return slot - 1
	}
	return noRank
}

// count returns the tokens in a piece. It starts from single bytes, and joins
// the two neighbours that make the token of lowest rank until none make one.
func (v *vocabulary) count(piece string) int {
	if len(piece) == 1 || v.rank(piece) != noRank {
		return 1
	}
	const usualBytes = 32
	bounds := make([]int, 0, usualBytes)  // of the parts
	joins := make([]int32, 0, usualBytes) // the rank of each part with the next
	for i := range len(piece) + 1 {
		bounds = append(bounds, i)
	}
	joined := func(i int) int32 { return v.rank(piece[bounds[i]:bounds[i+2]]) }
	for i := range len(piece) - 1 {
		joins = append(joins, joined(i))
	}
	for len(joins) > 0 {
		lowest := slices.Min(joins)
		if lowest == noRank {
			break
		}
		i := slices.Index(joins, lowest)
		bounds, joins = slices.Delete(bounds, i+1, i+2), slices.Delete(joins, i, i+1)
		if i > 0 {
			joins[i-1] = joined(i - 1)
		}
		if i < len(joins) {
			joins[i] = joined(i)
		}
	}
	return len(bounds) - 1
}
