package toolusage

import (
	"fmt"
	"slices"
	"testing"
	"time"
)

func TestCreditGoesToTheBrowsesThatLedToACall(t *testing.T) {
	now := time.Now()
	browses := []*browse{
		{query: "stale", shown: []string{"a"}, at: now.Add(-time.Hour)},
		{query: "found nothing", at: now},
		{query: "for a", shown: []string{"a", "c"}, at: now},
		{query: "for b", shown: []string{"b"}, at: now},
	}
	for _, step := range []struct {
		tool string
		want []string
	}{
		{"a", []string{"found nothing", "for a"}},
		{"a", nil},
		{"on no card", []string{"for b"}},
		{"unrelated", nil},
		{"c", []string{"for a"}},
	} {
		if got := leadingTo(step.tool, browses); !slices.Equal(got, step.want) {
			t.Errorf("a call of %q credits %q, want %q", step.tool, got, step.want)
		}
	}
}

func TestAToolKeepsItsLatestQueries(t *testing.T) {
	var le lesson
	for n := range 3 * maxQueries {
		le = le.with(fmt.Sprint(n)).with("again")
	}
	if len(le.Queries) != maxQueries || le.Queries[0] != "21" || le.Queries[maxQueries-1] != "again" {
		t.Errorf("kept %q", le.Queries)
	}
}
