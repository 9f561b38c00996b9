package rawjson

import (
	"bytes"
	"encoding/json"
	"iter"
)

// Kind returns the first byte of a value: '{', '[', '"', 't', 'f', 'n', '-' or
// a digit. It is 0 for no value.
func Kind(value []byte) byte {
	return at(value, SkipSpace(value, 0))
}

// Members yields the unquoted key and the raw value of each member of an
// object, in order, duplicates included. Anything else yields nothing.
func Members(object []byte) iter.Seq2[[]byte, []byte] {
	return func(yield func(key, value []byte) bool) { EachMember(object, yield) }
}

// EachMember calls visit like [Members], and reports whether it went through
// the whole of one valid object, which saves a second pass with [Valid].
func EachMember(object []byte, visit func(key, value []byte) bool) bool {
	c := NewCursor(object)
	if c.Kind() != '{' {
		return false
	}
	for key := range c.Members() {
		if value := c.Value(); value == nil || !visit(key, value) {
			return false
		}
	}
	return !c.broken && SkipSpace(object, c.i) == len(object)
}

// Elements yields the raw elements of an array. Anything else yields nothing.
func Elements(array []byte) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		c := NewCursor(array)
		for range c.Elements() {
			if element := c.Value(); element == nil || !yield(element) {
				return
			}
		}
	}
}

// Get returns the raw value at a path of object keys, or nil. Of duplicate
// keys it takes the first.
func Get(value []byte, path ...string) []byte {
	for _, want := range path {
		object := value
		value = nil
		for key, member := range Members(object) {
			if string(key) == want {
				value = member
				break
			}
		}
	}
	return value
}

// GetString returns the string at a path of object keys, or "" if there is none.
func GetString(value []byte, path ...string) string {
	return string(Unquote(Get(value, path...)))
}

// Compact returns a value without white space, or as it is if it is not valid.
func Compact(value []byte) []byte {
	var compact bytes.Buffer
	if json.Compact(&compact, value) != nil {
		return value
	}
	return compact.Bytes()
}
