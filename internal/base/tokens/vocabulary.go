package tokens

import (
	"bytes"
	"encoding/base64"
	"hash/maphash"
	"sync"

	"github.com/pkoukk/tiktoken-go-loader/assets"
)

// The file has a line for each token, in order of rank: its bytes in base64, a space and the rank.
const (
	vocabularyFile   = "cl100k_base.tiktoken"
	vocabularyTokens = 100_256
	maxTokenBytes    = 128
	bucketCount      = 1 << 16
)

var cl100k = sync.OnceValue(loadVocabulary)

// A vocabulary finds the rank of a token. It is a hash table over the lines of the file,
// none of which is decoded: the maps that tiktoken would build take 150 ms and 25 MB.
type vocabulary struct {
	file []byte
	seed maphash.Seed
	// heads and next chain the tokens of a bucket. A link is a rank plus one, or zero at the end.
	heads [bucketCount]uint32
	lines [vocabularyTokens]struct{ start, next uint32 }
	// longest bounds the size of the tokens whose base64 begins with two given characters.
	longest [1 << 16]uint8
}

func loadVocabulary() *vocabulary {
	file, err := assets.Assets.ReadFile(vocabularyFile)
	if err != nil {
		panic("tokens: the embedded vocabulary is missing: " + err.Error())
	}
	v := &vocabulary{file: file, seed: maphash.MakeSeed()}
	start := 0
	for rank := range v.lines {
		encoded := v.tokenAt(start)
		head := v.head(encoded)
		v.lines[rank].start, v.lines[rank].next = uint32(start), *head
		*head = uint32(rank + 1)
		longest := &v.longest[firstPair(encoded)]
		*longest = max(*longest, uint8(min(len(encoded)/4*3, maxTokenBytes)))
		start += bytes.IndexByte(file[start:], '\n') + 1
	}
	return v
}

// tokenAt returns the base64 of the line that begins at start.
func (v *vocabulary) tokenAt(start int) []byte {
	line := v.file[start:]
	return line[:bytes.IndexByte(line, ' ')]
}

func (v *vocabulary) head(encoded []byte) *uint32 {
	return &v.heads[maphash.Bytes(v.seed, encoded)%bucketCount]
}

func firstPair(encoded []byte) uint16 { return uint16(encoded[0])<<8 | uint16(encoded[1]) }

func (v *vocabulary) rank(encoded []byte) (rank int, ok bool) {
	for link := *v.head(encoded); link != 0; link = v.lines[link-1].next {
		if bytes.Equal(v.tokenAt(int(v.lines[link-1].start)), encoded) {
			return int(link - 1), true
		}
	}
	return 0, false
}

// collect adds to ranks every token of two bytes or more that occurs in s.
func (v *vocabulary) collect(ranks map[string]int, s string) {
	text := []byte(s)
	encoded := make([]byte, 0, 2*maxTokenBytes)
	runEnd := 0 // of the run of one byte in which start is
	for start := range len(s) - 1 {
		// What lies within a run, such as of spaces, was looked up from its first byte.
		firstEnd := max(start+2, runEnd+1)
		if start >= runEnd {
			runEnd = start + span(s[start:], func(c byte) bool { return c == s[start] })
		}
		for end := firstEnd; end <= min(len(s), start+maxTokenBytes); end++ {
			encoded = base64.StdEncoding.AppendEncode(encoded[:0], text[start:end])
			if end-start > int(v.longest[firstPair(encoded)]) {
				break
			}
			if rank, ok := v.rank(encoded); ok {
				ranks[s[start:end]] = rank
			}
		}
	}
}
