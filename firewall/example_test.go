package firewall_test

import (
	"fmt"

	"contextweaver/firewall"
)

func ExampleSummarize() {
	var result []byte
	for n := 1; n <= 500; n++ {
		state := "paid"
		if n == 321 {
			state = "chargeback"
		}
		result = fmt.Appendf(result, "{\"order\": %d, \"state\": %q}\n", n, state)
	}

	summary := firewall.Summarize(result, firewall.Options{Budget: 150})
	fmt.Println(summary.Overview)
	fmt.Printf("line %d: %s\n", summary.Facts[0].Line, summary.Facts[0].Text)
	// Output:
	// JSON Lines, 500 rows (15898 bytes). Fields: order, state.
	// line 321: order=321 state=chargeback
}
