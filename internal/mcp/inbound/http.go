package inbound

import (
	"bytes"
	"context"
	"errors"
	"mime"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"contextweaver/internal/base/identity"
	"contextweaver/internal/mcp/protocol"
)

// readTimeout is how long an agent may take to send a request's body.
const readTimeout = time.Minute

// HTTP serves agents over Streamable HTTP at /mcp, and over the older SSE at /sse.
type HTTP struct {
	server *Server
	mux    *http.ServeMux
	life   context.Context
	// Close ends every session and request.
	Close context.CancelFunc

	standing    context.Context // ends when streams that wait for nothing in particular should
	endStanding context.CancelFunc
	running     atomic.Int64 // requests, not counting such streams

	mu       sync.Mutex
	sessions map[string]*httpSession
}

// NewHTTP returns a handler whose sessions last until it is closed or ctx ends.
func (s *Server) NewHTTP(ctx context.Context) *HTTP {
	h := &HTTP{server: s, mux: http.NewServeMux(), sessions: map[string]*httpSession{}}
	h.life, h.Close = context.WithCancel(ctx)
	h.standing, h.endStanding = context.WithCancel(h.life)
	h.mux.HandleFunc("POST /mcp", h.post)
	h.mux.HandleFunc("GET /mcp", h.get)
	h.mux.HandleFunc("DELETE /mcp", h.delete)
	h.mux.HandleFunc("GET /sse", h.openSSE)
	h.mux.HandleFunc("POST /sse", h.postSSE)
	return h
}

// Drain waits for running requests, whose answers may need the standing streams, and then ends those.
func (h *HTTP) Drain(ctx context.Context) {
	for h.running.Load() > 0 && ctx.Err() == nil {
		time.Sleep(10 * time.Millisecond)
	}
	h.endStanding()
}

// hold keeps a drain waiting until done is called.
func (h *HTTP) hold() (done func()) {
	h.running.Add(1)
	return func() { h.running.Add(-1) }
}

func (h *HTTP) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if err := CheckOrigin(r); err != nil {
		refuse(w, http.StatusForbidden, err.Error())
		return
	}
	h.mux.ServeHTTP(w, r)
}

// CheckOrigin refuses what a web page elsewhere could make a browser send: a
// request from another origin, or one to loopback under a rebound name.
func CheckOrigin(r *http.Request) error {
	local, _ := r.Context().Value(http.LocalAddrContextKey).(*net.TCPAddr)
	// A caller with a token is no such page, and may come through a proxy under any name.
	if local != nil && local.IP.IsLoopback() && !isLoopback(r.Host) && identity.From(r.Context()) == nil {
		return errors.New("the Host header must name this machine, as localhost or 127.0.0.1")
	}
	origin := r.Header.Get("Origin")
	if from, err := url.Parse(origin); origin != "" && (err != nil || !strings.EqualFold(from.Host, r.Host)) {
		return errors.New("requests from another origin are refused")
	}
	return nil
}

func isLoopback(hostPort string) bool {
	host := (&url.URL{Host: hostPort}).Hostname()
	return strings.EqualFold(host, "localhost") || net.ParseIP(host).IsLoopback()
}

// readBody returns a request's JSON, or refuses it.
func readBody(w http.ResponseWriter, r *http.Request) (body []byte, ok bool) {
	if kind, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); kind != "application/json" {
		refuse(w, http.StatusUnsupportedMediaType, "Content-Type must be application/json")
		return nil, false
	}
	var buffer bytes.Buffer
	var err error = &http.MaxBytesError{}
	if r.ContentLength <= MaxRequestBytes {
		control := http.NewResponseController(w)
		_ = control.SetReadDeadline(time.Now().Add(readTimeout))
		buffer.Grow(int(min(max(r.ContentLength, 0), 1<<20)) + bytes.MinRead)
		if _, err = buffer.ReadFrom(http.MaxBytesReader(w, r.Body, MaxRequestBytes)); err == nil {
			_ = control.SetReadDeadline(time.Time{})
			return buffer.Bytes(), true
		}
	}
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		refuse(w, http.StatusRequestEntityTooLarge, (&protocol.TooLargeError{Limit: MaxRequestBytes}).Error()+"; pass large values by reference")
	} else {
		refuse(w, http.StatusBadRequest, "the body could not be read")
	}
	return nil, false
}

// refuse answers a request that never became a message.
func refuse(w http.ResponseWriter, status int, reason string) {
	newResponse(w).finish(status, protocol.Reply(nil, nil, protocol.Errorf(jsonrpc.CodeInvalidRequest, "%s", reason)).Append(nil))
}
