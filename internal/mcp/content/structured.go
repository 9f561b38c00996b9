package content

import (
	"bytes"
	"hash/maphash"
	"slices"

	"contextweaver/internal/base/rawjson"
)

// notJSON is the digest of a text that is not JSON.
const notJSON = 1

var seed = maphash.MakeSeed()

// withoutCopies returns structuredContent with a mark in place of each string that
// repeats the base64 of a block, bare or as a data URL, and the bytes that those took.
func withoutCopies(structured []byte, blocks []block) (rest []byte, copyBytes int) {
	const mark = `"(the data of a content block)"`
	if structured == nil {
		return nil, 0
	}
	originals := map[uint64][]byte{}
	for _, b := range blocks {
		if len(b.base64) > len(mark) {
			originals[maphash.Bytes(seed, b.base64)] = b.base64
		}
	}
	if len(originals) == 0 {
		return structured, 0
	}
	for {
		start := bytes.IndexByte(structured, '"')
		if start < 0 {
			return append(rest, structured...), copyBytes
		}
		end, _ := rawjson.SkipString(structured, start) // The cursor has checked it.
		data := rawjson.Unquote(structured[start:end])
		if bytes.HasPrefix(data, []byte("data:")) {
			_, data, _ = bytes.Cut(data, []byte(","))
		}
		if len(data) > 0 && bytes.Equal(data, originals[maphash.Bytes(seed, data)]) {
			rest = append(append(rest, structured[:start]...), mark...)
			copyBytes += end - start
		} else {
			rest = append(rest, structured[:end]...)
		}
		structured = structured[end:]
	}
}

// mirrors reports whether structuredContent is nothing but the list of blocks in a wrapper.
func mirrors(structured []byte, blocks []block) bool {
	isSame := func(element []byte, b block) bool {
		return digest(rawjson.NewCursor(element)) == digest(rawjson.NewCursor(b.raw))
	}
	for _, value := range rawjson.Members(structured) {
		if !slices.EqualFunc(slices.Collect(rawjson.Elements(value)), blocks, isSame) {
			return false
		}
	}
	return rawjson.Kind(structured) == '{'
}

// extraContent returns what structuredContent says that the text blocks do not, or
// nil. Servers repeat their text in it in many ways: as the same JSON, as a
// string or a list of blocks in a wrapper, or as a list with an item a block.
func extraContent(structured []byte, texts []text) []byte {
	kind := rawjson.Kind(structured)
	if kind == 0 || kind == 'n' || wrapsOnlyText(structured, texts) || repeats(structured, texts) {
		return nil
	}
	var extra rawjson.Object
	repeated := false
	for key, value := range rawjson.Members(structured) {
		if repeats(value, texts) {
			repeated = true
		} else {
			extra = extra.Raw(string(key), value)
		}
	}
	switch {
	case extra == nil && kind == '{':
		return nil
	case repeated:
		return extra.Bytes()
	}
	return structured
}

// wrapsOnlyText detects the commonest repetition without parsing:
// an object with one member, whose value is the only text.
func wrapsOnlyText(structured []byte, texts []text) bool {
	key, value, _ := bytes.Cut(bytes.TrimSuffix(structured, []byte("}")), []byte(":"))
	return len(texts) == 1 && rawjson.Kind(key) == '{' && bytes.Equal(bytes.TrimSpace(value), texts[0].quoted)
}

// repeats reports whether value says the same as one of texts, or as all of them in order.
func repeats(value []byte, texts []text) bool {
	const mostCompared = 4 // a caption or two may stand beside the data
	for i := range texts[:min(len(texts), mostCompared)] {
		if texts[i].equals(value) {
			return true
		}
	}
	n := 0
	for element := range rawjson.Elements(value) {
		if n == len(texts) {
			return false
		}
		same := texts[n].equals(element) || texts[n].equals(readBlock(rawjson.NewCursor(element)).text.quoted)
		if !same {
			return false
		}
		n++
	}
	return n > 0
}

// equals reports whether the text is value: the string itself, or the same JSON however laid out.
func (t *text) equals(value []byte) bool {
	switch kind := rawjson.Kind(value); {
	case kind == '"':
		if bytes.Equal(value, t.quoted) {
			return true
		}
		// Unquoting only shortens a string, so a short one need not be decoded.
		return len(value) > len(t.plain) && bytes.Equal(rawjson.Unquote(value), t.plain)
	case kind == 0 || kind != rawjson.Kind(t.plain):
		return false
	case bytes.Equal(value, bytes.TrimSpace(t.plain)):
		return true
	}
	if t.digest == 0 {
		t.digest = notJSON
		if rawjson.Valid(t.plain) {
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
