package main

import (
	"context"
	"fmt"
	"io"
	"slices"
	"time"

	"contextweaver/internal/base/tokens"
)

const retentionIntro = `
## Answers kept

%d cases, %s. A salient case has no intent. A lookup asks for one thing in the
payload's words, a multi for several, and a paraphrase in other words. A case is kept if the reply has all of its
expected strings and none of its rejected ones. BM25 and the cuts get the same budget, and a peer takes none.

| Budget | Method | Salient | Lookup | Multi | Paraphrase | Mean tokens | Median ms |
|--:|---|--:|--:|--:|--:|--:|--:|
`

const defaultBudget = 700

// A method is a way to shrink a result.
type method struct {
	name string
	pass passFunc
}

// budgetConfig sets code_bytes to 0, so that source code is held to the budget like all else.
func budgetConfig(budget int) string {
	return fmt.Sprintf("firewall: {budget_tokens: %d, code_bytes: 0}", budget)
}

// A table measures methods on its cases, and prints a row for each.
type table struct {
	cases     []testCase
	out, lost io.Writer
}

func (t table) print(ctx context.Context, opts options) error {
	for _, budget := range []int{300, defaultBudget, 2000} {
		err := withGateway(ctx, budgetConfig(budget), func(pass passFunc) error {
			return t.printRows(fmt.Sprint(budget), append([]method{{"contextweaver", pass}}, baselines(budget)...))
		})
		if err != nil {
			return err
		}
	}
	if opts.model != "" {
		config := fmt.Sprintf("%s\nembeddings: {local: %q}", budgetConfig(defaultBudget), opts.model)
		err := withGateway(ctx, config, func(pass passFunc) error {
			return t.printRows(fmt.Sprint(defaultBudget), []method{{"contextweaver with the model", pass}})
		})
		if err != nil {
			return err
		}
	}
	untouched := method{"the whole result", func(payload, _ string) (string, error) { return payload, nil }}
	if err := t.printRows("none", []method{untouched}); err != nil || opts.headroom == "" {
		return err
	}
	return withHeadroom(ctx, opts.headroom, func(methods []method) error { return t.printRows("none", methods) })
}

func (t table) printRows(budget string, methods []method) error {
	for _, m := range methods {
		kept, all, spent := map[string]int{}, map[string]int{}, 0
		var times []time.Duration
		for _, c := range t.cases {
			started := time.Now()
			reply, err := m.pass(c.payload, c.Intent)
			if err != nil {
				return fmt.Errorf("%s on %s: %w", m.name, c.File, err)
			}
			times = append(times, time.Since(started))
			all[c.Type]++
			spent += tokens.Count(reply)
			if c.keptIn(reply) {
				kept[c.Type]++
			} else {
				fmt.Fprintf(t.lost, "%s lost at %s: %s %s %q %q\n", m.name, budget, c.Type, c.File, c.Intent, c.Expect)
			}
		}
		fmt.Fprintf(t.out, "| %s | %s |", budget, m.name)
		for _, kind := range scoredTypes {
			fmt.Fprintf(t.out, " %s |", ratio(kept[kind], all[kind]))
		}
		slices.Sort(times)
		fmt.Fprintf(t.out, " %d | %.1f |\n", spent/len(times), times[len(times)/2].Seconds()*1000)
	}
	return nil
}

func ratio(part, whole int) string {
	if whole == 0 {
		return "no cases"
	}
	return fmt.Sprintf("%.0f%% (%d/%d)", 100*float64(part)/float64(whole), part, whole)
}
