package inbound

import (
	"errors"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"time"
)

const (
	// writeTimeout is how long an agent may leave a message unread, plus a second for each writeRate bytes.
	writeTimeout = 30 * time.Second
	writeRate    = 1 << 20
	// keepAliveEvery keeps clients and proxies from giving up on a silent response.
	keepAliveEvery = 15 * time.Second
)

var errStreamEnded = errors.New("the client has no stream open")

// A response is an HTTP response as a stream. It stays plain JSON if it carries
// one message only, and turns into an event stream as soon as it must.
type response struct {
	mu        sync.Mutex
	w         http.ResponseWriter // nil once the handler is done with it
	streaming bool
	keepAlive *time.Timer
}

func newResponse(w http.ResponseWriter) *response {
	r := &response{w: w}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.keepAlive = time.AfterFunc(keepAliveEvery, func() { _ = r.event(": keep-alive", nil) })
	return r
}

func (r *response) send(message []byte) error { return r.event("event: message\ndata: ", message) }

func (r *response) event(head string, data []byte) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.w == nil {
		return errStreamEnded
	}
	if !r.streaming {
		r.streaming = true
		r.w.Header().Set("Content-Type", "text/event-stream")
		r.w.Header().Set("Cache-Control", "no-cache, no-transform")
		r.w.Header().Set("X-Accel-Buffering", "no")
	}
	r.keepAlive.Reset(keepAliveEvery)
	return r.write([]byte(head), data, []byte("\n\n"))
}

// finish sends the last message, if there is one. The status counts only if nothing came before.
func (r *response) finish(status int, message []byte) {
	defer r.end()
	r.mu.Lock()
	if !r.streaming && message != nil {
		defer r.mu.Unlock()
		r.w.Header().Set("Content-Type", "application/json")
		r.w.Header().Set("Content-Length", strconv.Itoa(len(message)))
		r.w.WriteHeader(status)
		_ = r.write(message) // an agent that has gone needs no answer
		r.w = nil
		return
	}
	r.mu.Unlock()
	if message == nil {
		_ = r.event(": cancelled", nil)
	} else {
		_ = r.send(message)
	}
}

// end must be called before the handler returns.
func (r *response) end() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.keepAlive.Stop()
	r.w = nil
}

func (r *response) write(parts ...[]byte) error {
	control := http.NewResponseController(r.w)
	for _, part := range parts {
		_ = control.SetWriteDeadline(time.Now().Add(writeTimeout + time.Duration(len(part)/writeRate)*time.Second))
		if _, err := r.w.Write(part); err != nil {
			return err
		}
	}
	defer func() { _ = control.SetWriteDeadline(time.Time{}) }()
	return control.Flush()
}

// A standingStream leads to the newest of the GET requests that a session has open.
type standingStream struct {
	mu   sync.Mutex
	open []*response
}

func (s *standingStream) add(r *response) (remove func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.open = append(s.open, r)
	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.open = slices.DeleteFunc(s.open, func(other *response) bool { return other == r })
	}
}

func (s *standingStream) send(message []byte) error {
	s.mu.Lock()
	open := slices.Clone(s.open)
	s.mu.Unlock()
	for _, r := range slices.Backward(open) {
		if r.send(message) == nil {
			return nil
		}
	}
	return errStreamEnded
}
