package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"contextweaver/internal/dev/testbed"
)

// parcels returns a CSV table whose ids a float64 cannot hold.
func parcels() string {
	var table strings.Builder
	table.WriteString("id,city,grams\n")
	for n := range int64(1000) {
		fmt.Fprintf(&table, "%d,town %d,%d\n", 1<<62+n, n, 100+n)
	}
	return table.String()
}

func TestQueriesOverAStoredTable(t *testing.T) {
	r := newRig(t, nil)
	handle := r.load(parcels()).Handle()
	if got := r.View(handle, "jq", `.[] | select(.grams == 103) | .id`).OK(); got != "4611686018427387907\n" {
		t.Errorf("got %q", got)
	}
	r.View(handle, "search", "how heavy is the parcel for town 777").OK("877")
	r.View(handle, "jq", ".[").Refused("VIEW_FAILED")
	r.Call("tool_view", object{"handle": handle, "jq": ".", "grep": "x"}).Refused("VIEW_FAILED")
}

func TestAResultGoesFromToolToToolByReference(t *testing.T) {
	r := newRig(t, nil)
	handle, path := r.load(parcels()).Handle(), filepath.Join(t.TempDir(), "copy")
	r.Execute("mock.save", object{"path": path, "content": object{"$artifact": handle}}).OK()
	if saved, _ := os.ReadFile(path); string(saved) != parcels() {
		t.Errorf("the copy has %d bytes, and differs", len(saved))
	}
	r.Execute("mock.order", object{"part": object{"$artifact": handle, "lines": "1"}, "quantity": object{"$artifact": handle, "jq": ".[1].id"}}).
		OK(`{"part":"id,city,grams\n","quantity":4611686018427387905}`)

	r.Execute("mock.order", object{"part": "a", "quantity": object{"$artifact": handle, "jq": ".[1].city"}}).Refused("ARGS_INVALID", "quantity")
	r.Execute("mock.say", object{"text": object{"$artifact": handle, "jq": ".[].city"}}).Refused("VIEW_FAILED")
	r.Execute("mock.say", object{"text": object{"$artifact": "artifact:gone"}}).Refused("ARTIFACT_NOT_FOUND")
	r.Call("tool_execute_readonly", object{"tool_id": "mock.say", "args": object{"text": object{"$artifact": handle}}}).Refused("NOT_READ_ONLY")
	r.wantRuns("say", 0)
}

func TestAnExpiredHandleNamesTheCallToRepeat(t *testing.T) {
	r := newRig(t, object{"store": object{"retention": "1s"}})
	path := testbed.WriteFile(t, "parcels.csv", parcels())
	handle := r.Execute("mock.load", object{"path": path}).Handle()
	testbed.Eventually(t, "the artifact expires", func() bool { return strings.HasPrefix(r.View(handle, "lines", "1").Text(), "ARTIFACT") })
	r.View(handle, "lines", "1").Refused("ARTIFACT_EXPIRED", "mock.load", path)
}

func TestCodeAboutToBeEditedPassesWhole(t *testing.T) {
	var source strings.Builder
	source.WriteString("import math\n\n")
	for n := range 200 {
		fmt.Fprintf(&source, "def area_%d(radius):\r\n    if radius < 0:\r\n        raise ValueError(radius)\r\n    return math.pi * %d\r\n\r\n", n, n)
	}
	r := newRig(t, nil)
	if r.load(source.String()).OK() != source.String() {
		t.Error("the source was changed")
	}
	args := object{"path": testbed.WriteFile(t, "source", source.String())}
	r.Call("tool_execute", object{"tool_id": "mock.load", "args": args, "intent": "area_150"}).OK("artifact:", "math.pi * 150")
}
