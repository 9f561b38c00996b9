package outbound

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"contextweaver/internal/mcp/protocol"
)

func TestRefusalDoesNotEchoCredentials(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.WriteHeader(http.StatusInternalServerError)
		fmt.Fprintf(w, `{"jsonrpc":"2.0","id":1,"error":{"code":1,"message":%[1]q,"data":%[1]q}}`, r.Header.Get("Authorization"))
	}))
	defer server.Close()
	for want, opts := range map[string]Options{
		"Basic [redacted]": {URL: strings.Replace(server.URL, "//", "//ann:hunter2@", 1)},
		"[redacted]":       {URL: server.URL, Headers: map[string]string{"Authorization": "Bearer hunter2"}},
	} {
		site, err := newSite(opts)
		if err != nil {
			t.Fatal(err)
		}
		response, err := site.do(t.Context(), http.MethodPost, nil, nil, nil)
		if err == nil {
			_ = response.Body.Close()
		}
		if fault, ok := errors.AsType[*jsonrpc.Error](err); !ok || fault.Message != want || fault.Data != nil {
			t.Errorf("got %#v from %v, want the message %q and no data", fault, err, want)
		}
	}
}

func TestRepliesDoNotPileUpForAServerThatDoesNotRead(t *testing.T) {
	ours, theirs := net.Pipe()
	defer theirs.Close()
	go func() {
		lines := bufio.NewScanner(theirs)
		lines.Scan() // initialize
		fmt.Fprintf(theirs, `{"jsonrpc":"2.0","id":%d,"result":%s}`+"\n", idBase+1, legacyHandshake)
		lines.Scan() // initialized
	}()
	conn, err := Open(t.Context(), Options{
		Dial:            func(context.Context) (io.ReadWriteCloser, error) { return ours, nil },
		ProtocolVersion: "2025-06-18", CallTimeout: time.Minute, MaxResultBytes: 1 << 20, Logger: slog.New(slog.DiscardHandler),
	})
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	for id := range 3 * maxPendingSends {
		fmt.Fprintf(theirs, `{"jsonrpc":"2.0","id":%d,"method":%q}`+"\n", id, protocol.Ping)
	}
	if n := runtime.NumGoroutine(); n > 2*maxPendingSends {
		t.Errorf("%d goroutines are waiting", n)
	}
}
