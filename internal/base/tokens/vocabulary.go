package tokens

import (
	"bufio"
	"bytes"
	"encoding/base64"
	"fmt"
	"hash/maphash"
	"sync"

	"github.com/pkoukk/tiktoken-go-loader/assets"
)

// The file has a line for each token, in order of rank: its bytes in base64, a space and the rank.
const (
	vocabularyFile   = "cl100k_base.tiktoken"
	vocabularyTokens = 100_256
	vocabularyBytes  = 650_000 // a little more than its tokens take
	slotCount        = 1 << 18
)

var cl100k = sync.OnceValue(func() *vocabulary {
	v, err := loadVocabulary()
	if err != nil {
		panic("tokens: the embedded vocabulary is damaged: " + err.Error())
	}
	return v
})

// A vocabulary finds the rank of a token. It is a hash table without pointers, in
// 2 MB, where the maps that tiktoken would build take ten times the memory and time.
type vocabulary struct {
	text    []byte   // every token, in order of rank
	starts  []uint32 // where each begins in text, and then where the last ends
	seed    maphash.Seed
	slots   [slotCount]uint32 // a rank plus one, or zero if free
	longest [1 << 16]uint8    // the size of the longest token, by its first two bytes
}

func loadVocabulary() (*vocabulary, error) {
	file, err := assets.Assets.Open(vocabularyFile)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	v := &vocabulary{
		text:   make([]byte, 0, vocabularyBytes),
		starts: make([]uint32, 1, vocabularyTokens+1),
		seed:   maphash.MakeSeed(),
	}
	lines := bufio.NewScanner(file)
	for lines.Scan() {
		encoded, _, _ := bytes.Cut(lines.Bytes(), []byte(" "))
		if v.text, err = base64.StdEncoding.AppendDecode(v.text, encoded); err != nil {
			return nil, err
		}
		v.starts = append(v.starts, uint32(len(v.text)))
	}
	if found := len(v.starts) - 1; found != vocabularyTokens {
		return nil, fmt.Errorf("it has %d tokens, not %d", found, vocabularyTokens)
	}
	for rank := range uint32(vocabularyTokens) {
		v.index(rank)
	}
	return v, nil
}

func (v *vocabulary) token(rank uint32) []byte { return v.text[v.starts[rank]:v.starts[rank+1]] }

func (v *vocabulary) index(rank uint32) {
	token := v.token(rank)
	slot := maphash.Bytes(v.seed, token) % slotCount
	for v.slots[slot] != 0 {
		slot = (slot + 1) % slotCount
	}
	v.slots[slot] = rank + 1
	if len(token) >= 2 {
		pair := firstPair(token)
		v.longest[pair] = max(v.longest[pair], uint8(len(token)))
	}
}

func (v *vocabulary) rank(s string) (rank int, ok bool) {
	for slot := maphash.String(v.seed, s) % slotCount; v.slots[slot] != 0; slot = (slot + 1) % slotCount {
		if rank := v.slots[slot] - 1; string(v.token(rank)) == s {
			return int(rank), true
		}
	}
	return 0, false
}

// collect adds to ranks every token of two bytes or more that occurs in s.
func (v *vocabulary) collect(ranks map[string]int, s string) {
	for ; len(s) >= 2; s = s[1:] {
		for size := min(len(s), int(v.longest[firstPair(s)])); size >= 2; size-- {
			if rank, ok := v.rank(s[:size]); ok {
				ranks[s[:size]] = rank
			}
		}
	}
}

func firstPair[T string | []byte](s T) uint16 { return uint16(s[0])<<8 | uint16(s[1]) }
