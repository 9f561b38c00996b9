package dashboard

import (
	"time"

	"contextweaver/internal/govern/audit"
)

// A chart has a bar for each period with any use. Lengths are percentages of the plot.
type chart struct {
	Title     string
	Bars      []bar
	Zero      float64 // from the top
	High, Low int64   // the values at the top and the bottom
	From, To  string
}

type bar struct {
	X, Y, Width, Height float64
	Period              string
	Value               int64
}

func newChart(title string, totals audit.Totals, value func(audit.Usage) int64) chart {
	step, layout := stepOf(totals)
	first := totals.Since.UTC().Truncate(step)
	last := totals.Until.UTC().Add(-time.Nanosecond).Truncate(step) // Until is not included
	c := chart{Title: title, From: first.Format(layout), To: last.Format(layout)}
	for _, period := range totals.ByPeriod {
		c.High, c.Low = max(c.High, value(period.Usage)), min(c.Low, value(period.Usage))
	}
	if c.High == c.Low { // all is zero, and the scale needs a height
		c.High = 1
	}
	y := func(v int64) float64 { return 100 * float64(c.High-v) / float64(c.High-c.Low) }
	c.Zero = y(0)
	slot := 100 / float64(last.Sub(first)/step+1)
	for _, period := range totals.ByPeriod {
		top, bottom := y(max(value(period.Usage), 0)), y(min(value(period.Usage), 0))
		c.Bars = append(c.Bars, bar{
			X:      slot * (float64(period.Start.Sub(first)/step) + 0.15),
			Width:  slot * 0.7,
			Y:      top,
			Height: bottom - top,
			Period: period.Start.UTC().Format(layout),
			Value:  value(period.Usage),
		})
	}
	return c
}

// stepOf returns the length of each of the periods of totals, and how to write its start.
func stepOf(totals audit.Totals) (step time.Duration, layout string) {
	if totals.Period == "hour" {
		return time.Hour, "Jan 2, 15:04 UTC"
	}
	return day, "Jan 2"
}
