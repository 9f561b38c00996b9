package content

import (
	"encoding/json"
	"testing"
)

func TestPayloadHoldsEverythingOnce(t *testing.T) {
	for _, c := range []struct {
		name       string
		texts      []string
		structured string
		want       string
	}{
		{"same JSON, laid out otherwise", []string{"{\n \"b\": \"é\",\n \"a\": 1.0\n}"}, `{"a":1,"b":"\u00e9"}`, "{\n \"b\": \"é\",\n \"a\": 1.0\n}"},
		{"wrapped string", []string{"a\nb"}, `{"content":"a\nb"}`, "a\nb"},
		{"wrapped blocks", []string{"a"}, `{"content":[{"type":"text","text":"a"}]}`, "a"},
		{"an item a block", []string{`{"n": 1}`, `{"n": 2}`}, `{"result":[{"n":1},{"n":2}]}`, "{\"n\": 1}\n{\"n\": 2}"},
		{"after a caption", []string{"Found:", "[1, 2]"}, `{"rows":[1,2]}`, "Found:\n[1, 2]"},
		{"partly new", []string{"body\n"}, `{"content":"body\n","etag":"e1"}`, "body\n{\"etag\":\"e1\"}"},
		{"all new", []string{"Done."}, `{"rows": [1]}`, "Done.\n{\"rows\": [1]}"},
		{"another order of items", []string{"[1,2]"}, `{"r":[2,1]}`, "[1,2]\n{\"r\":[2,1]}"},
		{"a rounded id", []string{`{"id":9007199254740992}`}, `{"id":9007199254740993}`, "{\"id\":9007199254740992}\n{\"id\":9007199254740993}"},
		{"a second member after the wrapped string", []string{"a"}, `{"content":"a","n":"a "}`, "a\n{\"n\":\"a \"}"},
		{"a wrapper that escapes otherwise", []string{"é"}, `{"content": "\u00e9"}`, "é"},
		{"text that only starts like JSON", []string{`{"a":1} and more`}, `{"a":1}`, "{\"a\":1} and more\n{\"a\":1}"},
		{"no text", nil, `{"a":1}`, `{"a":1}`},
	} {
		raw := Text(c.texts...)
		raw = append(raw[:len(raw)-1], `,"structuredContent":`+c.structured+`}`...)
		if got := string(Split(raw).Payload); got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

func TestAnEmbeddedTextResourceIsText(t *testing.T) {
	parts := Split([]byte(`{"content":[{"type":"resource","resource":{"uri":"a","text":"file"}},{"type":"resource","resource":{"blob":"AA=="}}]}`))
	const want = `{"content":[{"type":"text","text":"s"},{"type":"resource","resource":{"blob":"AA=="}}]}`
	if got := string(parts.Replace("s")); string(parts.Payload) != "file" || got != want {
		t.Errorf("payload %q, replaced %s", parts.Payload, got)
	}
}

func FuzzAReplacedResultIsJSON(f *testing.F) {
	f.Add([]byte(`{"content":[{"type":"text","text":"[1]"},7],"structuredContent":{"a":[1]},"isError":true}`))
	f.Fuzz(func(t *testing.T, raw []byte) {
		for _, parts := range []Parts{Split(raw), SplitResource(raw)} {
			if replaced := parts.Replace("summary"); !json.Valid(replaced) {
				t.Fatalf("%q became %q", raw, replaced)
			}
		}
		if json.Valid(raw) && Split(raw).Failed != IsError(raw) {
			t.Fatalf("%q is an error only to one who asks so", raw)
		}
	})
}
