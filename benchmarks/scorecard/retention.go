package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"sort"
	"strings"

	"contextweaver/internal/base/tokens"
)

const salient, lookup = "salient", "lookup"

// A testCase is a payload and what must survive of it.
type testCase struct {
	File   string   `json:"file"`
	Type   string   `json:"type"`
	Intent string   `json:"intent"`
	Expect []string `json:"expect"`

	payload string
}

func readCases(folder string) ([]testCase, error) {
	list := filepath.Join(folder, "cases.jsonl")
	data, err := os.ReadFile(list)
	if err != nil {
		return nil, err
	}
	var cases []testCase
	for decoder := json.NewDecoder(bytes.NewReader(data)); decoder.More(); {
		var c testCase
		if err := decoder.Decode(&c); err != nil {
			return nil, fmt.Errorf("%s, case %d: %w", list, len(cases)+1, err)
		}
		knownType := c.Type == salient || c.Type == lookup
		if !knownType || len(c.Expect) == 0 {
			return nil, fmt.Errorf("%s, case %d: it needs a type, salient or lookup, and something to expect", list, len(cases)+1)
		}
		payload, err := os.ReadFile(filepath.Join(folder, c.File))
		if err != nil {
			return nil, err
		}
		c.payload = string(payload)
		cases = append(cases, c)
	}
	return cases, nil
}

func printRetention(ctx context.Context, out, lost io.Writer, cases []testCase) error {
	fmt.Fprint(out, "| Budget | Method | Salient | Lookup | Mean tokens |\n|--:|---|--:|--:|--:|\n")
	for _, budget := range []int{300, 700, 2000} {
		// With code_bytes at 0, source code is held to the budget like all else.
		config := fmt.Sprintf("firewall: {budget_tokens: %d, code_bytes: 0}", budget)
		err := withGateway(ctx, config, func(pass passFunc) error {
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
		if slices.ContainsFunc(c.Expect, func(want string) bool { return !strings.Contains(reply, want) }) {
			fmt.Fprintf(lost, "lost at %d: %s %q %q\n", budget, c.File, c.Intent, c.Expect)
		} else {
			kept[c.Type]++
		}
	}
	share := func(kind string) string {
		return fmt.Sprintf("%.0f%% (%d/%d)", 100*float64(kept[kind])/float64(max(all[kind], 1)), kept[kind], all[kind])
	}
	_, err := fmt.Fprintf(out, "| %d | %s | %s | %s | %d |\n", budget, method, share(salient), share(lookup), spent/max(len(cases), 1))
	return err
}

// suffix returns the longest end of text that has at most budget tokens.
func suffix(text string, budget int) string {
	text = text[max(0, len(text)-12*budget):]
	return text[sort.Search(len(text), func(start int) bool { return tokens.Count(text[start:]) <= budget }):]
}
