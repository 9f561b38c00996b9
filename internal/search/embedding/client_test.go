package embedding

import (
	"encoding/json"
	"fmt"
	"math"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"contextweaver/internal/store"
	"contextweaver/internal/store/storetest"
)

const testKey = "sk-test-key"

// provider is a loopback endpoint whose vectors tell the lengths of their texts. It answers in
// reverse order.
type provider struct {
	url             string
	requests, texts atomic.Int64
	padding         atomic.Int64 // extra dimensions
}

// interceptor reports whether it answered in the provider's place.
type interceptor func(w http.ResponseWriter, r *http.Request, texts []string) bool

func serve(t *testing.T, intercept interceptor) *provider {
	t.Helper()
	p := &provider{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var request struct{ Input []string }
		if json.NewDecoder(r.Body).Decode(&request) != nil || r.URL.Path != "/v1/embeddings" || r.Header.Get("Authorization") != "Bearer "+testKey {
			t.Errorf("bad request to %s", r.URL)
		}
		if n := len(request.Input); n > maxBatchTexts || len(strings.Join(request.Input, "")) > maxBatchBytes || slices.Contains(request.Input, "") {
			t.Errorf("a batch of %d is outside the limits", n)
		}
		p.requests.Add(1)
		if intercept != nil && intercept(w, r, request.Input) {
			return
		}
		p.texts.Add(int64(len(request.Input)))
		var data []any
		for i, text := range slices.Backward(request.Input) {
			data = append(data, map[string]any{"index": i, "embedding": append([]int{len(text), 100}, make([]int, p.padding.Load())...)})
		}
		_ = json.NewEncoder(w).Encode(map[string]any{"data": data})
	}))
	t.Cleanup(server.Close)
	p.url = server.URL
	return p
}

func (p *provider) client(model string, kv store.KV) *Client {
	return NewClient(Endpoint{URL: p.url, Model: model, APIKey: testKey}.NewModel(), kv, nil)
}

// wantLengths checks that each text gets the unit vector of a text of the given length.
func wantLengths(t *testing.T, c *Client, texts []string, lengths ...int) {
	t.Helper()
	vectors, err := c.Embed(t.Context(), texts)
	if err != nil || len(vectors) != len(lengths) {
		t.Fatalf("got %d vectors, %v", len(vectors), err)
	}
	for i, v := range vectors {
		n := float64(lengths[i])
		if math.Abs(float64(v[1])-100/math.Hypot(n, 100)) > 1e-4 || math.Abs(float64(Dot(v, v))-1) > 1e-4 {
			t.Errorf("text %d got %v, which is not for %v bytes", i, v, n)
		}
	}
}

func TestBatchesKeepOrder(t *testing.T) {
	texts, lengths := []string{"", "a\xff", strings.Repeat("x", 100_000)}, []int{1, 1, maxTextBytes}
	for n := 1000; n > 0; n -= 7 {
		texts, lengths = append(texts, strings.Repeat("x", n)), append(lengths, n)
	}
	p := serve(t, nil)
	for _, path := range []string{"", "/v1", "/v1/", "/v1/embeddings"} {
		model := Endpoint{URL: p.url + path, APIKey: testKey}.NewModel()
		wantLengths(t, NewClient(model, nil, nil), texts, lengths...)
	}
}

func TestSplitsWhatIsTooLarge(t *testing.T) {
	for status, message := range map[int]string{400: "Too many tokens overall", 413: "", 500: "input is too large to process"} {
		p := serve(t, func(w http.ResponseWriter, _ *http.Request, texts []string) bool {
			large := len(strings.Join(texts, "")) > 300
			if large {
				http.Error(w, message, status)
			}
			return large
		})
		wantLengths(t, p.client("m", nil), []string{"a", strings.Repeat("b", 1000), strings.Repeat("c", 300)}, 1, 250, 300)
	}
}

func TestRetriesAsAsked(t *testing.T) {
	var calls atomic.Int64
	p := serve(t, func(w http.ResponseWriter, _ *http.Request, _ []string) bool {
		if calls.Add(1) > 1 {
			return false
		}
		w.Header().Set("Retry-After", "0.1")
		http.Error(w, "too many requests", http.StatusTooManyRequests)
		return true
	})
	start := time.Now()
	wantLengths(t, p.client("m", nil), []string{"a", "bb"}, 1, 2)
	if waited := time.Since(start); waited < 100*time.Millisecond || calls.Load() != 2 {
		t.Errorf("made %d requests in %v", calls.Load(), waited)
	}
}

func TestBadAnswers(t *testing.T) {
	const second = `{"data":[{"index":0,"embedding":[1,2]},%s]}`
	for _, c := range []struct {
		status     int
		body, want string
		requests   int64
	}{
		{200, "<html>", "format", 1},
		{200, `{"data":[]}`, "0 vectors for 2", 1},
		{200, fmt.Sprintf(second, `{"index":0,"embedding":[1,2]}`), "index 0", 1},
		{200, fmt.Sprintf(second, `{"index":1,"embedding":[1]}`), "dimensions", 1},
		{200, fmt.Sprintf(second, `{"index":1,"embedding":[0,0]}`), "zero", 1},
		{200, strings.Repeat(" ", 16<<20+1), "limit", 1},
		{307, "", "redirect", 1},
		{400, "unknown " + testKey, "unknown [redacted]", 1},
		{401, testKey, "api_key", 1},
	} {
		p := serve(t, func(w http.ResponseWriter, _ *http.Request, _ []string) bool {
			w.Header().Set("Location", "/elsewhere")
			w.WriteHeader(c.status)
			_, _ = w.Write([]byte(c.body))
			return true
		})
		_, err := p.client("m", nil).Embed(t.Context(), []string{"a", "b"})
		if err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), testKey) || p.requests.Load() != c.requests {
			t.Errorf("want %q, got %v after %d requests", c.want, err, p.requests.Load())
		}
	}
}

func TestCache(t *testing.T) {
	kv := storetest.Open(t, t.TempDir())
	p := serve(t, nil)
	step := func(why, model string, periods time.Duration, sent int64, texts ...string) {
		t.Helper()
		c := p.client(model, kv)
		c.cache.now = func() time.Time { return time.Unix(0, 0).Add((600 + periods) * cachePeriod) }
		wantLengths(t, c, texts, slices.Repeat([]int{1}, len(texts))...)
		if got := p.texts.Swap(0); got != sent {
			t.Errorf("%s: sent %d texts, want %d", why, got, sent)
		}
	}
	step("new", "m", 0, 2, "a", "b", "a")
	step("cached", "m", 0, 0, "a", "b")
	step("another model", "n", 0, 1, "a")
	step("renewed", "m", 1, 0, "a")
	step("renewed again", "m", 2, 0, "a")
	if items, err := kv.Scan(t.Context(), store.Range{Prefix: store.Key("embedding")}); len(items) != 2 {
		t.Errorf("%d vectors are left, %v; want one in each of two periods", len(items), err)
	}
	p.padding.Store(1)
	step("model replaced under its name", "m", 2, 2, "a", "b")
}

func FuzzStoredVectors(f *testing.F) {
	f.Add([]byte(`[1e38,2,3,4,5]`))
	f.Add([]byte(`[1e-44,0,0,0,0]`))
	f.Fuzz(func(t *testing.T, data []byte) {
		var v []float32
		if json.Unmarshal(data, &v) != nil || !normalize(v) {
			return
		}
		if cosine := Dot(v, unpack(pack(v))); !(cosine > 0.999 && cosine < 1.001) {
			t.Errorf("%v has a cosine of %v to its stored self", v, cosine)
		}
	})
}
