package memory

import (
	"testing"

	"contextweaver/internal/base/identity"
	"contextweaver/internal/store"
	"contextweaver/internal/store/storetest"
)

func TestALostMemoryHidesNoOtherAndFreesItsKey(t *testing.T) {
	for _, repaired := range []bool{false, true} {
		kv := storetest.OpenLossy(t)
		f := fixture{New(kv, Options{}), t, identity.Local("shop")}
		f.record(Memory{Text: "zebra early"})
		f.record(Memory{Text: "zebra lost", Key: "animal"})
		f.observe("artifact:1", "a lost fact")
		kv.Lose(t, store.Key("row", "memories"), "lost")
		if repaired {
			kv.Repair(t)
		}
		f.record(Memory{Text: "zebra late", Key: "animal"})
		f.observe("artifact:1", "a lost fact")
		f.want(Query{Words: "zebra", AllWorkspaces: true}, "zebra early:active", "zebra late:active")
	}
}
