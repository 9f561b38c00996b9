package dashboard

import (
	"math"
	"testing"
	"time"

	"contextweaver/internal/event"
)

func TestLossesHangBelowTheChartsZeroLine(t *testing.T) {
	start := time.Date(2026, 3, 1, 0, 0, 0, 0, time.UTC)
	c := newChart(event.Totals{Since: start, Until: start.Add(4 * time.Hour), Period: "hour", ByPeriod: []event.PeriodUsage{
		{Start: start, Usage: event.Usage{NetSavedTokens: 300}},
		{Start: start.Add(3 * time.Hour), Usage: event.Usage{NetSavedTokens: -100}},
	}})
	gain, loss := c.Bars[0], c.Bars[1]
	if c.Zero != 75 || gain.Y != 0 || gain.Height != 75 || loss.Y != 75 || loss.Height != 25 || math.Round(loss.X-gain.X) != 75 {
		t.Errorf("got %+v", c)
	}
}

func TestTextForPeople(t *testing.T) {
	for _, c := range [][2]string{
		{number(0), "0"}, {number(-100), "-100"}, {number(int64(-1234567)), "-1,234,567"}, {number(100000), "100,000"},
		{visible("é\u202e\n\U000E0041"), `é\u202e\u000a\udb40\udc41`},
	} {
		if c[0] != c[1] {
			t.Errorf("got %s, want %s", c[0], c[1])
		}
	}
}

func TestAPageEndsBetweenCharacters(t *testing.T) {
	for cut, want := range []int{0, 1, 5, 5, 5, 5, 6} {
		if got := nextRune([]byte("a😀b"), cut); got != want {
			t.Errorf("a cut at %d moved to %d, want %d", cut, got, want)
		}
	}
}
