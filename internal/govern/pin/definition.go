package pin

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"slices"

	"github.com/klauspost/compress/s2"

	"contextweaver/catalog"
	"contextweaver/internal/base/rawjson"
)

// An Offer is all that a server gives a model to read about its tools.
type Offer struct {
	Description  string
	Instructions string
	Tools        []*catalog.Tool
}

// A definition is the JSON of one tool, or of what the server says about itself.
type definition struct {
	name string
	json []byte
}

// aboutServer is the name of the definition that has the server's description and instructions. No tool has it.
const aboutServer = ""

// definitions returns the parts of an offer. Of tools with one name only the first counts, as in a catalog.
func (o Offer) definitions() []definition {
	all := make([]definition, 0, len(o.Tools)+1)
	if o.Description != "" || o.Instructions != "" {
		about := rawjson.Object{}.String("description", o.Description).String("instructions", o.Instructions)
		all = append(all, definition{name: aboutServer, json: about.Bytes()})
	}
	seen := make(map[string]bool, len(o.Tools))
	for _, tool := range o.Tools {
		if !seen[tool.Name] {
			seen[tool.Name] = true
			all = append(all, definition{name: tool.Name, json: tool.Raw})
		}
	}
	return all
}

// checksum covers an offer byte for byte, which is much quicker than to hash its meaning.
func (o Offer) checksum() string {
	sum := sha256.New()
	sum.Write(rawjson.Array(rawjson.Quote(o.Description), rawjson.Quote(o.Instructions)))
	for _, tool := range o.Tools {
		sum.Write(tool.Raw)
	}
	return hex.EncodeToString(sum.Sum(nil))
}

// hashOf covers definitions, whatever their spacing, escapes and order of keys.
func hashOf(definitions ...definition) string {
	sum := sha256.New()
	for _, d := range definitions {
		sum.Write(canonical(d.json))
	}
	return hex.EncodeToString(sum.Sum(nil))
}

func (d definition) equal(other definition) bool {
	if bytes.Equal(d.json, other.json) {
		return true
	}
	return other.json != nil && bytes.Equal(canonical(d.json), canonical(other.json))
}

func byName(definitions []definition) map[string]definition {
	named := make(map[string]definition, len(definitions))
	for _, d := range definitions {
		named[d.name] = d
	}
	return named
}

// packed is a JSON object of definitions by name, compressed with S2.
type packed []byte

func pack(definitions []definition) packed {
	if len(definitions) == 0 {
		return nil
	}
	size := 0
	for _, d := range definitions {
		size += len(d.name) + len(d.json) + len(`,"":`)
	}
	object := slices.Grow(rawjson.Object{}, size+1)
	for _, d := range definitions {
		object = object.Raw(d.name, d.json)
	}
	return s2.Encode(nil, object.Bytes())
}

// unpack returns no definitions if they are damaged.
func (p packed) unpack() []definition {
	object, _ := s2.Decode(nil, p)
	var definitions []definition
	for name, value := range rawjson.Members(object) {
		definitions = append(definitions, definition{name: string(name), json: value})
	}
	return definitions
}
