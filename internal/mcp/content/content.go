// Package content takes the result of a tool call apart into the text that a
// model would read and everything else, and puts one together again.
//
// Start with [Split], and use [Parts.Replace] to put a summary in the text's place.
// [Text] and [Error] build the results of the gateway's own tools.
package content

import (
	"encoding/json"
	"slices"

	"contextweaver/internal/base/rawjson"
)

// Text returns a result with one text block for each of texts.
func Text(texts ...string) json.RawMessage {
	blocks := make([][]byte, len(texts))
	for i, text := range texts {
		blocks[i] = textBlock(text)
	}
	return rawjson.Object{}.Raw("content", rawjson.Array(blocks...)).Bytes()
}

// Error returns a result that reports a failure.
func Error(text string) json.RawMessage {
	return rawjson.Extend(Text(text)).Raw("isError", []byte("true")).Bytes()
}

// IsError reports whether a result reports a failure.
func IsError(raw json.RawMessage) bool { return rawjson.Kind(rawjson.Get(raw, "isError")) == 't' }

func textBlock(text string) []byte {
	return rawjson.Object{}.String("type", "text").String("text", text).Bytes()
}

// Parts is a result taken apart.
type Parts struct {
	// Payload is the text of every block, then what stood only in
	// structuredContent, each starting on a new line.
	Payload []byte
	// Failed is what [IsError] would say.
	Failed bool

	uri    []byte         // of a resource; nil for a tool's result
	media  [][]byte       // blocks that are not text
	others rawjson.Object // isError, _meta and fields that we do not know
}

// Split takes a result apart.
func Split(raw json.RawMessage) Parts {
	var parts Parts
	var texts []text
	var structured []byte
	c := rawjson.NewCursor(raw)
	for key := range c.Members() {
		switch string(key) {
		case "content":
			for range c.Elements() {
				var quoted []byte
				block := c.Span(func() { quoted = textOf(c) })
				if quoted != nil {
					texts = append(texts, text{quoted: quoted, plain: rawjson.Unquote(quoted)})
				} else if block != nil {
					parts.media = append(parts.media, block)
				}
			}
		case "structuredContent":
			structured = c.Value()
		default:
			parts.others = parts.others.Raw(string(key), c.Value())
		}
	}
	if extra := extraContent(structured, texts); extra != nil {
		texts = append(texts, text{plain: extra})
	}
	parts.Payload = join(texts)
	parts.Failed = IsError(parts.others.Bytes())
	return parts
}

// SplitResource takes the result of resources/read apart.
func SplitResource(raw json.RawMessage) Parts {
	var parts Parts
	var texts []text
	c := rawjson.NewCursor(raw)
	for key := range c.Members() {
		if string(key) != "contents" {
			parts.others = parts.others.Raw(string(key), c.Value())
			continue
		}
		for range c.Elements() {
			var quoted []byte
			content := c.Span(func() { quoted = textMember(c) })
			if quoted != nil {
				texts = append(texts, text{plain: rawjson.Unquote(quoted)})
				if parts.uri == nil {
					parts.uri = rawjson.Quote(rawjson.GetString(content, "uri"))
				}
			} else if content != nil {
				parts.media = append(parts.media, content)
			}
		}
	}
	parts.Payload = join(texts)
	return parts
}

// A text is the text of one block, both as a JSON string and decoded.
type text struct {
	quoted, plain []byte
	digest        uint64 // of plain as JSON; 0 until it is needed
}

// textOf reads a block, and returns the raw string of a text block or of an embedded text resource, or nil.
func textOf(c *rawjson.Cursor) []byte {
	var kind, own, embedded []byte
	for key := range c.Members() {
		switch {
		case string(key) == "type":
			kind = rawjson.Unquote(c.Value())
		case string(key) == "text" && c.Kind() == '"':
			own = c.Value()
		case string(key) == "resource":
			embedded = textMember(c)
		}
	}
	switch string(kind) {
	case "text":
		return own
	case "resource":
		return embedded
	}
	return nil
}

// textMember reads a resource, and returns the raw string of its text, or nil.
func textMember(c *rawjson.Cursor) (quoted []byte) {
	for key := range c.Members() {
		if string(key) == "text" && c.Kind() == '"' {
			quoted = c.Value()
		}
	}
	return quoted
}

// join puts texts together, each starting on a new line.
func join(texts []text) []byte {
	if len(texts) == 1 {
		return texts[0].plain
	}
	size := 0
	for _, t := range texts {
		size += len(t.plain) + 1
	}
	joined := make([]byte, 0, size)
	for _, t := range texts {
		if len(joined) > 0 && joined[len(joined)-1] != '\n' {
			joined = append(joined, '\n')
		}
		joined = append(joined, t.plain...)
	}
	return joined
}

// HasMedia reports whether there are blocks that are not text.
func (p Parts) HasMedia() bool { return len(p.media) > 0 }

// Replace returns the result with text in place of its payload.
func (p Parts) Replace(text string) json.RawMessage {
	key, block := "content", textBlock(text)
	if p.uri != nil {
		key = "contents"
		block = rawjson.Object{}.Raw("uri", p.uri).String("mimeType", "text/plain").String("text", text).Bytes()
	}
	blocks := append([][]byte{block}, p.media...)
	return slices.Clone(p.others).Raw(key, rawjson.Array(blocks...)).Bytes()
}
