package content

import (
	"bytes"
	"encoding/base64"
	"strings"
	"unicode/utf8"

	"contextweaver/internal/base/rawjson"
)

// A kind says what a block is to a model.
type kind int

const (
	other    kind = iota // a link, or a block of a type that we do not know
	readable             // text, a document, or a blob that holds text
	media                // an image or audio, which a model takes as such
	binary               // any other blob
)

// A block is an element of a tool's content, or of a resource's contents.
type block struct {
	kind          kind
	raw           []byte // nil for a text that no block had
	text          text
	uri, mimeType string // of a resource
	base64        []byte // the data of media or of a blob
}

// A text is the text of one block, both as a JSON string and decoded.
type text struct {
	quoted, plain []byte
	digest        uint64 // of plain as JSON; 0 until it is needed
}

func textFrom(quoted []byte) text { return text{quoted: quoted, plain: rawjson.Unquote(quoted)} }

// readBlock reads a block of a tool's result.
func readBlock(c *rawjson.Cursor) block {
	var blockType, quoted, data []byte
	var resource block
	for key := range c.Members() {
		switch {
		case string(key) == "type":
			blockType = rawjson.Unquote(c.Value())
		case string(key) == "text" && c.Kind() == '"':
			quoted = c.Value()
		case string(key) == "data":
			data = rawjson.Unquote(c.Value())
		case string(key) == "resource":
			resource = readResource(c)
		}
	}
	switch string(blockType) {
	case "text":
		if quoted != nil {
			return block{kind: readable, text: textFrom(quoted)}
		}
	case "image", "audio":
		return block{kind: media, base64: data}
	case "resource":
		return resource
	}
	return block{kind: other}
}

// readResource reads the contents of a resource.
func readResource(c *rawjson.Cursor) block {
	var b block
	var quoted []byte
	for key := range c.Members() {
		if c.Kind() != '"' {
			continue
		}
		switch string(key) {
		case "uri":
			b.uri = string(rawjson.Unquote(c.Value()))
		case "mimeType":
			b.mimeType = string(rawjson.Unquote(c.Value()))
		case "text":
			quoted = c.Value()
		case "blob":
			b.base64 = rawjson.Unquote(c.Value())
		}
	}
	switch {
	case b.base64 == nil && quoted != nil:
		b.kind, b.text = readable, textFrom(quoted)
	case b.base64 == nil || len(quoted) > len(`""`):
		b.kind = other // It has neither text nor blob, or both.
	case isMediaType(b.mimeType):
		b.kind = media
	default:
		b.decodeBlob()
	}
	return b
}

// isMediaType reports whether models take data of that type.
func isMediaType(mimeType string) bool {
	switch mimeType {
	case "image/png", "image/jpeg", "image/gif", "image/webp":
		return true
	}
	return strings.HasPrefix(mimeType, "audio/")
}

// decodeBlob tells text from binary data by the bytes, since servers call
// whatever they do not know application/octet-stream.
func (b *block) decodeBlob() {
	b.kind = binary
	data, err := base64.StdEncoding.AppendDecode(nil, b.base64)
	if err == nil && utf8.Valid(data) && bytes.IndexByte(data, 0) < 0 {
		b.kind, b.text = readable, text{plain: data}
	}
}
