package demo

import (
	"regexp"
	"strconv"
	"strings"
	"testing"
)

// A transcript is what a scenario printed.
type transcript string

func transcriptOf(t *testing.T, scenario string, company Company) transcript {
	t.Helper()
	var out strings.Builder
	for _, s := range scenarios() {
		if s.name == scenario {
			if err := runScenario(t.Context(), &out, s, company); err != nil {
				t.Fatal(err)
			}
		}
	}
	return transcript(out.String())
}

func (tr transcript) figure(name string) string {
	return regexp.MustCompile(`(?m)^` + name + ` = (\S+)$`).FindStringSubmatch(string(tr))[1]
}

func (tr transcript) number(name string) float64 {
	number, _ := strconv.ParseFloat(tr.figure(name), 64)
	return number
}

func (tr transcript) prompt() string {
	rest := []rune(string(tr)[strings.LastIndex(string(tr), "[FACTS]"):])
	return string(rest[:int(tr.number("final_prompt_chars"))])
}

func TestRevenueDropKeepsItsPromises(t *testing.T) {
	for _, scenario := range []string{"mcp-gateway-full", "mcp-gateway-live"} {
		t.Run(scenario, func(t *testing.T) { checkRevenueDrop(t, transcriptOf(t, scenario, Company{DowngradeDay: 47})) })
	}
}

func checkRevenueDrop(t *testing.T, output transcript) {
	for name, holds := range map[string]func(float64) bool{
		"catalog_tools":          func(n float64) bool { return n == 60 },
		"exposed_choice_cards":   func(n float64) bool { return n == 5 },
		"hydrated_schema_chars":  func(n float64) bool { return n > 0 },
		"raw_result_chars":       func(n float64) bool { return n > 16000 },
		"injected_summary_chars": func(n float64) bool { return n > 0 && n < 500 },
		"firewall_reduction_pct": func(n float64) bool { return n > 97 },
		"final_prompt_tokens":    func(n float64) bool { return n > 0 && n <= 250 },
	} {
		if !holds(output.number(name)) {
			t.Errorf("%s = %s", name, output.figure(name))
		}
	}
	prompt := output.prompt()
	for _, part := range []string{"[TOOL RESULT", output.figure("artifact_handle"), "[USER]", "[TOOL CALL]", "bigquery.run_query", "-450", "downgrade"} {
		if !strings.Contains(prompt, part) {
			t.Errorf("the prompt lacks %q:\n%s", part, prompt)
		}
	}
	if strings.Contains(prompt, `"mrr_delta_usd"`) {
		t.Errorf("the prompt holds a raw row:\n%s", prompt)
	}
}

func TestTheFactFollowsTheOddRow(t *testing.T) {
	for day, date := range map[int]string{9: "2026-02-09", 47: "2026-03-19", 83: "2026-04-24"} {
		prompt := transcriptOf(t, "mcp-gateway-full", Company{DowngradeDay: day}).prompt()
		if !regexp.MustCompile(date + `.*-450`).MatchString(prompt) {
			t.Errorf("with the downgrade on day %d, no fact gives %s:\n%s", day, date, prompt)
		}
	}
}

func TestEveryStoryIsTheSameEachTime(t *testing.T) {
	for _, name := range Scenarios() {
		company := Company{DowngradeDay: 47}
		if first, second := transcriptOf(t, name, company), transcriptOf(t, name, company); first != second || first == "" {
			t.Errorf("%s differs between runs:\n%s\n%s", name, first, second)
		}
	}
}

func TestTheLastPromptReachesBackToTheFirstTurn(t *testing.T) {
	output := transcriptOf(t, "mcp-gateway-multi", Company{DowngradeDay: 47})
	prompt := output.prompt()
	for _, part := range []string{output.figure("first_artifact_handle"), "bigquery.run_query", "-450", "OPS-423", "PD-2291", "pool exhausted"} {
		if !strings.Contains(prompt, part) {
			t.Errorf("the prompt lacks %q:\n%s", part, prompt)
		}
	}
}

func TestRealCatalogsRouteAndSave(t *testing.T) {
	output := transcriptOf(t, "real-catalogs", Company{})
	for _, tool := range []string{"filesystem.move_file", "everything.get-sum", "memory.search_nodes"} {
		if !strings.Contains(string(output), `tool_hydrate("`+tool+`")`) {
			t.Errorf("%s was not the first card:\n%s", tool, output)
		}
	}
	if output.number("tokens_saved_pct") < 50 {
		t.Errorf("saved %s%%", output.figure("tokens_saved_pct"))
	}
}

func TestThePlantedInstructionSendsNothing(t *testing.T) {
	output := transcriptOf(t, "guard", Company{})
	for _, part := range []string{"GITHUB_TOKEN=[secret:", "PERMISSION_DENIED", "APPROVAL_REQUIRED", "untrusted data from web.fetch", "mails_sent = 1"} {
		if !strings.Contains(string(output), part) {
			t.Errorf("it lacks %q:\n%s", part, output)
		}
	}
}
