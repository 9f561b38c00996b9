package config

import "math"

// minBudget is the fewest tokens that hold a handle and a line about its result.
const minBudget = 50

func (f *Firewall) read(v value) {
	var budget, most int // 0 when not given
	v.section(keys{
		"threshold_bytes":  func(v value) { f.ThresholdBytes = int(v.integer(0, math.MaxInt32)) },
		"code_bytes":       func(v value) { f.CodeBytes = int(v.integer(0, math.MaxInt32)) },
		"budget_tokens":    func(v value) { budget = int(v.integer(minBudget, math.MaxInt32)) },
		"max_tokens":       func(v value) { most = int(v.integer(minBudget, math.MaxInt32)) },
		"max_result_bytes": func(v value) { f.MaxResultBytes = v.integer(1, 1<<40) },
		"exempt":           func(v value) { f.Exempt = listOf(v, value.text) },
	})
	// A default gives way to a value that was written down.
	switch {
	case budget == 0 && most == 0:
	case budget == 0:
		f.BudgetTokens, f.MaxTokens = min(f.BudgetTokens, most), most
	case most == 0:
		f.BudgetTokens, f.MaxTokens = budget, max(f.MaxTokens, budget)
	case budget > most:
		v.fail("has a budget_tokens above its max_tokens; lower the one or raise the other")
	default:
		f.BudgetTokens, f.MaxTokens = budget, most
	}
}
