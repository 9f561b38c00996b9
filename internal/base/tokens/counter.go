package tokens

import (
	"encoding/base64"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/pkoukk/tiktoken-go"
)

// pattern is how cl100k_base cuts text into the pieces that it encodes.
const pattern = `(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+`

// maxRememberedBytes bounds the words whose counts a counter keeps.
const maxRememberedBytes = 64 << 10

var counters = sync.Pool{New: func() any { return newCounter() }}

// A counter has tiktoken encode one word at a time. The encoder looks up nothing
// but parts of its input, so it is given only the tokens that occur in the word.
//
// A word here is a run of letters or of digits, with all that precedes it since the last such run.
type counter struct {
	encoder *tiktoken.Tiktoken
	ranks   map[string]int // the encoder's own vocabulary

	remembered      map[string]int // the counts of recent words
	rememberedBytes int
}

func newCounter() *counter {
	ranks := map[string]int{}
	bpe, err := tiktoken.NewCoreBPE(ranks, nil, pattern)
	if err != nil {
		panic("tokens: " + err.Error()) // The pattern is a constant.
	}
	return &counter{encoder: tiktoken.NewTiktoken(bpe, nil, nil), ranks: ranks, remembered: map[string]int{}}
}

func countChunk(chunk string) int {
	c := counters.Get().(*counter)
	defer counters.Put(c)
	total, start := 0, 0
	var prev rune
	for i, r := range chunk {
		if endsWord(prev, r) {
			total += c.count(chunk[start:i])
			start = i
		}
		prev = r
	}
	return total + c.count(chunk[start:])
}

// endsWord reports whether a word or a number ends between two runes. No token crosses there.
func endsWord(prev, next rune) bool {
	if unicode.IsLetter(prev) {
		return !unicode.IsLetter(next)
	}
	return unicode.IsNumber(prev) && !unicode.IsNumber(next)
}

func (c *counter) count(word string) int {
	if n, ok := c.remembered[word]; ok {
		return n
	}
	if c.rememberedBytes > maxRememberedBytes {
		clear(c.remembered)
		c.rememberedBytes = 0
	}
	word = strings.Clone(word) // The maps must not keep a huge result alive.
	n := c.encode(word)
	c.remembered[word] = n
	c.rememberedBytes += len(word)
	return n
}

func (c *counter) encode(word string) int {
	if !utf8.ValidString(word) {
		word = string([]rune(word)) // as the encoder reads it
	}
	clear(c.ranks)
	// Most words are a token themselves, and then need no other, unless the pattern cuts them.
	if rank, ok := cl100k().rank(base64.StdEncoding.AppendEncode(nil, []byte(word))); ok {
		c.ranks[word] = rank
		if len(c.encoder.EncodeOrdinary(word)) == 1 {
			return 1
		}
	}
	cl100k().collect(c.ranks, word)
	return len(c.encoder.EncodeOrdinary(word))
}
