package dashboard

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"time"

	"contextweaver/internal/govern/audit"
	"contextweaver/internal/memory/playbook"
)

const (
	listedInsights = 10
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
