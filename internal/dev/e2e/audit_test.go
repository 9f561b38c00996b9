//go:build unix

package e2e

import (
	"bytes"
	"regexp"
	"testing"

	"contextweaver/internal/dev/testbed"
	"contextweaver/internal/store"
	"contextweaver/internal/store/storetest"
)

func TestAuditVerifyNamesWhatWasTamperedWith(t *testing.T) {
	t.Parallel()
	r := newRig(t, nil)
	verify := func(wantStatus int, args ...string) string {
		t.Helper()
		cmd := testbed.Command(t, "audit", r.state, r.config, append([]string{"verify"}, args...)...)
		output, err := cmd.CombinedOutput()
		if cmd.ProcessState.ExitCode() != wantStatus {
			t.Fatalf("%q: %v, want status %d\n%s", args, err, wantStatus, output)
		}
		return string(output)
	}

	// Two windows, of which the store's owner ends first, and then a short command.
	other := testbed.Serve(t, r.state, r.config)
	r.Execute("mock.deploy", object{"service": "billing", "monthly_cost": 1}).OK()
	other.Execute("mock.deploy", object{"service": "search", "monthly_cost": 1}).OK()
	r.Close()
	other.Close()
	storetest.Must(t, testbed.Command(t, "run", r.state, r.config, "--", "true").Run())
	intact := verify(0)
	wantParts(t, intact, "No tampering found. Events verified: 3.")
	digest := regexp.MustCompile(`cw1-\S+`).FindString(intact)
	verify(0, "--since-digest", digest)
	verify(2, "--since-digest", digest[:len(digest)-1])
	verify(2, "--since-digest", "")

	kv := storetest.Open(t, r.state)
	rows, err := kv.Scan(t.Context(), store.Range{Prefix: store.Key("row", "events")})
	storetest.Must(t, err)
	var b store.Batch
	b.Put(rows[0].Key, bytes.ReplaceAll(rows[0].Value, []byte("billing"), []byte("nothing")))
	storetest.Must(t, kv.Commit(t.Context(), b))
	id := rows[0].Key[len(store.Key("row", "events", "default")):]
	wantParts(t, verify(1), `changed: event "`+id+`" of tenant "default"`, "Compare with a backup")
	wantParts(t, verify(1, "--json"), `"kind":"changed"`, `"event_id":"`+id)
	verify(0, "--tenant", "other")

	storetest.Must(t, kv.DropPrefix(t.Context(), store.Key("row")))
	wantParts(t, verify(1, "--since-digest", digest), "cut short")
}
