package dashboard

import (
	"cmp"
	"strconv"
	"time"

	"contextweaver/internal/base/fault"
	"contextweaver/internal/govern/audit"
)

const (
	day         = 24 * time.Hour
	defaultDays = "7" // as in `contextweaver stats`
	maxDays     = 90
	recentCalls = 10
)

// A period is the days that a page looks back on, and their totals.
type period struct {
	Days   string
	Totals audit.Totals
}

func (d *dashboard) period(r request) (p period, err error) {
	p.Days = cmp.Or(r.FormValue("days"), defaultDays)
	days, err := strconv.Atoi(p.Days)
	if err != nil || days < 1 || days > maxDays {
		return p, fault.New(fault.ArgsInvalid, "days must be from 1 to %d.", maxDays)
	}
	since := time.Now().Add(-time.Duration(days) * day)
	p.Totals, err = d.Events.Totals(r.Context(), r.who, audit.TotalsQuery{Since: since})
	return p, err
}

type overview struct {
	period
	Chart  chart
	Fleet  fleetState
	Recent []audit.Event
	Hidden bool // there are calls, but none for Recent
	// Reached is set if the search for Recent stopped early.
	Reached time.Time
}

func (d *dashboard) overview(r request) (_ any, err error) {
	var o overview
	if o.period, err = d.period(r); err != nil {
		return nil, err
	}
	o.Chart = newChart("Net tokens saved", o.Totals, func(u audit.Usage) int64 { return u.CappedSavedTokens })
	if o.Fleet, err = d.fleetState(r); err != nil {
		return nil, err
	}
	recent, err := d.latestCalls(r, time.Time{}, recentCalls)
	if err != nil {
		return nil, err
	}
	o.Recent, o.Reached = recent.Events, recent.Reached
	if len(o.Recent) == 0 {
		o.Hidden, err = d.hasAny(r, audit.Query{Types: callTypes()})
	}
	return o, err
}
