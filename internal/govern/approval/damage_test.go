package approval

import (
	"testing"

	"contextweaver/internal/govern/audit"
	"contextweaver/internal/store"
	"contextweaver/internal/store/storetest"
)

func TestALostQueueFailsClosedAndHidesNoOther(t *testing.T) {
	kv := storetest.OpenLossy(t)
	s := New(kv, audit.NewLog(kv, audit.Options{}))
	anns, bobs := call(`{}`), call(`{}`)
	bobs.Who.Name = "bob"
	lostID, keptID := use(t, s, anns, Pending), use(t, s, bobs, Pending)
	kv.Lose(t, store.Key("row", "approvals"), lostID)

	_, _, err := s.Use(t.Context(), anns)
	storetest.WantError(t, err, store.ErrDamaged)
	storetest.WantError(t, s.Decide(t.Context(), "acme", lostID, true, "eve"), store.ErrDamaged)
	storetest.Must(t, s.Decide(t.Context(), "acme", keptID, true, "eve"))
	use(t, s, bobs, Approved)
}
