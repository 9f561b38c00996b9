package config

import "testing"

func TestEachLimitOfAToolComesFromTheFirstEntryThatSetsIt(t *testing.T) {
	f := load(t, "c.yaml", `
firewall:
  tools:
    git.diff: {threshold_bytes: 0}
    "git.*": {threshold_bytes: 50000, budget_tokens: 30000}
    git.log: {budget_tokens: 100}
`).Firewall
	type limits struct{ threshold, code, budget, most int }
	for toolID, want := range map[string]limits{
		"git.diff":   {0, 0, 30000, 30000},
		"git.log":    {50000, 50000, 30000, 30000},
		"files.read": {8000, 32000, 700, 20000},
	} {
		own := f.For(toolID)
		got := limits{own.ThresholdBytes, own.CodeBytes, own.BudgetTokens, own.MaxTokens}
		if got != want {
			t.Errorf("%s has %+v, want %+v", toolID, got, want)
		}
	}
}
