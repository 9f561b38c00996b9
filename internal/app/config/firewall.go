package config

import (
	"math"
	"slices"

	"contextweaver/internal/base/glob"
)

// minBudget is the fewest tokens that hold a handle and a line about its result.
const minBudget = 50

func (f *Firewall) read(v value) {
	var budget, most int // 0 when not given
	var tools []value
	v.section(keys{
		"threshold_bytes":  func(v value) { f.ThresholdBytes = int(v.integer(0, math.MaxInt32)) },
		"code_bytes":       func(v value) { f.CodeBytes = int(v.integer(0, math.MaxInt32)) },
		"budget_tokens":    func(v value) { budget = int(v.integer(minBudget, math.MaxInt32)) },
		"max_tokens":       func(v value) { most = int(v.integer(minBudget, math.MaxInt32)) },
		"max_result_bytes": func(v value) { f.MaxResultBytes = v.integer(1, 1<<40) },
		"exempt":           func(v value) { f.Exempt = listOf(v, value.text) },
		"tools":            func(v value) { tools = v.members() },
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
	for _, tool := range tools {
		limits := readToolLimits(tool)
		if most != 0 && limits.BudgetTokens > most {
			tool.fail("has a budget_tokens above firewall.max_tokens; lower the one or raise the other")
		}
		f.Tools = append(f.Tools, limits)
	}
}

func readToolLimits(v value) ToolLimits {
	limits := ToolLimits{Glob: v.key}
	v.section(keys{
		"threshold_bytes": func(v value) {
			threshold := int(v.integer(0, math.MaxInt32))
			limits.ThresholdBytes = &threshold
		},
		"budget_tokens": func(v value) { limits.BudgetTokens = int(v.integer(minBudget, math.MaxInt32)) },
	})
	return limits
}

// For returns the limits of one tool. Each comes from the first entry of Tools
// that matches the tool and sets it. A tool's own threshold holds for code too.
func (f Firewall) For(toolID string) Firewall {
	for _, limits := range slices.Backward(f.Tools) {
		if !glob.Match(limits.Glob, toolID) {
			continue
		}
		if limits.ThresholdBytes != nil {
			f.ThresholdBytes = *limits.ThresholdBytes
			f.CodeBytes = *limits.ThresholdBytes
		}
		if limits.BudgetTokens != 0 {
			f.BudgetTokens = limits.BudgetTokens
			f.MaxTokens = max(f.MaxTokens, limits.BudgetTokens)
		}
	}
	return f
}
