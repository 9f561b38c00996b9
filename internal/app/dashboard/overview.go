package dashboard

import (
	"cmp"
	"strconv"
	"time"

	"contextweaver/internal/app/builtin"
	"contextweaver/internal/base/fault"
	"contextweaver/internal/govern/audit"
)

const (
	day         = 24 * time.Hour
	maxDays     = 90
	recentCalls = 10
)

type overview struct {
	Days   string
	Totals audit.Totals
	Chart  chart
	Health builtin.Health
	Recent []audit.Event
}

func (d *dashboard) overview(r request) (any, error) {
	o := overview{Days: cmp.Or(r.FormValue("days"), "1"), Health: d.Health(r.Context(), r.who)}
	days, err := strconv.Atoi(o.Days)
	if err != nil || days < 1 || days > maxDays {
		return nil, fault.New(fault.ArgsInvalid, "days must be from 1 to %d.", maxDays)
	}
	since := time.Now().Add(-time.Duration(days) * day)
	if o.Totals, err = d.Events.Totals(r.Context(), r.who, audit.TotalsQuery{Since: since}); err != nil {
		return nil, err
	}
	o.Chart = newChart(o.Totals)
	recent, _, err := d.Events.Find(r.Context(), r.who, audit.Query{Types: callTypes(), Limit: recentCalls})
	o.Recent = r.mayRead(recent)
	return o, err
}

// A chart has a bar of net savings for each period with any use. Lengths are percentages of the plot.
type chart struct {
	Bars      []bar
	Zero      float64 // from the top
	High, Low int64   // tokens at the top and the bottom
	From, To  string
}

type bar struct {
	X, Y, Width, Height float64
	Period              string
	Tokens              int64
}

func newChart(totals audit.Totals) chart {
	step, layout := day, "Jan 2"
	if totals.Period == "hour" {
		step, layout = time.Hour, "Jan 2, 15:04 UTC"
	}
	first := totals.Since.UTC().Truncate(step)
	last := totals.Until.UTC().Add(-time.Nanosecond).Truncate(step) // Until is not included
	c := chart{From: first.Format(layout), To: last.Format(layout)}
	for _, period := range totals.ByPeriod {
		c.High, c.Low = max(c.High, period.CappedSavedTokens), min(c.Low, period.CappedSavedTokens)
	}
	if c.High == c.Low { // all is zero, and the scale needs a height
		c.High = 1
	}
	y := func(tokens int64) float64 { return 100 * float64(c.High-tokens) / float64(c.High-c.Low) }
	c.Zero = y(0)
	slot := 100 / float64(last.Sub(first)/step+1)
	for _, period := range totals.ByPeriod {
		top, bottom := y(max(period.CappedSavedTokens, 0)), y(min(period.CappedSavedTokens, 0))
		c.Bars = append(c.Bars, bar{
			X:      slot * (float64(period.Start.Sub(first)/step) + 0.15),
			Width:  slot * 0.7,
			Y:      top,
			Height: bottom - top,
			Period: period.Start.UTC().Format(layout),
			Tokens: period.CappedSavedTokens,
		})
	}
	return c
}
