package project

import (
	"maps"
	"slices"
	"strings"
	"testing"
)

// layers has every package, from the top down. A package may import those of
// lower layers, and those that follow it in its own.
var layers = []struct{ name, packages string }{
	{"programs", `
		cmd/contextweaver internal/dist
		examples/full examples/handoff examples/live examples/multi examples/parts examples/route examples/serve
		examples/internal/company
		benchmarks/routing benchmarks/scorecard benchmarks/soak benchmarks/speed benchmarks/speed/relay benchmarks/team`},
	{"tests and their support", `
		internal/e2e internal/compat internal/project internal/testbed internal/testbed/mockserver
		internal/auth/authtest internal/oauth/oauthtest internal/store/postgres/pgtest internal/store/storetest`},
	{"the work of commands", `internal/demo internal/doctor internal/snapshot internal/install internal/backup`},
	{"gateway", `gateway`},
	{"what agents and people see", `
		internal/dashboard internal/builtin internal/batch internal/reference internal/front internal/telemetry`},
	{"what a config sets up", `internal/config internal/auth internal/oauth internal/semantic internal/state`},
	{"memory and governance", `
		internal/pack internal/pattern internal/episode internal/memory internal/learn internal/embed
		internal/approval internal/policy internal/event`},
	{"routing, servers and prompts", `
		router internal/suggest prompt
		upstream internal/supervise internal/link internal/process internal/wire`},
	{"tools and results", `
		catalogs catalog internal/schema
		artifacts internal/view internal/jq internal/artifact
		firewall internal/summary internal/result`},
	{"foundations", `
		internal/recall internal/store/postgres internal/store
		internal/records internal/search internal/tokens`},
	{"small tools", `
		internal/identity internal/alias internal/atomicfile internal/fault internal/glob internal/oneline internal/redact internal/serverid internal/version
		internal/rawjson internal/sleep`},
}

type place struct {
	layer string
	depth int
}

func TestImportsRunOneWay(t *testing.T) {
	places := map[string]place{}
	for _, layer := range layers {
		for path := range strings.FieldsSeq(layer.packages) {
			if _, twice := places[path]; twice {
				t.Fatalf("%s is in the table of layers twice", path)
			}
			places[path] = place{layer.name, len(places)}
		}
	}
	unseen := maps.Clone(places)
	for _, p := range packages(t, func(listing) bool { return true }) {
		from, placed := places[p.path()]
		if delete(unseen, p.path()); !placed {
			t.Errorf("%s is in no layer: add it to the table in layers_test.go, after all that import it and before all that it imports", p.path())
			continue
		}
		for _, imported := range p.Imports {
			path, ours := strings.CutPrefix(imported, module)
			if to, placed := places[path]; ours && placed && to.depth < from.depth {
				t.Errorf("%s (%s) imports %s (%s), which is above it: move what it needs down, or pass it in", p.path(), from.layer, path, to.layer)
			}
		}
	}
	for _, path := range slices.Sorted(maps.Keys(unseen)) {
		t.Errorf("%s is gone: take it out of the table in layers_test.go", path)
	}
}
