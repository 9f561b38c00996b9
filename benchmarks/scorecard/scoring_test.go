package main

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"contextweaver/internal/base/tokens"
)

func echo(payload, _ string) (string, error) { return payload, nil }

func TestCasesAreScoredByType(t *testing.T) {
	cases := []testCase{
		{Type: salient, Expect: []string{"a", "b"}, payload: "a b"},
		{Type: salient, Expect: []string{"a", "b"}, payload: "a"},
		{Type: multi, Expect: []string{"a"}, Reject: []string{"b"}, payload: "a b"},
		{Type: paraphrase, Expect: []string{"a"}, Reject: []string{"b"}, payload: "a"},
	}
	var out strings.Builder
	if err := (table{cases, &out, io.Discard}).printRows("700", []method{{"echo", echo}}); err != nil {
		t.Fatal(err)
	}
	const want = "| 700 | echo | 50% (1/2) | no cases | 0% (0/1) | 100% (1/1) |"
	if !strings.HasPrefix(out.String(), want) {
		t.Errorf("got %q, want it to begin %q", out.String(), want)
	}
}

func TestBuildsAreScoredByTheirCauses(t *testing.T) {
	builds := []build{
		{Log: "make:   no rule", Cause: []string{" make: no rule", "stop"}},
		{Log: "all is well", Cause: []string{"killed"}},
	}
	var out strings.Builder
	if err := printBuilds(&out, io.Discard, builds, echo); err != nil {
		t.Fatal(err)
	}
	const want = `| "" | 50% (1/2) | 25% |`
	if !strings.Contains(out.String(), want) {
		t.Errorf("no %q in:\n%s", want, out.String())
	}
}

func TestAnIncompleteEntryIsNamed(t *testing.T) {
	folder := t.TempDir()
	for _, name := range []string{"cases.jsonl", "builds.jsonl"} {
		if err := os.WriteFile(filepath.Join(folder, name), []byte("{}\n"), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	_, casesErr := readCases(folder)
	_, buildsErr := readBuilds(folder)
	for _, err := range []error{casesErr, buildsErr} {
		if err == nil || !strings.Contains(err.Error(), "entry 1: it needs") {
			t.Errorf("got %v, want an error that names the entry", err)
		}
	}
}

func TestBM25KeepsAMatchWithinItsBudget(t *testing.T) {
	payload := strings.Repeat("all is well\n", 500) + "the invoice is late\n" + strings.Repeat("all is well\n", 500) + "end"
	for intent, want := range map[string]string{"late invoices": "invoice is late", "": "end"} {
		if got := bestPassages(payload, intent, 200); !strings.Contains(got, want) || tokens.Count(got) > 200 {
			t.Errorf("for %q: %s", intent, got)
		}
	}
}
