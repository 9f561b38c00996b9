package compat

import (
	"crypto/sha256"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"contextweaver/internal/base/rawjson"
	"contextweaver/internal/mcp/oauth"
	"contextweaver/internal/store"
	"contextweaver/internal/store/backend"
)

// A long retention keeps most of a fixture alive. This file sees to the rest, in
// the copy: what expires whatever the config says, and what is filed under the
// address of a server that is gone.

const (
	embeddedText = "a stored sentence"
	accessToken  = "the-token-of-the-fixture"
)

// rejuvenate gives approvals another hour, and files a cached vector under this month and embedder.
func (s site) rejuvenate(embedder string) {
	t, ctx := s.t, s.t.Context()
	url, _ := s.config["store"].(object)["url"].(string)
	kv, err := backend.Open(ctx, url, s.stateDir, slog.New(slog.DiscardHandler))
	must(t, err)
	defer kv.Close()
	stored := func(space ...string) []store.Item {
		items, err := kv.Scan(ctx, store.Range{Prefix: store.Key(space...), Limit: 10})
		must(t, err)
		if len(items) == 0 {
			t.Fatalf("nothing is stored under %q", space)
		}
		return items
	}

	var batch store.Batch
	later := fmt.Appendf(nil, `"expires":%q`, time.Now().Add(time.Hour).Format(time.RFC3339))
	for _, item := range stored("row", "approvals") {
		batch.Put(item.Key, regexp.MustCompile(`"expires":"[^"]+"`).ReplaceAll(item.Value, later))
	}
	month := fmt.Sprintf("%06d", time.Now().Unix()/(30*24*60*60))
	path := sha256.Sum256([]byte("/v1/embeddings"))
	model := fmt.Sprintf("second@%s/%x", strings.TrimPrefix(embedder, "http://"), path[:4])
	sum := sha256.Sum256([]byte(store.Key(model, embeddedText)))
	batch.Put(store.Key("embedding", "1", month)+string(sum[:]), stored("embedding", "1")[0].Value)
	must(t, kv.Commit(ctx, batch))
}

// serveEmbeddings returns the address of a provider that gives every text the same vector.
func serveEmbeddings(t *testing.T, vector string) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		var data [][]byte
		for i := range slices.Collect(rawjson.Elements(rawjson.Get(body, "input"))) {
			data = append(data, fmt.Appendf(nil, `{"index": %d, "embedding": %s}`, i, vector))
		}
		fmt.Fprintf(w, `{"data": %s}`, rawjson.Array(data...))
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func embeddings(url string) object {
	return object{"url": url, "model": "first", "alternatives": object{"spare": object{"url": url, "model": "second"}}}
}

// checkGrant files the fixture's sign-in under a new server, which must then be sent its token.
func checkGrant(t *testing.T, stateDir string) {
	echo := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Seen", r.Header.Get("Authorization"))
	}))
	defer echo.Close()
	grants, _ := filepath.Glob(filepath.Join(stateDir, "oauth", "*.json"))
	if len(grants) != 1 {
		t.Fatalf("want one grant, found %q", grants)
	}
	sum := sha256.Sum256([]byte(echo.URL))
	must(t, os.Rename(grants[0], filepath.Join(stateDir, "oauth", fmt.Sprintf("%x.json", sum[:16]))))
	reply, err := oauth.Client(oauth.Options{StateDir: stateDir, Server: "crm", URL: echo.URL}).Get(echo.URL)
	must(t, err)
	defer reply.Body.Close()
	if got := reply.Header.Get("Seen"); got != "Bearer "+accessToken {
		t.Errorf("the server was sent %q", got)
	}
}
