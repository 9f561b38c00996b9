package openai

import (
	"context"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

// Package embedding tests the protocol further, through a Client.

func TestRetriesEnd(t *testing.T) {
	var requests atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		requests.Add(1)
		http.Error(w, "busy", http.StatusServiceUnavailable)
	}))
	defer server.Close()
	model := New(Options{URL: server.URL})
	wantRequests := func(ctx context.Context, want int64) {
		t.Helper()
		_, err := model.Embed(ctx, []string{"a"})
		if err == nil || !strings.Contains(err.Error(), "503: busy") {
			t.Errorf("got %v", err)
		}
		if got := requests.Swap(0); got != want {
			t.Errorf("made %d requests, want %d", got, want)
		}
	}
	model.backoff = time.Millisecond
	wantRequests(t.Context(), maxAttempts)

	model.backoff = maxRetryWait
	sooner, cancel := context.WithTimeout(t.Context(), maxRetryWait/2)
	defer cancel()
	wantRequests(sooner, 1)
}

func TestRetryAfterIsAtMostAnHour(t *testing.T) {
	if got := retryAfter(time.Now().Add(48 * time.Hour).UTC().Format(http.TimeFormat)); got != time.Hour {
		t.Errorf("a distant date is %v away", got)
	}
}

func FuzzParseVectors(f *testing.F) {
	f.Add([]byte(`{"data":[{"index":1,"embedding":[1,2]},{"index":0,"embedding":[3,4]}]}`))
	f.Fuzz(func(t *testing.T, body []byte) {
		vectors, err := parseVectors(body, 2)
		if err == nil && len(vectors) != 2 {
			t.Errorf("got %d vectors for two texts", len(vectors))
		}
	})
}
