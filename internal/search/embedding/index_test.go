package embedding

import (
	"context"
	"fmt"
	"math"
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	"contextweaver/catalog"
)

func catalogOf(names ...string) *catalog.Catalog {
	server := catalog.Server{Name: "s"}
	for _, name := range names {
		server.Tools = append(server.Tools, &catalog.Tool{ID: "s." + name, Server: "s", Name: name, Description: "Does\n it."})
	}
	return catalog.New(server)
}

func indexOf(t *testing.T, p *provider) *Index {
	t.Helper()
	x := newIndex(p.client("m", nil))
	x.queryTimeout = time.Minute
	t.Cleanup(x.Close)
	return x
}

func TestToolText(t *testing.T) {
	if got, want := ToolText(catalogOf("getPull_request").Tools()[0]), "s get pull request: Does it."; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestToolsAreEmbeddedOnceInTheBackground(t *testing.T) {
	release := make(chan struct{})
	p := serve(t, func(_ http.ResponseWriter, _ *http.Request, texts []string) bool {
		if len(texts) > 1 {
			<-release
		}
		return false
	})
	x := indexOf(t, p)
	early := x.Similarity(t.Context(), catalogOf("a", "long_name"), "query")
	close(release)
	if len(early) != 2 || !math.IsNaN(float64(early[0])) {
		t.Errorf("before the tools are embedded: %v", early)
	}
	next := catalogOf("long_name", "new", "a")
	x.Prepare(next)
	x.work.Wait()
	got := x.Similarity(t.Context(), next, ToolText(next.Tools()[2]))
	if len(got) != 3 || !(got[0] < got[1] && got[1] < got[2] && got[2] > 0.9999) {
		t.Errorf("got %v", got)
	}
	if sent := p.texts.Load(); sent != 5 {
		t.Errorf("sent %d texts for three tools and two queries", sent)
	}
}

func TestSlowEndpointIsSkippedUntilItRecovers(t *testing.T) {
	var slow atomic.Bool
	p := serve(t, func(_ http.ResponseWriter, r *http.Request, _ []string) bool {
		if slow.Load() {
			<-r.Context().Done()
		}
		return r.Context().Err() != nil
	})
	x, tools := indexOf(t, p), catalogOf("a")
	x.Prepare(tools)
	x.work.Wait()
	step := func(ctx context.Context, why string, want int) {
		t.Helper()
		if got := x.Similarity(ctx, tools, "query"); len(got) != want {
			t.Fatalf("%s: got %v", why, got)
		}
		x.work.Wait()
	}
	gone, cancel := context.WithCancel(t.Context())
	cancel()
	step(gone, "the caller left", 0)
	step(t.Context(), "which is no outage", 1)
	slow.Store(true)
	x.queryTimeout = 20 * time.Millisecond
	step(t.Context(), "slow", 0)
	slow.Store(false)
	x.queryTimeout = time.Minute
	step(t.Context(), "paused", 0)
	step(t.Context(), "still paused", 0)
	x.queries.until = time.Time{}
	step(t.Context(), "probing", 0)
	step(t.Context(), "recovered", 1)
}

func TestProbeWaitsForAModelToLoad(t *testing.T) {
	var isLoaded atomic.Bool
	x := indexOf(t, serve(t, func(_ http.ResponseWriter, r *http.Request, _ []string) bool {
		if !isLoaded.Load() {
			select {
			case <-r.Context().Done():
			case <-time.After(50 * time.Millisecond):
				isLoaded.Store(true)
			}
		}
		return !isLoaded.Load()
	}))
	x.queryTimeout = time.Nanosecond
	x.Similarity(t.Context(), catalogOf(), "query")
	x.queries.until = time.Time{}
	x.Similarity(t.Context(), catalogOf(), "query")
	x.work.Wait()
	if !isLoaded.Load() {
		t.Error("the probe hung up before the model was loaded")
	}
	if failing, _ := x.queries.state(); !failing {
		t.Error("an endpoint that is too slow for a browse is used again")
	}
}

func TestFillingResumesAfterAFailure(t *testing.T) {
	var calls atomic.Int64
	x := indexOf(t, serve(t, func(w http.ResponseWriter, _ *http.Request, _ []string) bool {
		first := calls.Add(1) == 1
		if first {
			w.WriteHeader(http.StatusBadRequest)
		}
		return first
	}))
	var names []string
	for i := range maxBatchTexts + 1 {
		names = append(names, fmt.Sprint(i))
	}
	tools := catalogOf(names...)
	entries := x.prepare(tools)
	x.work.Wait()
	if !x.needsVector(entries[0]) || x.needsVector(entries[maxBatchTexts]) {
		t.Error("only the refused batch should lack vectors")
	}
	x.tools.until = time.Time{}
	x.Prepare(tools)
	x.work.Wait()
	if x.needsVector(entries[0]) {
		t.Error("the refused batch was not tried again")
	}
}

func TestAPatientQueryWaitsForTheTools(t *testing.T) {
	x := indexOf(t, serve(t, func(_ http.ResponseWriter, _ *http.Request, texts []string) bool {
		if len(texts) > 1 {
			time.Sleep(3 * fillWait)
		}
		return false
	}))
	got := x.Similarity(Patiently(t.Context()), catalogOf("a", "b"), "query")
	if len(got) != 2 || math.IsNaN(float64(got[0]+got[1])) {
		t.Errorf("got %v", got)
	}
}
