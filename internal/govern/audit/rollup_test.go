package audit

import (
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
