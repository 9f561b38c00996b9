package rawjson

import (
	"bytes"
	"slices"
)

// slack saves growing an object again for a short member or its closing brace.
const slack = 64

// An Object is a JSON object under construction. Its zero value is empty.
// Like append, its methods return the extended object.
type Object []byte

// Raw adds a member whose value is already JSON. An empty value adds nothing.
func (o Object) Raw(key string, value []byte) Object {
	if len(value) == 0 {
		return o
	}
	return append(o.key(key, len(value)), value...)
}

// String adds a member whose value is text.
func (o Object) String(key, text string) Object {
	return AppendString(o.key(key, len(text)), text)
}

// Bytes finishes the object.
func (o Object) Bytes() []byte {
	if len(o) == 0 {
		return []byte("{}")
	}
	return append(o, '}')
}

func (o Object) key(key string, valueLen int) Object {
	separator := byte(',')
	if len(o) == 0 {
		separator = '{'
	}
	if need := len(key) + valueLen + 8; cap(o)-len(o) < need {
		o = slices.Grow(o, need+slack)
	}
	return append(AppendString(append(o, separator), key), ':')
}

// Without starts an object from the members of another, less the named ones.
func Without(object []byte, keys ...string) Object {
	var o Object
	for key, value := range Members(object) {
		if !slices.Contains(keys, string(key)) {
			o = o.Raw(string(key), value)
		}
	}
	return o
}

// Set returns a copy of an object with one member replaced, added, or removed
// if value is empty.
func Set(object []byte, key string, value []byte) []byte {
	return Without(object, key).Raw(key, value).Bytes()
}

// Array joins raw values into a JSON array.
func Array[Value ~[]byte](values ...Value) []byte {
	size := len("[]")
	for _, value := range values {
		size += len(value) + len(",")
	}
	array := append(make([]byte, 0, size), '[')
	for i, value := range values {
		if i > 0 {
			array = append(array, ',')
		}
		array = append(array, value...)
	}
	return append(array, ']')
}

// Extend starts an object from a copy of another, without reading its members.
func Extend(object []byte) Object {
	open := bytes.TrimSpace(bytes.TrimSuffix(bytes.TrimSpace(object), []byte("}")))
	if len(open) <= len("{") {
		return nil
	}
	return append(make(Object, 0, len(open)+slack), open...)
}
