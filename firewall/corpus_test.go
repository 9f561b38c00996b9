package firewall

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

var update = flag.Bool("update", false, "rewrite the golden summaries, and the marks of missed cases")

const (
	corpusFolder = "testdata/corpus"
	goldenFolder = "testdata/golden"
	casesFile    = corpusFolder + "/cases.jsonl"
)

// A corpusCase is a line of cases.jsonl, which the corpus's README explains.
type corpusCase struct {
	File   string   `json:"file"`
	Type   string   `json:"type"`
	Intent string   `json:"intent"`
	Expect []string `json:"expect"`
	Reject []string `json:"reject,omitempty"`
	Missed bool     `json:"missed,omitempty"`
}

// faults says why a summary does not keep the case.
func (c corpusCase) faults(summary string) []string {
	var faults []string
	for _, text := range c.Expect {
		if !strings.Contains(summary, text) {
			faults = append(faults, "lacks "+text)
		}
	}
	for _, text := range c.Reject {
		if strings.Contains(summary, text) {
			faults = append(faults, "shows "+text)
		}
	}
	return faults
}

// Whole summaries are pinned, since a check for a substring passes a wrong row beside a right one.
func TestGoldenSummaries(t *testing.T) {
	intents := map[string][]string{}
	for _, c := range readCases(t) {
		intents[c.File] = append(intents[c.File], c.Intent)
	}
	for file, asked := range intents {
		t.Run(file, func(t *testing.T) {
			asked = append(asked, "")
			slices.Sort(asked)
			var got strings.Builder
			for _, intent := range slices.Compact(asked) {
				fmt.Fprintf(&got, "######## intent: %q\n%s\n", intent, summarizeFile(t, file, intent))
			}
			golden := filepath.Join(goldenFolder, file+".golden")
			if *update {
				writeFile(t, golden, got.String())
			}
			if diff := cmp.Diff(readFile(t, golden), got.String()); diff != "" {
				t.Errorf("the summaries changed (-want +got). If for the better, run with -update.\n%s", diff)
			}
		})
	}
}

func TestGoldenCasesStayKept(t *testing.T) {
	var marked bytes.Buffer
	encoder := json.NewEncoder(&marked)
	encoder.SetEscapeHTML(false)
	for _, c := range readCases(t) {
		summary := summarizeFile(t, c.File, c.Intent)
		faults := c.faults(summary)
		isMissed := len(faults) > 0
		switch {
		case *update:
			if isMissed && !c.Missed {
				t.Logf("%s %q is now missed: %q", c.File, c.Intent, faults)
			}
			c.Missed = isMissed
		case isMissed && !c.Missed:
			t.Errorf("%s %q: the summary %q:\n%s", c.File, c.Intent, faults, summary)
		case !isMissed && c.Missed:
			t.Errorf("%s %q is now kept: run with -update, so that it stays so", c.File, c.Intent)
		}
		if err := encoder.Encode(c); err != nil {
			t.Fatal(err)
		}
	}
	if *update {
		writeFile(t, casesFile, marked.String())
	}
}

func summarizeFile(t *testing.T, file, intent string) string {
	t.Helper()
	payload := readFile(t, filepath.Join(corpusFolder, file))
	return summarize(t, payload, Options{Intent: intent, Handle: handle}).Text
}

func readCases(t *testing.T) []corpusCase {
	t.Helper()
	var cases []corpusCase
	decoder := json.NewDecoder(strings.NewReader(readFile(t, casesFile)))
	decoder.DisallowUnknownFields()
	for decoder.More() {
		var c corpusCase
		if err := decoder.Decode(&c); err != nil {
			t.Fatalf("%s, case %d: %v", casesFile, len(cases)+1, err)
		}
		cases = append(cases, c)
	}
	if len(cases) == 0 {
		t.Fatalf("%s has no cases", casesFile)
	}
	return cases
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func writeFile(t *testing.T, path, text string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}
