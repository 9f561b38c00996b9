package router

import (
	"slices"
	"testing"
)

func doubted(r *Router, query string, opts Options) bool {
	return !slices.ContainsFunc(r.Search(query, opts), func(match Match) bool { return !match.Weak })
}

func TestAMatchForLittleOfAQueryIsWeak(t *testing.T) {
	r := workshopRouter(t)
	for query, want := range map[string]bool{
		"request a taxi":            true,
		"read my horoscope":         true,
		"merge PR 4711":             false,
		"remove folder":             false,
		"screenshot":                false,
		"desk.notify my dear aunty": false,
		"delete the directory where Marguerite keeps her holiday snaps": false,
	} {
		if len(r.Search(query, Options{})) == 0 {
			t.Errorf("%q finds nothing", query)
		}
		if got := doubted(r, query, Options{}); got != want {
			t.Errorf("%q: doubted is %v", query, got)
		}
	}
}

func TestAQueryThatLedToACallIsNotDoubted(t *testing.T) {
	r := workshopRouter(t).Learn(map[string][]string{"code.merge_pull_request": {"land my work"}})
	if doubted(r, "land my work", Options{}) {
		t.Error("it is doubted")
	}
}

func TestOnlyACloseMeaningLiftsTheDoubt(t *testing.T) {
	r := workshopRouter(t)
	for cosine, want := range map[float32]bool{0.2: true, 0.6: false} {
		similarity := make([]float32, len(r.tools))
		similarity[9] = cosine
		if got := doubted(r, "request an umbrella", Options{Similarity: similarity}); got != want {
			t.Errorf("at a cosine of %v, doubted is %v", cosine, got)
		}
	}
}

func TestAMatchByMeaningAloneSaysSo(t *testing.T) {
	r := workshopRouter(t)
	similarity := make([]float32, len(r.tools))
	similarity[9] = 0.6
	for query, want := range map[string]bool{"umbrella": true, "weatherforecast umbrella": false} {
		if best := r.Search(query, Options{Similarity: similarity})[0]; best.Tool != r.tools[9] || best.ByMeaning != want {
			t.Errorf("%q finds %s, by meaning: %v", query, best.Tool.ID, best.ByMeaning)
		}
	}
}
