package firewall

import (
	"fmt"
	"strings"
	"testing"
)

func TestARowThatIsNamedComesBeforeOneThatIsOddInTheAskedColumn(t *testing.T) {
	for _, odd := range []int{5, 2500} {
		var rows strings.Builder
		for n := range 3000 {
			status := "paid"
			if n == odd {
				status = "failed"
			}
			fmt.Fprintf(&rows, `{"order":"web-%d","status":%q}`+"\n", n, status)
		}
		for _, named := range []string{"web-7", "web-77", "web-2777"} {
			got := Summarize([]byte(rows.String()), Options{Intent: "the status of " + named})
			if len(got.Facts) == 0 || got.Facts[0].Text != "order="+named+" status=paid" {
				t.Errorf("asked for %s:\n%s", named, got.Text)
			}
		}
	}
}
