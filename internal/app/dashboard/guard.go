package dashboard

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"contextweaver/internal/app/config"
	"contextweaver/internal/govern/audit"
	"contextweaver/internal/govern/pin"
)

// guardWindow is how many of the latest calls are read for the guard's findings.
const guardWindow = 2000

// guardFindings are what the guard did in the latest calls, and what waits for a person.
type guardFindings struct {
	config.Guard
	// Examined counts the calls that were read. IsPartial says that the range has more.
	Examined  int
	IsPartial bool
	Masked    []maskedIn
	// Stopped are the latest calls that were held or blocked after their caller had seen labelled data.
	Stopped []audit.Event
	Changes []pin.Change
}

// maskedIn counts the secrets in one tool's results.
type maskedIn struct {
	Tool           string
	Secrets, Calls int
	Latest         string // the id of a call
}

func (d *dashboard) guardFindings(r request, since time.Time) (g guardFindings, err error) {
	g.Guard = d.Config().Guard
	if g.Changes, err = d.changes(r); err != nil {
		return g, err
	}
	calls, err := d.latestCalls(r, since, guardWindow)
	g.Examined, g.IsPartial = len(calls.Events), calls.Next != ""
	masked := map[string]maskedIn{}
	for _, e := range calls.Events {
		if e.Masked > 0 {
			sum := masked[e.ToolID]
			masked[e.ToolID] = maskedIn{e.ToolID, sum.Secrets + e.Masked, sum.Calls + 1, cmp.Or(sum.Latest, e.ID)}
		}
		wasStopped := e.Status == audit.Refused && e.Policy != "" && e.Decision != audit.Pass
		if wasStopped && e.Seen != "" && len(g.Stopped) < listedInsights {
			g.Stopped = append(g.Stopped, e)
		}
	}
	g.Masked = slices.SortedFunc(maps.Values(masked), func(a, b maskedIn) int {
		return cmp.Or(b.Secrets-a.Secrets, cmp.Compare(a.Tool, b.Tool))
	})
	return g, err
}
