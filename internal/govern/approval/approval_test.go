package approval

import (
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"contextweaver/internal/base/identity"
	"contextweaver/internal/govern/audit"
	"contextweaver/internal/store/storetest"
)

func open(t *testing.T, dir string) *Store {
	kv := storetest.Open(t, dir)
	return New(kv, audit.NewLog(kv, audit.Options{}))
}

func call(args string) Call {
	return Call{Who: &identity.Principal{Name: "ann", Tenant: "acme"}, ToolID: "db.wipe", Args: []byte(args), Shown: args}
}

func use(t *testing.T, s *Store, c Call, want State) string {
	t.Helper()
	id, state, err := s.Use(t.Context(), c)
	if err != nil || state != want {
		t.Fatalf("got %q and %v, want %q", state, err, want)
	}
	return id
}

func TestApprovedOnceAmongGateways(t *testing.T) {
	dir := t.TempDir()
	stores := []*Store{open(t, dir), open(t, dir)}
	id := use(t, stores[0], call(`{"a":1,"b":[{"x":"é","y":2}]}`), Pending)
	same := call(` { "b": [ {"y":2, "x":"\u00e9"} ], "a": 1 }`)
	if again := use(t, stores[1], same, Pending); again != id {
		t.Errorf("the same call got %s and %s", id, again)
	}
	storetest.WantError(t, stores[1].Decide(t.Context(), "globex", id, true, "bob"), ErrNotFound)
	if found, err := stores[1].Find(t.Context(), id); err != nil || found.Tenant != "acme" {
		t.Fatalf("found %+v, %v", found, err)
	}
	storetest.Must(t, stores[1].Decide(t.Context(), "acme", id, true, "bob"))
	var ran atomic.Int32
	var callers sync.WaitGroup
	for i := range 8 {
		callers.Go(func() {
			if _, state, err := stores[i%2].Use(t.Context(), same); err != nil {
				t.Error(err)
			} else if state == Approved {
				ran.Add(1)
			}
		})
	}
	callers.Wait()
	if ran.Load() != 1 {
		t.Errorf("it ran %d times", ran.Load())
	}
}

func TestApprovalIsForOneExactCall(t *testing.T) {
	s := open(t, t.TempDir())
	const args = `{"n":9007199254740993,"s":"\ud800"}`
	storetest.Must(t, s.Decide(t.Context(), "acme", use(t, s, call(args), Pending), true, "bob"))
	for _, change := range []func(*Call){
		func(c *Call) { c.Args = []byte(`{"n":9007199254740992,"s":"\ud800"}`) },
		func(c *Call) { c.Args = []byte(`{"n":9007199254740993,"s":"\ud801"}`) },
		func(c *Call) { c.Who.Name = "cy" },
		func(c *Call) { c.Who.Tenant = "globex" },
		func(c *Call) { c.Who.Workspace = "other" },
		func(c *Call) { c.ToolID = "db.drop" },
		func(c *Call) { c.Fingerprint = "other" },
		func(c *Call) { c.Verdict.Policy = "other" },
		func(c *Call) { c.Verdict.Version++ },
	} {
		c := call(args)
		change(&c)
		use(t, s, c, Pending)
	}
	use(t, s, call(args), Approved)
}

func TestAnswersHoldUntilTheyExpire(t *testing.T) {
	s := open(t, t.TempDir())
	yes, no := call(`{"a":1}`), call(`{"a":2}`)
	storetest.Must(t, s.Decide(t.Context(), "acme", use(t, s, yes, Pending), true, "bob"))
	storetest.Must(t, s.Decide(t.Context(), "acme", use(t, s, no, Pending), false, "bob"))
	storetest.WantError(t, s.Decide(t.Context(), "acme", use(t, s, no, Denied), true, "bob"), ErrDecided)
	s.now = func() time.Time { return time.Now().Add(decidedTTL) }
	use(t, s, yes, Pending)
	use(t, s, no, Pending)
}

func TestPendingCallsAreBounded(t *testing.T) {
	s := open(t, t.TempDir())
	for i := range maxPending {
		use(t, s, call(fmt.Sprintf(`{"a":%d}`, i)), Pending)
	}
	_, _, err := s.Use(t.Context(), call(`{}`))
	storetest.WantError(t, err, ErrTooMany)
	s.now = func() time.Time { return time.Now().Add(pendingTTL) }
	if left, err := s.All(t.Context()); err != nil || len(left) != 0 {
		t.Errorf("%d are left, %v", len(left), err)
	}
	if _, err := s.queues.Get(t.Context(), "acme", "ann"); err == nil {
		t.Error("the spent queue is still stored")
	}
	use(t, s, call(`{}`), Pending)
}
