// Package content takes the result of a tool call apart into the text that a
// model would read and everything else, and puts one together again.
//
// Start with [Split], and use [Parts.Replace] to put a summary in the text's place.
// [Parts.Unpack] deals with what is large in blocks of other kinds.
// [Text] and [Error] build the results of the gateway's own tools.
package content

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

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

	isResource  bool   // it answers resources/read
	resourceURI string // of the first of its contents
	blocks      []block
	copyBytes   int            // of the blocks' base64, repeated in structuredContent
	others      rawjson.Object // isError, _meta and fields that we do not know
}

// Split takes a result apart.
func Split(raw json.RawMessage) Parts {
	var parts Parts
	var structured []byte
	c := rawjson.NewCursor(raw)
	for key := range c.Members() {
		switch string(key) {
		case "content":
			parts.readBlocks(c, readBlock)
		case "structuredContent":
			structured = c.Value()
		default:
			parts.others = parts.others.Raw(string(key), c.Value())
		}
	}
	rest, copyBytes := withoutCopies(structured, parts.blocks)
	parts.copyBytes = copyBytes
	if (copyBytes > 0 || parts.HasMedia()) && mirrors(structured, parts.blocks) {
		rest = nil
	}
	if extra := extraContent(rest, parts.texts()); extra != nil {
		parts.blocks = append(parts.blocks, block{kind: readable, text: text{plain: extra}})
	}
	parts.Payload = join(parts.texts())
	parts.Failed = IsError(parts.others.Bytes())
	return parts
}

// SplitResource takes the result of resources/read apart.
func SplitResource(raw json.RawMessage) Parts {
	parts := Parts{isResource: true}
	c := rawjson.NewCursor(raw)
	for key := range c.Members() {
		if string(key) == "contents" {
			parts.readBlocks(c, readResource)
		} else {
			parts.others = parts.others.Raw(string(key), c.Value())
		}
	}
	if len(parts.blocks) > 0 {
		parts.resourceURI = parts.blocks[0].uri
	}
	parts.Payload = join(parts.texts())
	return parts
}

func (p *Parts) readBlocks(c *rawjson.Cursor, read func(*rawjson.Cursor) block) {
	for range c.Elements() {
		var b block
		raw := c.Span(func() { b = read(c) })
		if raw != nil {
			b.raw = raw
			p.blocks = append(p.blocks, b)
		}
	}
}

func (p Parts) texts() (texts []text) {
	for _, b := range p.blocks {
		if b.kind == readable {
			texts = append(texts, b.text)
		}
	}
	return texts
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

// Labelled returns the parts with the line "==> URI <==" before each document
// of the payload. A document that is the whole payload stays exactly as it is,
// so that it can be passed on; [Parts.SoleURI] names it.
func (p Parts) Labelled() Parts {
	if len(p.texts()) < 2 {
		return p
	}
	var texts []text
	inDocument := false
	for _, b := range p.blocks {
		if b.kind != readable {
			continue
		}
		switch {
		case b.uri != "":
			texts = append(texts, label(b.uri))
		case inDocument:
			texts = append(texts, label("(rest of the result)"))
		}
		inDocument = b.uri != ""
		texts = append(texts, b.text)
	}
	p.Payload = join(texts)
	return p
}

var lineBreaks = strings.NewReplacer("\n", "%0A", "\r", "%0D")

func label(name string) text { return text{plain: []byte("==> " + lineBreaks.Replace(name) + " <==")} }

// SoleURI returns the URI of an embedded document that is the whole payload, or "".
func (p Parts) SoleURI() string {
	if p.isResource || len(p.texts()) != 1 {
		return ""
	}
	return lineBreaks.Replace(p.firstURI())
}

func (p Parts) firstURI() string {
	for _, b := range p.blocks {
		if b.kind == readable && b.uri != "" {
			return b.uri
		}
	}
	return ""
}

// HasMedia reports whether there are blocks that are not text.
func (p Parts) HasMedia() bool {
	return slices.ContainsFunc(p.blocks, func(b block) bool { return b.kind != readable })
}

// Replace returns the result with text in place of its payload.
func (p Parts) Replace(text string) json.RawMessage {
	blocks := [][]byte{p.note(p.firstURI(), text)}
	for _, b := range p.blocks {
		if b.kind != readable {
			blocks = append(blocks, b.raw)
		}
	}
	return p.resultOf(blocks)
}

// note returns a block with a text of our own, which stands for what is at uri.
func (p Parts) note(uri, text string) []byte {
	if p.isResource {
		uri = cmp.Or(uri, p.resourceURI) // MCP requires one
		return rawjson.Object{}.String("uri", uri).String("mimeType", "text/plain").String("text", text).Bytes()
	}
	return textBlock(text)
}

func (p Parts) resultOf(blocks [][]byte) json.RawMessage {
	key := "content"
	if p.isResource {
		key = "contents"
	}
	return slices.Clone(p.others).Raw(key, rawjson.Array(blocks...)).Bytes()
}
