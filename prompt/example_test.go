package prompt_test

import (
	"fmt"

	"contextweaver/prompt"
)

func ExampleBuild() {
	p := prompt.Build([]prompt.Item{
		{Kind: prompt.ToolCall, ID: "c1", Text: `shop.list_orders({"month":"May"})`},
		{Kind: prompt.ToolResult, ID: "r1", Parent: "c1", Handle: "artifact:7f3a", Text: "2000 rows: ref, status, total"},
		{Kind: prompt.Fact, Parent: "r1", Text: "row 1201: ref=ord-1200, status=chargeback"},
		{Kind: prompt.User, Text: "Nice weather today."},
		{Kind: prompt.User, Text: "Which order was a chargeback?"},
	}, prompt.Options{Phase: prompt.Answer})

	fmt.Print(p.Text)
	fmt.Println(p.Dropped)
	// Output:
	// [FACTS]
	// - row 1201: ref=ord-1200, status=chargeback
	// [TOOL CALL]
	// shop.list_orders({"month":"May"})
	// [TOOL RESULT artifact:7f3a]
	// 2000 rows: ref, status, total
	// [USER]
	// Which order was a chargeback?
	// [{3 irrelevant}]
}
