package hub_test

import (
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"contextweaver/internal/dev/testbed"
	"contextweaver/internal/search/embedding/hub"
)

// A mock is a hub that redirects every file to a second server.
type mock struct {
	downloads atomic.Int32 // of weights
	corrupt   atomic.Bool
}

func serve(t *testing.T, dir string) *mock {
	m := &mock{}
	storage := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "" {
			t.Error("the token was sent on")
		}
		if r.URL.Path == "/model.safetensors" {
			m.downloads.Add(1)
		}
		if m.corrupt.Load() {
			fmt.Fprint(w, "something else")
			return
		}
		http.ServeFile(w, r, filepath.Join(dir, r.URL.Path))
	}))
	t.Cleanup(storage.Close)
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		name := strings.SplitN(r.URL.Path, "/", 6)[5]
		data, err := os.ReadFile(filepath.Join(dir, name))
		if err != nil || r.Header.Get("Authorization") != "Bearer secret" {
			http.NotFound(w, r)
			return
		}
		w.Header().Set("X-Linked-Etag", fmt.Sprintf(`"%x"`, sha256.Sum256(data)))
		w.Header().Set("X-Linked-Size", fmt.Sprint(len(data)))
		http.Redirect(w, r, storage.URL+"/"+name, http.StatusFound)
	}))
	t.Cleanup(front.Close)
	t.Setenv("HF_ENDPOINT", front.URL)
	t.Setenv("HF_TOKEN", "secret")
	t.Setenv("HF_HUB_OFFLINE", "")
	t.Setenv("HF_HUB_CACHE", t.TempDir())
	t.Setenv("CONTEXTWEAVER_MODELS", t.TempDir())
	return m
}

func expect(t *testing.T, err error, part string) {
	t.Helper()
	if (err == nil) != (part == "") || !strings.Contains(fmt.Sprint(err), part) {
		t.Errorf("got %v, want %q", err, part)
	}
}

func TestInstallMendAndRemove(t *testing.T) {
	server := serve(t, testbed.Model(t))
	install := func() error { return hub.Install(t.Context(), "all-MiniLM-L6-v2", io.Discard) }
	server.corrupt.Store(true)
	expect(t, install(), "does not match its hash")
	expect(t, hub.Verify(""), "not installed; run `contextweaver model install`")

	server.corrupt.Store(false)
	var both sync.WaitGroup
	for range 2 {
		both.Go(func() { expect(t, install(), "") })
	}
	both.Wait()
	dir, _, err := hub.Locate("")
	if err != nil {
		t.Fatal(err)
	}
	expect(t, os.Truncate(filepath.Join(dir, "tokenizer.json"), 9), "")
	expect(t, hub.Verify(""), "damaged")
	expect(t, install(), "")
	if n := server.downloads.Load(); n != 1 {
		t.Errorf("the weights were downloaded %d times", n)
	}

	t.Setenv("HF_HUB_OFFLINE", "1")
	expect(t, install(), "")
	expect(t, hub.Remove(t.Context(), hub.Default, io.Discard), "")
	expect(t, install(), "HF_HUB_OFFLINE")
}

func TestAnotherArchitectureIsRefusedByItsConfig(t *testing.T) {
	serve(t, filepath.Dir(testbed.WriteFile(t, "config.json", `{"model_type": "mpnet"}`)))
	expect(t, hub.Install(t.Context(), "all-mpnet-base-v2", io.Discard), "only BERT")
	expect(t, hub.Install(t.Context(), "../other", io.Discard), "not a model's name")
}
