package artifactstore

import (
	"time"

	"contextweaver/internal/store"
)

// allTenants holds the package's rows, since the quota orders every tenant's
// artifacts together. A head has its tenant in its key.
const allTenants = ""

func headKey(tenant, handle string) string { return store.Key(tenant, handle) }

// head makes an artifact visible.
type head struct {
	Origin    Origin    `json:"origin"`
	Size      int64     `json:"size"`
	Lines     int64     `json:"lines"`
	Stored    time.Time `json:"stored"`
	KeptUntil time.Time `json:"kept_until,omitzero"`
	Body      body      `json:"body,omitzero"` // empty once Ended
	Ended     time.Time `json:"ended,omitzero"`
	Evicted   bool      `json:"evicted,omitzero"`
}

func (h head) expired(now time.Time, retention time.Duration) bool {
	return now.Sub(h.Stored) >= retention && !now.Before(h.KeptUntil)
}

// Every head waits in one queue of this index, ordered by a time.
const (
	queueIndex = "queue"

	liveQueue  = "live "  // by Stored
	keptQueue  = "kept "  // by KeptUntil
	endedQueue = "ended " // by Ended
)

func (h head) place() []string {
	switch {
	case h.Body == "":
		return []string{endedQueue + stamp(h.Ended)}
	case !h.KeptUntil.IsZero():
		return []string{keptQueue + stamp(h.KeptUntil)}
	}
	return []string{liveQueue + stamp(h.Stored)}
}

// front selects the first heads of a queue whose time is not after t.
func front(queue string, t time.Time) store.Query {
	return store.Query{Index: queueIndex, Prefix: queue, End: queue + stamp(t) + "~", Limit: changeHeads}
}

// stamp sorts as times do, up to endOfTime.
func stamp(t time.Time) string { return t.UTC().Format("20060102150405.000000000") }

func endOfTime() time.Time { return time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC) }
