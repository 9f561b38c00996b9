package result

import (
	"bytes"
	"hash/maphash"

	"contextweaver/internal/rawjson"
)

// maxDepth bounds the comparison of two values, which rereads a value at each level.
const maxDepth = 32

// beyond returns what structuredContent says that the text blocks do not, or
// nil. Servers repeat their text in it in many ways: as the same JSON, as a
// string or a list of blocks in a wrapper, or as a list with an item a block.
func beyond(structured []byte, texts [][]byte) []byte {
	if kind := rawjson.Kind(structured); kind == 0 || kind == 'n' || repeats(structured, texts) {
		return nil
	}
	var news rawjson.Object
	repeated := false
	for key, value := range rawjson.Members(structured) {
		if repeats(value, texts) {
			repeated = true
		} else {
			news = news.Raw(string(key), value)
		}
	}
	switch {
	case news == nil && rawjson.Kind(structured) == '{':
		return nil
	case repeated:
		return news.Bytes()
	}
	return structured
}

// repeats reports whether value says the same as one of texts, or as all of them in order.
func repeats(value []byte, texts [][]byte) bool {
	const mostCompared = 4 // a caption or two may stand beside the data
	for _, text := range texts[:min(len(texts), mostCompared)] {
		if says(value, text) {
			return true
		}
	}
	n := 0
	for element := range rawjson.Elements(value) {
		if n == len(texts) {
			return false
		}
		if inner := textOf(element); !says(element, texts[n]) && (inner == nil || !says(inner, texts[n])) {
			return false
		}
		n++
	}
	return n > 0
}

// says reports whether text is value: the string itself, or the same JSON however laid out.
func says(value, text []byte) bool {
	if rawjson.Kind(value) == '"' {
		return len(value) > len(text) && bytes.Equal(rawjson.Unquote(value), text)
	}
	text = bytes.TrimSpace(text)
	if bytes.Equal(value, text) {
		return true
	}
	seed := maphash.MakeSeed()
	return rawjson.Kind(value) == rawjson.Kind(text) && rawjson.Valid(text) && digest(seed, value, 0) == digest(seed, text, 0)
}

// digest hashes a value so that white space, escapes and the order of keys do not count.
func digest(seed maphash.Seed, value []byte, depth int) uint64 {
	kind := rawjson.Kind(value)
	sum := uint64(kind)
	switch {
	case kind == '"':
		sum += maphash.Bytes(seed, rawjson.Unquote(value))
	case kind == '{' && depth < maxDepth:
		for key, member := range rawjson.Members(value) {
			sum += maphash.Comparable(seed, [2]uint64{maphash.Bytes(seed, key), digest(seed, member, depth+1)})
		}
	case kind == '[' && depth < maxDepth:
		for element := range rawjson.Elements(value) {
			sum = maphash.Comparable(seed, [2]uint64{sum, digest(seed, element, depth+1)})
		}
	default:
		// One encoder writes 1.0 where another writes 1.
		sum = maphash.Bytes(seed, bytes.TrimSuffix(value, []byte(".0")))
	}
	return sum
}
