package flow

import (
	"log/slog"
	"testing"
	"time"

	"contextweaver/internal/base/identity"
	"contextweaver/internal/base/label"
	"contextweaver/internal/store/backend"
	"contextweaver/internal/store/storetest"
)

func TestAPrincipalStartsAfreshOnlyAfterTwelveIdleHours(t *testing.T) {
	kv, err := backend.Open(t.Context(), "", t.TempDir(), slog.New(slog.DiscardHandler))
	storetest.Must(t, err)
	defer kv.Close()
	now := time.Now()
	clock := func() time.Time { return now }
	replicas := []*Tracker{New(kv, clock), New(kv, clock)}
	ada := &identity.Principal{Tenant: "acme", Name: "ada"}
	for i, step := range []struct {
		after      time.Duration
		who        *identity.Principal
		more, want label.Set
	}{
		{0, ada, "a=x.y", "a=x.y"},
		{0, &identity.Principal{Tenant: "globex", Name: "ada"}, "", ""},
		{11 * time.Hour, ada, "", "a=x.y"},
		{11 * time.Hour, ada, "", "a=x.y"},
		{0, ada, "b=x.z", "a=x.y b=x.z"},
		{13 * time.Hour, ada, "", ""},
		{0, ada, "c=x.w", "c=x.w"},
	} {
		now = now.Add(step.after)
		if got, err := replicas[i%2].AddToPrincipal(t.Context(), step.who, step.more); err != nil || got != step.want {
			t.Errorf("step %d: got %q, %v; want %q", i, got, err, step.want)
		}
	}
}
