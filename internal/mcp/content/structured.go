package content

import (
	"bytes"
	"hash/maphash"

	"contextweaver/internal/base/rawjson"
)

// notJSON is the digest of a text that has none.
const notJSON = 1

var seed = maphash.MakeSeed()

// beyond returns what structuredContent says that the text blocks do not, or
// nil. Servers repeat their text in it in many ways: as the same JSON, as a
// string or a list of blocks in a wrapper, or as a list with an item a block.
func beyond(structured []byte, texts []text) []byte {
	kind := rawjson.Kind(structured)
	if kind == 0 || kind == 'n' || wraps(structured, texts) || repeats(structured, texts) {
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
	case news == nil && kind == '{':
		return nil
	case repeated:
		return news.Bytes()
	}
	return structured
}

// wraps knows the commonest case without parsing: one member, whose value is the one text as it was written.
func wraps(structured []byte, texts []text) bool {
	key, value, _ := bytes.Cut(bytes.TrimSuffix(structured, []byte("}")), []byte(":"))
	return len(texts) == 1 && rawjson.Kind(key) == '{' && bytes.Equal(bytes.TrimSpace(value), texts[0].quoted)
}

// repeats reports whether value says the same as one of texts, or as all of them in order.
func repeats(value []byte, texts []text) bool {
	const mostCompared = 4 // a caption or two may stand beside the data
	for i := range texts[:min(len(texts), mostCompared)] {
		if texts[i].is(value) {
			return true
		}
	}
	n := 0
	for element := range rawjson.Elements(value) {
		if n == len(texts) || !texts[n].is(element) && !texts[n].is(textOf(rawjson.NewCursor(element))) {
			return false
		}
		n++
	}
	return n > 0
}

// is reports whether the text is value: the string itself, or the same JSON however laid out.
func (t *text) is(value []byte) bool {
	switch kind := rawjson.Kind(value); {
	case kind == '"':
		return bytes.Equal(value, t.quoted) || len(value) > len(t.plain) && bytes.Equal(rawjson.Unquote(value), t.plain)
	case kind == 0 || kind != rawjson.Kind(t.plain):
		return false
	case bytes.Equal(value, bytes.TrimSpace(t.plain)):
		return true
	}
	if t.digest == 0 {
		if t.digest = notJSON; rawjson.Valid(t.plain) {
			t.digest = digest(rawjson.NewCursor(t.plain))
		}
	}
	return t.digest != notJSON && t.digest == digest(rawjson.NewCursor(value))
}

// digest hashes the value ahead so that white space, escapes and the order of keys do not count.
func digest(c *rawjson.Cursor) uint64 {
	sum := uint64(c.Kind())
	switch c.Kind() {
	case '"':
		sum += maphash.Bytes(seed, rawjson.Unquote(c.Value()))
	case '{':
		for key := range c.Members() {
			sum += maphash.Comparable(seed, [2]uint64{maphash.Bytes(seed, key), digest(c)})
		}
	case '[':
		for range c.Elements() {
			sum = maphash.Comparable(seed, [2]uint64{sum, digest(c)})
		}
	default:
		// One encoder writes 1.0 where another writes 1.
		sum = maphash.Bytes(seed, bytes.TrimSuffix(c.Value(), []byte(".0")))
	}
	return sum
}
