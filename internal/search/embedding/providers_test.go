package embedding

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"contextweaver/internal/store/storetest"
)

func TestAReplacedModelIsFollowed(t *testing.T) {
	var padding atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `{"data":[{"embedding":[1%s]}]}`, strings.Repeat(",0", int(padding.Load())))
	}))
	defer server.Close()
	providers := NewProviders([]Endpoint{{Name: "local", URL: server.URL}}, storetest.Open(t, t.TempDir()), nil)
	defer providers.Close()
	provider := providers.For(t.Context(), "acme")
	for _, query := range []string{"before", "after"} {
		padding.Add(1)
		vectors, err := provider.Embed(t.Context(), []string{query})
		storetest.Must(t, err)
		if cosines, err := provider.Similarity(t.Context(), vectors[0], []string{"a task"}); !slices.Equal(cosines, []float64{1}) {
			t.Errorf("%s: got %v, %v", query, cosines, err)
		}
	}
}
