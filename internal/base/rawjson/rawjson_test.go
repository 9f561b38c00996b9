package rawjson

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"
	"unicode/utf8"
)

// FuzzAgreesWithEncodingJSON holds every reader and writer to the standard library's answer.
func FuzzAgreesWithEncodingJSON(f *testing.F) {
	for _, seed := range []string{
		``, ` `, `{}`, `[]`, `[1,]`, `{"a":1,}`, `{,}`, `{"a" 1}`, `{"a":1} x`, `-`, `-0`, `01`, `1.`, `1e`, `1E+5`, `tru`, `null`,
		`"a\u00e9\ud83d\ude00\ud83d x\/\b\f\n\r\t\\\""`, `"\x"`, `"\u12G4"`, "\"a long line\nbroken\"", `"unterminated, and long`,
		` { "z" : 9007199254740993 , "a\n" : [ 1.10 , { } , "語語語語語" ] } `, `[[1],{"a":[]},"x"]`,
		strings.Repeat("[", MaxDepth+1) + strings.Repeat("]", MaxDepth+1),
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		valid := json.Valid(data)
		if Valid(data) != valid {
			t.Fatalf("Valid(%q) = %v", data, !valid)
		}
		if whole := EachMember(data, func(_, _ []byte) bool { return true }); whole != (valid && Kind(data) == '{') {
			t.Fatalf("EachMember(%q) = %v", data, whole)
		}
		var back string
		err := json.Unmarshal(AppendString(nil, data), &back)
		changed := utf8.Valid(data) && back != string(data)
		if err != nil || changed {
			t.Fatalf("AppendString(%q) reads back as %q, %v", data, back, err)
		}
		unquoted := Unquote(bytes.TrimSpace(data))
		if valid && utf8.Valid(data) {
			checkParts(t, data, unquoted)
		}
	})
}

func checkParts(t *testing.T, data, unquoted []byte) {
	t.Helper()
	var text string
	if json.Unmarshal(data, &text) == nil && text != string(unquoted) {
		t.Fatalf("Unquote(%q) = %q, want %q", data, unquoted, text)
	}
	var want []json.RawMessage
	if json.Unmarshal(data, &want) != nil {
		return
	}
	n := 0
	for element := range Elements(data) {
		if !bytes.Equal(element, want[n]) {
			t.Fatalf("element %d of %q is %q", n, data, element)
		}
		n++
	}
	if n != len(want) {
		t.Fatalf("%q has %d elements, want %d", data, n, len(want))
	}
}

func TestEditingKeepsOrderAndSpelling(t *testing.T) {
	object := []byte(`{"z":9007199254740993,"m":{"k":"a\tb"},"a":1.10}`)
	for _, c := range []struct{ got, want string }{
		{string(Set(object, "m", nil)), `{"z":9007199254740993,"a":1.10}`},
		{string(Set(nil, "k", Array(Quote("<x>"), []byte("1")))), `{"k":["<x>",1]}`},
		{string(Without(object, "z", "m", "a").Bytes()), `{}`},
		{GetString(object, "m", "k"), "a\tb"},
		{string(Get(object, "z", "k")), ""},
	} {
		if c.got != c.want {
			t.Errorf("got %s, want %s", c.got, c.want)
		}
	}
}
