package dashboard

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"math"
	"slices"
	"time"

	"contextweaver/internal/app/config"
	"contextweaver/internal/govern/audit"
	"contextweaver/internal/govern/pin"
	"contextweaver/internal/memory/playbook"
)

const (
	listedInsights = 10
	// guardWindow is how many of the latest calls are read for the guard's findings.
	guardWindow = 2000
	// quickVerify is how long the page waits for the check of the trail, unless it is asked to wait to the end.
	quickVerify = 3 * time.Second
)

type insights struct {
	period
	Errors, Latency chart
	Trend           *callTrend // nil with too few calls
	Failing         []audit.NamedUsage
	FetchedWhole    []audit.NamedUsage
	Episodes        playbook.Trends
	Patterns        playbook.Findings
	Guard           guardFindings
	Trail           *audit.Report // nil if the check was cut short
}

func (d *dashboard) insights(r request) (_ any, err error) {
	ctx := r.Context()
	var in insights
	if in.period, err = d.period(r); err != nil {
		return nil, err
	}
	totals := in.Totals
	totals.ByTool = slices.DeleteFunc(totals.ByTool, func(tool audit.NamedUsage) bool { return !r.who.MayCall(tool.Name) })
	in.Errors = newChart("Errors", totals, func(u audit.Usage) int64 { return u.Errors })
	in.Latency = newChart("95th percentile in ms", totals, func(u audit.Usage) int64 { return int64(math.Ceil(u.Latency.P95)) })
	in.Trend = trendOf(totals)
	in.Failing = failing(totals.ByTool)
	in.FetchedWhole = totals.FetchedWhole(d.Config().Firewall.Exempt)

	episodes := playbook.Query{Since: totals.Since, AllWorkspaces: true}
	if in.Episodes, err = d.Playbooks.Trends(ctx, r.who, episodes); err != nil {
		return nil, err
	}
	if in.Patterns, err = d.Playbooks.Analyze(ctx, r.who, episodes, playbook.Filter{Limit: listedInsights}); err != nil {
		return nil, err
	}
	if in.Guard, err = d.guardFindings(r, totals.Since); err != nil {
		return nil, err
	}
	in.Trail, err = d.verify(r)
	return in, err
}

// failing returns the tools with most errors.
func failing(tools []audit.NamedUsage) []audit.NamedUsage {
	tools = slices.DeleteFunc(slices.Clone(tools), func(tool audit.NamedUsage) bool { return tool.Errors == 0 })
	slices.SortStableFunc(tools, func(a, b audit.NamedUsage) int { return cmp.Compare(b.Errors, a.Errors) })
	return tools[:min(len(tools), listedInsights)]
}

func (d *dashboard) verify(r request) (*audit.Report, error) {
	ctx := r.Context()
	if r.FormValue("verify") == "" {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, quickVerify)
		defer cancel()
	}
	report, err := d.Events.Verify(ctx, audit.VerifyOptions{Tenant: r.who.Tenant})
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return nil, nil
	}
	return &report, err
}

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
	calls, next, err := d.Events.Find(r.Context(), r.who, audit.Query{Types: callTypes(), Permitted: true, Since: since, Limit: guardWindow})
	g.Examined, g.IsPartial = len(calls), next != ""
	masked := map[string]maskedIn{}
	for _, e := range calls {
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
