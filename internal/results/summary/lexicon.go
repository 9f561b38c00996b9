package summary

import (
	"encoding/binary"
	"iter"
	"maps"
	"math/bits"
	"math/rand/v2"
)

// A lexicon maps texts to values. Nearly every word and cell of a payload is
// looked up in one, and for short texts it takes a third of the time of a map.
// The zero value is empty.
type lexicon[V any] struct {
	slots []slot[V] // a power of two, at most half of them in use
	seed  [2]uint64 // so that no payload can be made to collide
	short int       // texts in slots
	long  map[string]*V
}

type slot[V any] struct {
	key   shortText
	value *V
}

const maxShortBytes = 15

// A shortText holds all the bytes of a text, and its length.
type shortText struct{ a, b uint64 }

func shortTextOf(text []byte) shortText {
	le, n := binary.LittleEndian, len(text)
	length := uint64(n) << 56
	switch {
	case n >= 8:
		return shortText{le.Uint64(text), le.Uint64(text[n-8:])>>8 | length}
	case n >= 4:
		return shortText{uint64(le.Uint32(text)), uint64(le.Uint32(text[n-4:])) | length}
	case n > 0:
		return shortText{uint64(text[0]) | uint64(text[n/2])<<8 | uint64(text[n-1])<<16, length}
	}
	return shortText{}
}

func (t shortText) hash() uint64 { return mix(mix(0, t.a), t.b) }

func (l *lexicon[V]) len() int { return l.short + len(l.long) }

// get returns nil for a text that was not added.
func (l *lexicon[V]) get(text []byte) *V {
	if len(text) > maxShortBytes || l.slots == nil {
		return l.long[string(text)]
	}
	return l.find(shortTextOf(text)).value
}

// find returns the slot that holds key, or the free one that would.
func (l *lexicon[V]) find(key shortText) *slot[V] {
	high, low := bits.Mul64(key.a^l.seed[0], key.b^l.seed[1])
	for i := (high ^ low) * goldenRatio >> 32; ; i++ {
		if s := &l.slots[i&uint64(len(l.slots)-1)]; s.key == key || s.value == nil {
			return s
		}
	}
}

// add takes a text that is not yet there.
func (l *lexicon[V]) add(text []byte, value *V) {
	if len(text) > maxShortBytes {
		if l.long == nil {
			l.long = map[string]*V{}
		}
		l.long[string(text)] = value
		return
	}
	l.short++
	if 2*l.short > len(l.slots) {
		l.grow()
	}
	key := shortTextOf(text)
	*l.find(key) = slot[V]{key, value}
}

func (l *lexicon[V]) grow() {
	old := l.slots
	l.slots, l.seed = make([]slot[V], max(2*len(old), 16)), [2]uint64{rand.Uint64(), rand.Uint64()}
	for _, s := range old {
		if s.value != nil {
			*l.find(s.key) = s
		}
	}
}

// values yields the values in no set order.
func (l *lexicon[V]) values() iter.Seq[*V] {
	return func(yield func(*V) bool) {
		for _, s := range l.slots {
			if s.value != nil && !yield(s.value) {
				return
			}
		}
		maps.Values(l.long)(yield)
	}
}
