package rules

import (
	"slices"
	"strings"
	"testing"
)

// layers has the module's groups, from the top down. A package may import those
// of its own layer and of any below it.
var layers = [][]string{
	{"cmd", "examples", "benchmarks", "internal/dev"},
	{"internal/cli"},
	{"gateway"},
	{"internal/app"},
	{"internal/memory"},
	{"internal/govern"},
	{"upstream"},
	{"internal/mcp"},
	{"firewall", "artifacts", "router", "prompt"},
	{"internal/results"},
	{"internal/search"},
	{"internal/store"},
	{"catalog", "catalogs"},
	{"internal/base"},
}

// bans are the imports that the order of layers allows, and the design does not.
var bans = []struct{ from, to, reason string }{
	{"internal/govern", "internal/mcp", "governance must work with no MCP connection"},
	{"internal/memory", "internal/mcp", "memory must work with no MCP connection"},
}

func isWithin(path, group string) bool {
	return path == group || strings.HasPrefix(path, group+"/")
}

// layerOf returns the index of a package's layer, or -1.
func layerOf(path string) int {
	return slices.IndexFunc(layers, func(groups []string) bool {
		return slices.ContainsFunc(groups, func(group string) bool { return isWithin(path, group) })
	})
}

func TestImportsRunOneWay(t *testing.T) {
	for _, p := range packages(t, everyPackage) {
		from := p.path()
		if layerOf(from) < 0 {
			t.Errorf("%s is in no group: move it into one of those in layers_test.go", from)
			continue
		}
		for _, imported := range p.Imports {
			to, ours := strings.CutPrefix(imported, module)
			if !ours {
				continue
			}
			if layerOf(to) < layerOf(from) {
				t.Errorf("%s imports %s, which is above it: move what it needs down, or pass it in", from, to)
			}
			for _, ban := range bans {
				if isWithin(from, ban.from) && isWithin(to, ban.to) {
					t.Errorf("%s imports %s: %s", from, to, ban.reason)
				}
			}
		}
	}
}
