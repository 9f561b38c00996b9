package audit

import (
	"slices"
	"testing"

	"contextweaver/internal/store"
	"contextweaver/internal/store/storetest"
)

func TestUnreadableRollupsAreRefused(t *testing.T) {
	for name, c := range map[string]struct {
		data []byte
		want error
	}{
		"empty":             {nil, errDamaged},
		"newer format":      {[]byte{rollupFormat + 1}, store.ErrNewerFormat},
		"empty name":        {[]byte{rollupFormat, 0, endOfTally}, errDamaged},
		"name cut short":    {[]byte{rollupFormat, 9, 't'}, errDamaged},
		"counter cut short": {[]byte{rollupFormat, 1, '*', calls}, errDamaged},
		"no end of tally":   {[]byte{rollupFormat, 1, '*', calls, 2}, errDamaged},
	} {
		t.Run(name, func(t *testing.T) {
			storetest.WantError(t, rollup{}.addEncoded(c.data, new(tally)), c.want)
		})
	}
}

func TestSavingsAreCapped(t *testing.T) {
	summary := func(raw int) Event { return Event{RawTokens: raw, SentTokens: 500, Handle: "h"} }
	for name, c := range map[string]struct {
		events      []Event
		want, ifOld int64
	}{
		"under the cap":    {[]Event{summary(9000), summary(9000)}, 17_000, 17_000},
		"over the cap":     {[]Event{summary(400_000), {Type: Lookup, SentTokens: 100}}, 24_400, 24_400},
		"two over the cap": {[]Event{summary(400_000), summary(30_000)}, 49_000, 24_000},
		"many":             {slices.Repeat([]Event{summary(2000)}, 100), 150_000, 0},
		"not stored":       {[]Event{{RawTokens: 90_000, SentTokens: 500}}, 24_500, 24_500},
		"passed on whole":  {[]Event{{RawTokens: 90_000, SentTokens: 90_000}}, 0, 0},
		"costly refusals":  {[]Event{summary(30_000), {Status: Refused, SentTokens: 20_000}, {Status: Refused, SentTokens: 20_000}}, -15_500, -15_500},
	} {
		counted := new(tally)
		for _, e := range c.events {
			counted.count(&e)
		}
		current := rollup{ofAll: counted}.encode()
		counted[excessTokens] = 0
		old := rollup{ofAll: counted}.encode()
		old[0], old[len(old)-1] = 1, 139 // the format and the end of a tally, as the first release wrote them

		// Compaction reads rollups of both formats, and stores their sum.
		capped := func(stored ...[]byte) int64 {
			sum, again := rollup{}, rollup{}
			for _, data := range stored {
				storetest.Must(t, sum.addEncoded(data, nil))
			}
			storetest.Must(t, again.addEncoded(sum.encode(), nil))
			return again.at(ofAll).usage().CappedSavedTokens
		}
		got := [3]int64{capped(current), capped(old), capped(old, current)}
		if want := [3]int64{c.want, c.ifOld, c.want + c.ifOld}; got != want {
			t.Errorf("%s: got %d from the current format, the first and both; want %d", name, got, want)
		}
	}
}
