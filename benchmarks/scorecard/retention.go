package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sort"

	"contextweaver/internal/base/tokens"
)

const retentionIntro = `
## Answers kept

%d cases, %s. A salient case has no intent. A lookup asks for one thing in the
payload's words, a multi for several, and a paraphrase in other words. A case is kept if the reply has all of its
expected strings and none of its rejected ones. The cuts get the same budget.

`

// budgetConfig sets code_bytes to 0, so that source code is held to the budget like all else.
func budgetConfig(budget int) string {
	return fmt.Sprintf("firewall: {budget_tokens: %d, code_bytes: 0}", budget)
}

func printRetention(ctx context.Context, out, lost io.Writer, cases []testCase) error {
	fmt.Fprint(out, "| Budget | Method | Salient | Lookup | Multi | Paraphrase | Mean tokens |\n")
	fmt.Fprint(out, "|--:|---|--:|--:|--:|--:|--:|\n")
	for _, budget := range []int{300, 700, 2000} {
		err := withGateway(ctx, budgetConfig(budget), func(pass passFunc) error {
			return printRow(out, lost, budget, "contextweaver", cases, pass)
		})
		if err != nil {
			return err
		}
		head := func(payload, _ string) (string, error) { return tokens.Prefix(payload, budget), nil }
		ends := func(payload, _ string) (string, error) {
			start := tokens.Prefix(payload, budget/2)
			return start + suffix(payload[len(start):], budget/2), nil
		}
		if err := errors.Join(printRow(out, io.Discard, budget, "head cut", cases, head),
			printRow(out, io.Discard, budget, "head and tail cut", cases, ends)); err != nil {
			return err
		}
	}
	return nil
}

func printRow(out, lost io.Writer, budget int, method string, cases []testCase, pass passFunc) error {
	kept, all, spent := map[string]int{}, map[string]int{}, 0
	for _, c := range cases {
		reply, err := pass(c.payload, c.Intent)
		if err != nil {
			return err
		}
		all[c.Type]++
		spent += tokens.Count(reply)
		if c.keptIn(reply) {
			kept[c.Type]++
		} else {
			fmt.Fprintf(lost, "lost at %d: %s %q %q\n", budget, c.File, c.Intent, c.Expect)
		}
	}
	fmt.Fprintf(out, "| %d | %s |", budget, method)
	for _, kind := range scoredTypes {
		fmt.Fprintf(out, " %s |", ratio(kept[kind], all[kind]))
	}
	_, err := fmt.Fprintf(out, " %d |\n", spent/max(len(cases), 1))
	return err
}

func ratio(part, whole int) string {
	if whole == 0 {
		return "no cases"
	}
	return fmt.Sprintf("%.0f%% (%d/%d)", 100*float64(part)/float64(whole), part, whole)
}

// suffix returns the longest end of text that has at most budget tokens.
func suffix(text string, budget int) string {
	text = text[max(0, len(text)-12*budget):]
	return text[sort.Search(len(text), func(start int) bool { return tokens.Count(text[start:]) <= budget }):]
}
