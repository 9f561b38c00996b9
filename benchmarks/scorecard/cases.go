package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// The types of question.
const (
	salient    = "salient"
	lookup     = "lookup"
	multi      = "multi"
	paraphrase = "paraphrase"
	compute    = "compute" // answered by a query, not by a summary, so not scored
)

// scoredTypes is in the order of the table's columns.
var scoredTypes = []string{salient, lookup, multi, paraphrase}

// A testCase is a payload and what must survive of it.
type testCase struct {
	File   string   `json:"file"`
	Type   string   `json:"type"`
	Intent string   `json:"intent"`
	Expect []string `json:"expect"`
	Reject []string `json:"reject"`

	payload string
}

// keptIn reports whether reply has every expected string and no rejected one.
func (c testCase) keptIn(reply string) bool {
	present := func(text string) bool { return strings.Contains(reply, text) }
	absent := func(text string) bool { return !present(text) }
	return !slices.ContainsFunc(c.Expect, absent) && !slices.ContainsFunc(c.Reject, present)
}

func readCases(folder string) ([]testCase, error) {
	list := filepath.Join(folder, "cases.jsonl")
	all, err := readJSONLines[testCase](list)
	if err != nil {
		return nil, err
	}
	var cases []testCase
	for i, c := range all {
		if c.Type == compute {
			continue
		}
		if !slices.Contains(scoredTypes, c.Type) || len(c.Expect) == 0 {
			return nil, fmt.Errorf("%s, entry %d: it needs something to expect, and a type among %v", list, i+1, scoredTypes)
		}
		payload, err := os.ReadFile(filepath.Join(folder, c.File))
		if err != nil {
			return nil, err
		}
		c.payload = string(payload)
		cases = append(cases, c)
	}
	if len(cases) == 0 {
		return nil, fmt.Errorf("%s has no case of the types %v", list, scoredTypes)
	}
	return cases, nil
}

func readJSONLines[T any](path string) ([]T, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	var entries []T
	decoder := json.NewDecoder(file)
	for {
		var entry T
		err := decoder.Decode(&entry)
		if errors.Is(err, io.EOF) {
			return entries, nil
		}
		if err != nil {
			return nil, fmt.Errorf("%s, entry %d: %w", path, len(entries)+1, err)
		}
		entries = append(entries, entry)
	}
}
