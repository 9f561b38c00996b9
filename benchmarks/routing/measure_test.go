package main

import (
	"testing"

	"contextweaver/catalog"
)

func TestMeasure(t *testing.T) {
	ranked := func(string) []*catalog.Tool { return []*catalog.Tool{{ID: "s.a"}, {ID: "s.b"}} }
	got := measure([]query{{Gold: []string{"s.a", "s.z"}}, {Gold: []string{"s.b"}}}, ranked)
	if got.recall1 != 0.25 || got.recall5 != 0.75 || got.mrr != 0.75 || got.tokens == 0 {
		t.Errorf("%+v", got)
	}
}

func TestDoubtsAreMeasuredWithAndWithoutTheRightTools(t *testing.T) {
	servers, err := catalog.Parse("s.yaml", []byte(`servers: [{name: s, tools: [{name: merge}, {name: brush, description: paint}]}]`))
	if err != nil {
		t.Fatal(err)
	}
	queries := []query{
		{Text: "merge", Gold: []string{"s.merge"}},
		{Text: "paint a fence", Gold: []string{"s.brush"}}, // found, but doubted
		{Text: "merge", Gold: []string{"s.brush"}},         // never found, and never doubted
		{Text: "violin", Gold: []string{"s.brush"}},
	}
	if got := measureWithDoubts(set{servers: servers, queries: queries}, nil).doubts; got != (doubts{wrong: 0.5, right: 0.75}) {
		t.Errorf("%+v", got)
	}
}

func TestShippedLabelsNameRealTools(t *testing.T) {
	sets, _, err := loadSets("")
	if err != nil {
		t.Fatal(err)
	}
	tools := catalog.New(sets[0].servers...)
	for _, q := range sets[0].queries {
		for _, id := range q.Gold {
			if _, found := tools.Tool(id); !found {
				t.Errorf("%q is labelled with %s, which does not exist", q.Text, id)
			}
		}
	}
}
