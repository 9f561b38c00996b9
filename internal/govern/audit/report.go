package audit

import (
	"strconv"
	"time"
)

// maxProblems is how many problems a report lists. It counts them all.
const maxProblems = 100

// A Report is what [Log.Verify] found.
type Report struct {
	// Verified counts the events that are as they were written, and Unchained those from before the chain.
	Verified  int `json:"verified"`
	Unchained int `json:"unchained"`
	// ProblemCount is zero if the trail is intact. Problems are the first hundred.
	ProblemCount int       `json:"problem_count"`
	Problems     []Problem `json:"problems"`
	// Digest stands for the chain of all tenants so far. It is empty if there is no chain yet.
	Digest string `json:"digest,omitempty"`
	// Notes say what could not be checked.
	Notes []string `json:"notes,omitempty"`
}

// Kinds of problem.
const (
	Changed   = "changed"
	Removed   = "removed"
	Reordered = "reordered"
	Inserted  = "inserted"
	Hidden    = "hidden"    // the index does not list the event
	Lost      = "lost"      // to damage
	Broken    = "broken"    // the chain itself
	Rewritten = "rewritten" // the chain does not hold the digest
)

// A Problem is a place where the trail is not as it was written. Tenant and Event come from the
// store, and so may hold any text.
type Problem struct {
	Kind string `json:"kind"`
	// Tenant and Event are empty for a problem of the chain, which has a Link if the place is known.
	Tenant string `json:"tenant,omitempty"`
	Event  string `json:"event_id,omitempty"`
	Link   uint64 `json:"link,omitempty"`
	// Time is that of the event, or of the newest event up to the link.
	Time   time.Time `json:"time,omitzero"`
	What   string    `json:"what"`
	Advice string    `json:"advice"`
}

const (
	adviseBackup = "Compare with a backup or an export, and find out who can write to the store."
	adviseRepair = "If `contextweaver doctor --repair` has run since, this may be what the damage cost. " + adviseBackup
	adviseDoctor = "Run `contextweaver doctor`. Only a backup can bring back what is lost."
	adviseOlder  = "If an older release shares this store, upgrade it. Otherwise find out who can write to the store."
	adviseExpiry = "If store.event_retention is or was shorter for any process that shares this store, " +
		"verify with that as --retention. " + adviseRepair
)

func (r *Report) add(p Problem) {
	r.ProblemCount++
	if len(r.Problems) < maxProblems {
		r.Problems = append(r.Problems, p)
	}
}

// timeOf returns the time in an id, or zero if it has none.
func timeOf(id string) time.Time {
	micros, err := strconv.ParseInt(id[:min(len(id), timeDigits)], 16, 64)
	if err != nil || len(id) < timeDigits {
		return time.Time{}
	}
	return time.UnixMicro(micros).UTC()
}
