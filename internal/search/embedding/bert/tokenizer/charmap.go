package tokenizer

import (
	"encoding/base64"
	"encoding/binary"
	"errors"
	"strings"
	"unicode/utf8"

	"github.com/clipperhouse/uax29/v2/graphemes"
)

// maxClusterBytes is the longest grapheme cluster that the reference tokenizer looks up as a whole.
const maxClusterBytes = 5

// A characterMap is SentencePiece's compiled normalization: a double-array trie
// in the layout of darts-clone, whose values are offsets into replacements.
type characterMap struct {
	trie         []byte // little-endian units of 32 bits
	replacements string // each ends with a zero byte
}

func parseCharacterMap(encoded string) (characterMap, error) {
	data, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil || len(data) < 4 {
		return characterMap{}, errors.New("its character map is not readable")
	}
	size, data := binary.LittleEndian.Uint32(data), data[4:]
	if uint64(size) > uint64(len(data)) {
		return characterMap{}, errors.New("its character map is cut short")
	}
	return characterMap{trie: data[:size], replacements: string(data[size:])}, nil
}

func (m characterMap) normalize(text string) string {
	var out strings.Builder
	out.Grow(len(text))
	for clusters := graphemes.FromString(text); clusters.Next(); {
		cluster := clusters.Value()
		if replacement, found := m.lookUp(cluster); found {
			out.WriteString(replacement)
			continue
		}
		for at, r := range cluster {
			replacement, _ := m.lookUp(cluster[at : at+utf8.RuneLen(r)])
			out.WriteString(replacement)
		}
	}
	return strings.ToValidUTF8(out.String(), "") // a damaged map could hold anything
}

// lookUp returns the replacement for the shortest prefix of key that has one, or else key.
func (m characterMap) lookUp(key string) (_ string, found bool) {
	const (
		labelMask = 1<<31 | 0xFF
		hasLeaf   = 1 << 8
	)
	if len(key) > maxClusterBytes {
		return key, false
	}
	node := childOffset(m.unit(0))
	for i := range len(key) {
		node ^= uint32(key[i])
		unit := m.unit(node)
		if key[i] == 0 || unit&labelMask != uint32(key[i]) {
			break
		}
		node ^= childOffset(unit)
		if unit&hasLeaf != 0 {
			start := min(int(m.unit(node)&^(1<<31)), len(m.replacements))
			replacement, _, _ := strings.Cut(m.replacements[start:], "\x00")
			return replacement, true
		}
	}
	return key, false
}

func (m characterMap) unit(index uint32) uint32 {
	if index >= uint32(len(m.trie)/4) {
		return 0
	}
	return binary.LittleEndian.Uint32(m.trie[4*index:])
}

// childOffset decodes a unit's top 22 bits, which count in 256s if bit 9 is set.
func childOffset(unit uint32) uint32 { return (unit >> 10) << ((unit & (1 << 9)) >> 6) }
