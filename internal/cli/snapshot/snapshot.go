// Package snapshot writes catalogs for version control, and tells how two differ.
//
// It does the work of `contextweaver catalog`: [Live] reads a gateway's tools,
// [Marshal] writes them, and [Diff] compares two catalogs. Package catalog reads the files back.
package snapshot

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"

	"contextweaver/catalog"
	"contextweaver/internal/base/rawjson"
)

// Marshal returns a snapshot with servers and tools in order of name, and each definition as its server sent it.
func Marshal(servers []catalog.Server) ([]byte, error) {
	var entries [][]byte
	for _, server := range slices.SortedFunc(slices.Values(servers), byName) {
		var tools []json.RawMessage
		for _, tool := range slices.SortedFunc(slices.Values(server.Tools), byID) {
			tools = append(tools, tool.Raw)
		}
		entry := rawjson.Object{}.
			String("name", server.Name).
			String("description", server.Description).
			Raw("tools", rawjson.Array(tools...))
		entries = append(entries, entry.Bytes())
	}
	document := rawjson.Object{}.
		Raw("snapshot_format", []byte("1")).
		Raw("servers", rawjson.Array(entries...))
	var indented bytes.Buffer
	err := json.Indent(&indented, document.Bytes(), "", "  ")
	return append(indented.Bytes(), '\n'), err
}

func byName(a, b catalog.Server) int { return cmp.Compare(a.Name, b.Name) }

func byID(a, b *catalog.Tool) int { return cmp.Compare(a.ID, b.ID) }
