package sql

import (
	"math/rand/v2"
	"testing"
	"time"
)

func TestDatesSortByTime(t *testing.T) {
	const byTime = "compares by time"
	for _, test := range []struct {
		cells               []string
		query, want, remark string
	}{
		{[]string{"28.01.2026", "02.11.2026", "n/a"}, "select max(v) from t", "02.11.2026\n", byTime},
		{[]string{"12/31/2025", "1/2/2026"}, "select v from t where v >= '2026-01-01'", "1/2/2026\n", byTime},
		{[]string{"12/31/2025", "1/2/2026"}, "select id from t where v = '1/2/2026'", "2\n", byTime},
		{[]string{"Dec 4, 2025", "Apr 5, 2026"}, "select id from t order by v", "1\n2\n", byTime},
		{[]string{"03/04/2026", "04/03/2026"}, "select max(v) from t", "04/03/2026\n", "do not show whether the day"},
		{[]string{"03/04/2026", "04/03/2026"}, "select max(v collate day_first) from t", "03/04/2026\n", "do not show"},
		{[]string{"2026-01-28", "2026-11-02"}, "select max(v) from t", "2026-11-02\n", ""},
		{[]string{"1.2.3", "10.0.0.1"}, "select max(v) from t", "10.0.0.1\n", ""},
	} {
		wantAnswer(t, columnOf(test.cells...), test.query, test.want, test.remark)
	}
}

func TestDatesCompareAsTheirTimes(t *testing.T) {
	layouts := map[dateOrder][]string{
		dayFirst:   {"02.01.2006 15:04:05", "2/1/2006 15:04:05", "02-Jan-2006 15:04:05", "2 January 2006 3:04:05 pm", "2006-01-02T15:04:05"},
		monthFirst: {"1/2/2006 3:04:05 PM", "Jan 2, 2006 15:04:05", "2006/1/2 15:04:05"},
	}
	random := rand.New(rand.NewPCG(1, 2))
	for order, spellings := range layouts {
		spell := func(moment time.Time) []byte { return []byte(moment.Format(spellings[random.IntN(len(spellings))])) }
		for range 2000 {
			a := time.Unix(random.Int64N(2e9), 0).UTC()
			b := a.Add(time.Duration(random.Int64N(1<<random.IntN(28))) * time.Second)
			x, y := spell(a), spell(b)
			if got, want := order.compare(x, y), a.Compare(b); got != want {
				t.Fatalf("%s and %s compare as %d, want %d", x, y, got, want)
			}
		}
	}
}

func FuzzDateOrder(f *testing.F) {
	f.Add([]byte("4.12.2026 9:30"), []byte("Dec 4, 2026"))
	f.Fuzz(func(t *testing.T, a, b []byte) {
		var d dates
		d.observe(a)
		if dayFirst.compare(a, b) != -dayFirst.compare(b, a) {
			t.Errorf("%q and %q are in no order", a, b)
		}
	})
}
