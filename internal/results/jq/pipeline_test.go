package jq

import (
	"encoding/json"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/itchyny/gojq"
)

const sample = `{"a": [{"a": 1.10, "b": [3, 1, 2]}, {"a": null, "b": []}, {"a": false, "b": [[4], {"a": "x"}]}], "k": "b", "b": 0, "b": {"b": "é", "a": [0]}}`

// Working on raw JSON must never give another answer than gojq alone.
func TestPipelineAgreesWithGojq(t *testing.T) {
	decoder := json.NewDecoder(strings.NewReader(sample))
	decoder.UseNumber()
	var decoded any
	if err := decoder.Decode(&decoded); err != nil {
		t.Fatal(err)
	}
	random, answered := rand.New(rand.NewPCG(1, 2)), 0
	for range 20000 {
		filter := randomFilter(random, 2)
		query, err := gojq.Parse(filter)
		if err != nil {
			t.Fatalf("%s: %v", filter, err)
		}
		want, wantErr := results(&pipeline{stage: stage{query: query}}, decoded)
		got, err := results(newPipeline(stagesOf(query)), raw(sample))
		if !cmp.Equal(got, want) || (err == nil) != (wantErr == nil) {
			t.Fatalf("%s: got %v, %v; want %v, %v", filter, got, err, want, wantErr)
		}
		if err == nil {
			answered++
		}
	}
	if answered < 2000 {
		t.Errorf("only %d filters ran without an error", answered)
	}
}

func results(p *pipeline, input any) (all []string, err error) {
	err = p.on(input, func(result any) error {
		all = append(all, string(appendJSON(nil, decodeRaw(appendJSON(nil, result)))))
		return nil
	})
	return all, err
}

func randomFilter(random *rand.Rand, depth int) string {
	forms := []string{
		".", ".a", ".a", ".a[]", ".b", `."a"`, `.["b"]`, `."\(.k)"`, ".b[.k]", ".[]", ".[]?", ".a?", ".a[].b", ".a[0].b[-1]",
		".[0]", ".[-1]", ".[7]", ".[-7]", ".[1.5]", ".[1:]", ".[:-1]", ".[2:1]", ".[-9:9]", "first", "last",
		"length", "keys", "type", "add", "not", "empty", ".a > 1", "-.a", "{a}.a", ". as $x | $x", "def length: 7; length",
		"map(F)", "map(F)", "[F]", "[F][0]", "select(F)", "select(F)", "(F)", "(F).a", "(F, F)", "(F)?", "try (F) catch 1",
		"(F) == null", `(F) != "b"`, "(F) <= .a",
	}
	var stages []string
	for range 1 + random.IntN(3) {
		form := forms[random.IntN(len(forms))]
		for strings.Contains(form, "F") {
			inner := ".a"
			if depth > 0 {
				inner = randomFilter(random, depth-1)
			}
			form = strings.Replace(form, "F", inner, 1)
		}
		stages = append(stages, form)
	}
	return strings.Join(stages, " | ")
}
