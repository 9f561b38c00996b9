package snapshot

import (
	"cmp"
	"fmt"
	"slices"

	"contextweaver/catalog"
	"contextweaver/internal/base/rawjson"
)

// A Change is one way in which a tool differs between two catalogs.
type Change struct {
	ToolID string `json:"tool_id"`
	// Kind is added, removed, description, schema, output_schema or annotations.
	Kind   string `json:"kind"`
	Detail string `json:"detail,omitempty"`
	// Breaking is set if a call that worked before may fail now.
	Breaking bool `json:"breaking"`
}

// Diff returns the changes from one catalog to another, in order of tool.
func Diff(before, after *catalog.Catalog) []Change {
	changes := []Change{}
	for _, old := range before.Tools() {
		if now, ok := after.Tool(old.ID); ok {
			changes = append(changes, diffTool(old, now)...)
		} else {
			changes = append(changes, Change{ToolID: old.ID, Kind: "removed", Breaking: true})
		}
	}
	for _, now := range after.Tools() {
		if _, ok := before.Tool(now.ID); !ok {
			changes = append(changes, Change{ToolID: now.ID, Kind: "added"})
		}
	}
	slices.SortStableFunc(changes, func(a, b Change) int { return cmp.Compare(a.ToolID, b.ToolID) })
	return changes
}

func diffTool(old, now *catalog.Tool) (changes []Change) {
	add := func(kind, detail string, breaking bool) {
		changes = append(changes, Change{ToolID: old.ID, Kind: kind, Detail: detail, Breaking: breaking})
	}
	if old.Description != now.Description {
		add("description", excerpts(old.Description, now.Description), false)
	}
	diffSchema("", decode(old.InputSchema), decode(now.InputSchema), func(detail string, breaking bool) {
		add("schema", detail, breaking)
	})
	if !same(decode(rawjson.Get(old.Raw, "outputSchema")), decode(rawjson.Get(now.Raw, "outputSchema"))) {
		add("output_schema", "", false)
	}
	if old.ReadOnly && !now.ReadOnly {
		add("annotations", "no longer read-only", true)
	} else if !same(decode(old.Annotations), decode(now.Annotations)) {
		add("annotations", fmt.Sprintf("%s → %s", show(decode(old.Annotations)), show(decode(now.Annotations))), false)
	}
	return changes
}

// excerpts shows two texts from where they first differ, since an added instruction may hide at the end of a long one.
func excerpts(old, now string) string {
	const context, maxRunes = 20, 200
	a, b := []rune(old), []rune(now)
	common := 0
	for common < min(len(a), len(b)) && a[common] == b[common] {
		common++
	}
	start := max(0, common-context)
	excerpt := func(text []rune) string {
		end := min(len(text), start+maxRunes)
		part := string(text[start:end])
		if start > 0 {
			part = "…" + part
		}
		if end < len(text) {
			part += "…"
		}
		return part
	}
	return fmt.Sprintf("%q → %q", excerpt(a), excerpt(b))
}
