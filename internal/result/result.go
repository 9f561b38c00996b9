// Package result takes the result of a tool call apart into the text that a
// model would read and everything else, and puts one together again.
package result

import (
	"encoding/json"
	"slices"

	"contextweaver/internal/rawjson"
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

	uri    []byte         // of a resource; nil for a tool's result
	media  [][]byte       // blocks that are not text
	others rawjson.Object // isError, _meta and fields that we do not know
}

// Split takes a result apart.
func Split(raw json.RawMessage) Parts {
	var parts Parts
	var texts [][]byte
	var structured []byte
	for key, value := range rawjson.Members(raw) {
		switch string(key) {
		case "content":
			for block := range rawjson.Elements(value) {
				if text := textOf(block); text != nil {
					texts = append(texts, rawjson.Unquote(text))
				} else {
					parts.media = append(parts.media, block)
				}
			}
		case "structuredContent":
			structured = value
		default:
			parts.others = parts.others.Raw(string(key), value)
		}
	}
	if news := beyond(structured, texts); news != nil {
		texts = append(texts, news)
	}
	parts.Payload = join(texts)
	return parts
}

// SplitResource takes the result of resources/read apart.
func SplitResource(raw json.RawMessage) Parts {
	parts := Parts{others: rawjson.Without(raw, "contents")}
	var texts [][]byte
	for content := range rawjson.Elements(rawjson.Get(raw, "contents")) {
		text := rawjson.Get(content, "text")
		if rawjson.Kind(text) != '"' {
			parts.media = append(parts.media, content)
			continue
		}
		if texts = append(texts, rawjson.Unquote(text)); parts.uri == nil {
			parts.uri = rawjson.Quote(rawjson.GetString(content, "uri"))
		}
	}
	parts.Payload = join(texts)
	return parts
}

// textOf returns the raw string of a text block or of an embedded text resource, or nil.
func textOf(block []byte) []byte {
	var kind string
	var text, resource []byte
	for key, value := range rawjson.Members(block) {
		switch string(key) {
		case "type":
			kind = string(rawjson.Unquote(value))
		case "text":
			text = value
		case "resource":
			resource = value
		}
	}
	if kind == "resource" {
		text = rawjson.Get(resource, "text")
	} else if kind != "text" {
		return nil
	}
	if rawjson.Kind(text) != '"' {
		return nil
	}
	return text
}

// join puts texts together, each starting on a new line.
func join(texts [][]byte) []byte {
	if len(texts) == 1 {
		return texts[0]
	}
	size := 0
	for _, text := range texts {
		size += len(text) + 1
	}
	joined := make([]byte, 0, size)
	for _, text := range texts {
		if len(joined) > 0 && joined[len(joined)-1] != '\n' {
			joined = append(joined, '\n')
		}
		joined = append(joined, text...)
	}
	return joined
}

// HasMedia reports whether there are blocks that are not text.
func (p Parts) HasMedia() bool { return len(p.media) > 0 }

// Replace returns the result with text in place of its payload.
func (p Parts) Replace(text string) json.RawMessage {
	key, block := "content", textBlock(text)
	if p.uri != nil {
		key, block = "contents", rawjson.Object{}.Raw("uri", p.uri).String("mimeType", "text/plain").String("text", text).Bytes()
	}
	return slices.Clone(p.others).Raw(key, rawjson.Array(append([][]byte{block}, p.media...)...)).Bytes()
}
