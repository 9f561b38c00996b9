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
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"contextweaver/internal/base/identity"
	"contextweaver/internal/base/inflight"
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

	standing    context.Context // ends when the standing streams should close
	endStanding context.CancelFunc
	running     inflight.Counter // requests, not counting standing streams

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

// Drain waits until no request is running or ctx ends, and then closes the standing
// streams. They stay open until then because an answer may have to travel on one.
func (h *HTTP) Drain(ctx context.Context) {
	h.running.Wait(ctx)
	h.endStanding()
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
	signedIn := identity.From(r.Context()) != nil
	rebound := local != nil && local.IP.IsLoopback() && !isLoopback(r.Host)
	if rebound && !signedIn {
		return errors.New("the Host header must name this machine, as localhost or 127.0.0.1")
	}
	origin := r.Header.Get("Origin")
	if origin == "" {
		return nil
	}
	from, err := url.Parse(origin)
	if err != nil || !strings.EqualFold(from.Host, r.Host) {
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
	body, err := readLimited(w, r)
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		limit := &protocol.TooLargeError{Limit: MaxRequestBytes}
		refuse(w, http.StatusRequestEntityTooLarge, limit.Error()+"; pass large values by reference")
		return nil, false
	}
	if err != nil {
		refuse(w, http.StatusBadRequest, "the body could not be read")
		return nil, false
	}
	return body, true
}

// readLimited reads a body of at most MaxRequestBytes within readTimeout.
func readLimited(w http.ResponseWriter, r *http.Request) ([]byte, error) {
	if r.ContentLength > MaxRequestBytes {
		return nil, &http.MaxBytesError{Limit: MaxRequestBytes}
	}
	control := http.NewResponseController(w)
	_ = control.SetReadDeadline(time.Now().Add(readTimeout))
	const maxPreallocated = 1 << 20 // Content-Length is only a claim
	expected := min(max(r.ContentLength, 0), maxPreallocated)
	var buffer bytes.Buffer
	buffer.Grow(int(expected) + bytes.MinRead)
	if _, err := buffer.ReadFrom(http.MaxBytesReader(w, r.Body, MaxRequestBytes)); err != nil {
		return nil, err
	}
	_ = control.SetReadDeadline(time.Time{})
	return buffer.Bytes(), nil
}

// refuse answers a request that never became a message.
func refuse(w http.ResponseWriter, status int, reason string) {
	newResponse(w).finish(status, protocol.Reply(nil, nil, protocol.Errorf(jsonrpc.CodeInvalidRequest, "%s", reason)).Append(nil))
}
