package credential

import (
	"slices"
	"strings"
)

const (
	classBits   = 5
	classCount  = 1 << classBits
	trigramMask = 1<<(3*classBits) - 1
)

// A keyword is a word of two bytes or more, in lower case, without which a rule cannot match.
type keyword struct {
	word    string
	trigger trigger
	// rule is for libraryRule, and isFirst says whether its matches start with the word.
	rule    *rule
	isFirst func() bool
}

// An index finds the places where a keyword may start, by the classes of four bytes.
// Unlike an automaton it takes no time to build, and no look-up waits for the one before.
type index struct {
	class [256]uint8
	// fourth has, for the classes of three bytes, a bit for each class that can follow them.
	fourth [trigramMask + 1]uint32
	// buckets holds the keywords by the classes of their first three bytes, folded.
	buckets [2039][]*keyword
}

func newIndex() *index {
	x := new(index)
	groups := append(strings.Split("abcdefghijklmnopqrstuvwxyz", ""), "0123456789", "_-", ".~", ":@[", `/\`)
	for i, group := range groups {
		for _, b := range []byte(group + strings.ToUpper(group)) {
			x.class[b] = uint8(i + 1)
		}
	}
	return x
}

func (x *index) add(k *keyword) {
	word := []byte(k.word)
	first := x.trigram(word)
	last, fourth := first, ^uint32(0)
	switch {
	case len(word) == 2:
		last += classCount - 1
	case len(word) > 3:
		fourth = 1 << x.class[word[3]]
	}
	for trigram := first; trigram <= last; trigram++ {
		x.fourth[trigram] |= fourth
		bucket := &x.buckets[trigram%uint32(len(x.buckets))]
		if !slices.Contains(*bucket, k) {
			*bucket = append(*bucket, k)
		}
	}
}

func (x *index) trigram(text []byte) uint32 {
	return uint32(x.class[text[0]])<<(2*classBits) | uint32(x.class[text[1]])<<classBits | uint32(x.class[byteAt(text, 2)])
}

// next returns the first place at or after from where a keyword may start, or len(text).
// It leaves out the last three bytes, where no secret can follow.
func (x *index) next(text []byte, from int) int {
	if from+3 >= len(text) {
		return len(text)
	}
	trigram := x.trigram(text[from:])
	for i, b := range text[from+3:] {
		class := uint32(x.class[b]) % classCount
		if x.fourth[trigram&trigramMask]&(1<<class) != 0 {
			return from + i
		}
		trigram = trigram<<classBits | class
	}
	return len(text)
}

// candidates returns the keywords that text may start with.
func (x *index) candidates(text []byte) []*keyword {
	return x.buckets[x.trigram(text)%uint32(len(x.buckets))]
}
