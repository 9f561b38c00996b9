package artifactstore

import (
	"time"

	"contextweaver/internal/store"
)

// allTenants holds the package's rows, since the quota orders every tenant's
// artifacts together. A head has its tenant in its key.
const allTenants = ""

func headKey(tenant, handle string) string { return store.Key(tenant, handle) }

// head is the row under an artifact's handle. Until it is committed, the
// artifact does not exist.
type head struct {
	Origin    Origin    `json:"origin"`
	Size      int64     `json:"size"`
	Lines     int64     `json:"lines"`
	Stored    time.Time `json:"stored"` // at the latest Put
	KeptUntil time.Time `json:"kept_until,omitzero"`
	Body      body      `json:"body,omitzero"`    // empty once Ended
	Ended     time.Time `json:"ended,omitzero"`   // when the body was taken away
	Evicted   bool      `json:"evicted,omitzero"` // it ended for the quota, not for its age
	Damaged   bool      `json:"damaged,omitzero"` // it ended because its body could not be read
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

// queueTerms returns the head's one term in the index.
func (h head) queueTerms() []string {
	switch {
	case h.Body == "":
		return []string{endedQueue + sortableTime(h.Ended)}
	case !h.KeptUntil.IsZero():
		return []string{keptQueue + sortableTime(h.KeptUntil)}
	}
	return []string{liveQueue + sortableTime(h.Stored)}
}

// dueBy selects the first heads of a queue whose time is not after t.
func dueBy(queue string, t time.Time) store.Query {
	end := queue + sortableTime(t) + "~" // End is exclusive, and t itself is wanted.
	return store.Query{Index: queueIndex, Prefix: queue, End: end, Limit: headsPerChange}
}

// sortableTime returns text that sorts as times do, up to endOfTime.
func sortableTime(t time.Time) string { return t.UTC().Format("20060102150405.000000000") }

func endOfTime() time.Time { return time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC) }
