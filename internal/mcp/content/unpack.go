package content

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"slices"

	"contextweaver/internal/base/rawjson"
)

const (
	// maxBulkBytes is how much of links and blobs may stand beside a text, uncounted.
	maxBulkBytes = 1000
	// maxStoredBlobs is how many blobs of one result get a handle of their own.
	maxStoredBlobs = 16
)

// Size returns the bytes that a model would be sent, less images and audio.
func (p Parts) Size() int {
	size := p.bulk()
	for _, b := range p.blocks {
		if b.base64 == nil {
			size += len(b.text.plain)
		}
	}
	return size
}

// IsBulky reports whether more than a little of the result is in links, blobs
// or copies of media, so that its payload does not tell its size.
func (p Parts) IsBulky() bool { return p.bulk() > maxBulkBytes }

func (p Parts) bulk() int {
	size := p.copyBytes
	for _, b := range p.blocks {
		isPlainText := b.kind == readable && b.base64 == nil
		if !isPlainText && b.kind != media {
			size += len(b.raw)
		}
	}
	return size
}

// Unpack returns the parts of a bulky result with the bulk gone, and nothing lost.
// A binary blob is given to store, as base64, and a note with the handle takes
// its place. If many links and notes are left, they become a list in JSON Lines.
func (p Parts) Unpack(store func(data []byte) (handle string, err error)) Parts {
	p.blocks = slices.Clone(p.blocks)
	stored, leftBytes := 0, 0
	for i := range p.blocks {
		b := &p.blocks[i]
		if b.kind == binary && stored < maxStoredBlobs {
			stored++
			// A blob that cannot be stored stays, and shares the fate of the payload.
			if handle, err := store(b.base64); err == nil {
				*b = block{kind: other, raw: p.note(b.uri, b.describe(handle))}
			}
		}
		if b.isListed() {
			leftBytes += len(b.raw)
		}
	}
	if leftBytes > maxBulkBytes {
		p.listBlocks(store)
	}
	return p
}

func (b block) isListed() bool { return b.kind == other || b.kind == binary }

func (b block) describe(handle string) string {
	size := base64.RawStdEncoding.DecodedLen(len(bytes.TrimRight(b.base64, "=")))
	return fmt.Sprintf(`%s (%s, %d bytes) is binary. It is stored in base64; give {"$artifact":%q} to a tool that takes that.`,
		cmp.Or(b.uri, "A blob"), cmp.Or(b.mimeType, "unknown type"), size, handle)
}

// listBlocks turns the blocks that are neither text nor media into a list, a line for each.
// If the list is most of the result, it joins the payload. Otherwise it is stored apart,
// so that the text stays exact for queries and references.
func (p *Parts) listBlocks(store func(data []byte) (handle string, err error)) {
	var lines []byte
	count := 0
	for _, b := range p.blocks {
		if b.isListed() {
			lines = append(lines, rawjson.Compact(b.raw)...)
			lines = append(lines, '\n')
			count++
		}
	}
	p.blocks = slices.DeleteFunc(p.blocks, block.isListed)
	if len(lines) <= len(p.Payload) {
		if handle, err := store(lines); err == nil {
			note := fmt.Sprintf(`The result also has %d links or other blocks, one to a line: tool_view {"handle":%q}`,
				count, handle)
			p.blocks = append(p.blocks, block{kind: other, raw: p.note("", note)})
			return
		}
	}
	p.blocks = append(p.blocks, block{kind: readable, text: text{plain: lines}})
	p.Payload = join(p.texts())
}

// JSON puts the parts together again, with text blobs decoded. What stood only
// in structuredContent becomes a text block.
func (p Parts) JSON() json.RawMessage {
	blocks := make([][]byte, len(p.blocks))
	for i, b := range p.blocks {
		switch {
		case b.raw == nil:
			blocks[i] = p.note("", string(b.text.plain))
		case b.kind != readable || b.base64 == nil:
			blocks[i] = b.raw
		case p.isResource:
			blocks[i] = b.decoded(b.raw)
		default:
			blocks[i] = rawjson.Set(b.raw, "resource", b.decoded(rawjson.Get(b.raw, "resource")))
		}
	}
	return p.resultOf(blocks)
}

// decoded returns a resource with the block's text in place of its blob.
func (b block) decoded(resource []byte) []byte {
	return rawjson.Without(resource, "blob", "text").String("text", string(b.text.plain)).Bytes()
}
