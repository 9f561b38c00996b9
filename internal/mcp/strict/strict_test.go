package strict

import (
	"bytes"
	"testing"

	"contextweaver/internal/base/rawjson"
)

const soundTool = `{ "name":"a", "title":"A", "x":null, "icons":[{"src":"a.png","sizes":["any"]}], "_meta":{},
	"inputSchema":{"properties":{"n":{"maximum":9007199254740993,"items":true}},"type":"object","required":[]},
	"outputSchema":{"type":"object","properties":{"id":{"type":"string"}}}, "annotations":{"readOnlyHint":false}}`

func TestTool(t *testing.T) {
	const anyInput = `"inputSchema":{"type":"object"}`
	for definition, want := range map[string]string{
		soundTool:              soundTool,
		`{}`:                   `{` + anyInput + `}`,
		`{"inputSchema":null}`: `{` + anyInput + `}`,
		`{"inputSchema":{"type":["object"],"required":null,"properties":[]}}`: `{` + anyInput + `}`,
		`{"inputSchema":{"type":"object","required":["a",1],"properties":{"a":true,"b":false,"c":"string"}}}`: `{"inputSchema":` +
			`{"type":"object","required":["a"],"properties":{"a":{},"b":{"not":{}},"c":{}}}}`,
		`{"title":null,"_meta":[],"icons":[{"src":1},{"src":"a","theme":"red"}],` + anyInput + `}`: `{"icons":[{"src":"a"}],` + anyInput + `}`,
		`{"annotations":{"readOnlyHint":"true","title":"A"},"execution":null,` + anyInput + `}`:    `{"annotations":{"title":"A"},` + anyInput + `}`,
		`{"outputSchema":{"type":"object","properties":{"a":{"$ref":"#/a"}}},` + anyInput + `}`:    `{` + anyInput + `}`,
	} {
		if got := Tool([]byte(definition)); string(got) != want {
			t.Errorf("%s\n got %s\nwant %s", definition, got, want)
		}
	}
}

func TestOffer(t *testing.T) {
	for definition, want := range map[string]string{
		`{"uri":"a:b","name":null,"size":"9","mimeType":null}`:                                `{"uri":"a:b","name":"a:b"}`,
		`{"name":"p","arguments":[{"name":"a","required":null},{},"b"]}`:                      `{"name":"p","arguments":[{"name":"a"}]}`,
		`{"name":"r","annotations":{"audience":["all"],"priority":5,"lastModified":"today"}}`: `{"name":"r","annotations":{"audience":[]}}`,
		`{"name":"r","annotations":{"priority":0.5,"lastModified":"2026-01-02T03:04:05.6Z"}}`: `{"name":"r","annotations":{"priority":0.5,"lastModified":"2026-01-02T03:04:05.6Z"}}`,
	} {
		if got := Offer([]byte(definition), "a:b"); string(got) != want {
			t.Errorf("%s\n got %s\nwant %s", definition, got, want)
		}
	}
}

// FuzzTool holds that a mended tool is JSON, and needs no more mending.
func FuzzTool(f *testing.F) {
	f.Add([]byte(soundTool))
	f.Add([]byte(`{"inputSchema":{"required":[1]},"inputSchema":7,"icons":[[]]}`))
	f.Fuzz(func(t *testing.T, definition []byte) {
		if rawjson.Kind(definition) != '{' || !rawjson.Valid(definition) {
			return
		}
		mended := Tool(definition)
		if !rawjson.Valid(mended) || !bytes.Equal(Tool(mended), mended) {
			t.Fatalf("%s became %s", definition, mended)
		}
	})
}
