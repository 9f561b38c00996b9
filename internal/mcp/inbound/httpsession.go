package inbound

import (
	"context"
	"crypto/rand"
	"net/http"
	"time"
)

const (
	// A session ends after maxIdle with no request open, or when it is the longest idle of maxSessions.
	maxIdle     = 24 * time.Hour
	maxSessions = 10000
)

// An httpSession is a session of the older era that spans HTTP requests.
type httpSession struct {
	*session
	id, owner string
	stream    standingStream

	// HTTP.mu guards these.
	requests  int
	idleSince time.Time
}

// openSession starts a session, which the request holds until it calls release.
func (h *HTTP) openSession(w http.ResponseWriter, r *http.Request) *httpSession {
	s := &httpSession{id: rand.Text(), owner: h.server.opts.Owner(r.Context()), requests: 1}
	h.mu.Lock()
	admitted := h.makeRoom()
	if admitted {
		s.session = h.server.newSession(h.life, &s.stream)
		h.sessions[s.id] = s
	}
	h.mu.Unlock()
	if !admitted {
		refuse(w, http.StatusServiceUnavailable, "too many sessions are in use; try again shortly")
		return nil
	}
	return s
}

// makeRoom ends the sessions that their agents have most likely left.
func (h *HTTP) makeRoom() bool {
	var stalest *httpSession
	for _, s := range h.sessions {
		switch {
		case s.requests > 0:
		case time.Since(s.idleSince) > maxIdle:
			h.forget(s)
		case stalest == nil || s.idleSince.Before(stalest.idleSince):
			stalest = s
		}
	}
	if len(h.sessions) >= maxSessions && stalest != nil {
		h.forget(stalest)
	}
	return len(h.sessions) < maxSessions
}

func (h *HTTP) forget(s *httpSession) {
	s.close()
	delete(h.sessions, s.id)
}

// holdSession finds the caller's session, which the request holds until it calls release.
func (h *HTTP) holdSession(w http.ResponseWriter, r *http.Request, id string) *httpSession {
	if id == "" {
		refuse(w, http.StatusBadRequest, "the request names no session; send initialize first")
		return nil
	}
	owner := h.server.opts.Owner(r.Context())
	h.mu.Lock()
	s := h.sessions[id]
	found := s != nil && s.owner == owner
	if found {
		s.requests++
	}
	h.mu.Unlock()
	if !found {
		refuse(w, http.StatusNotFound, "there is no such session; send initialize again")
		return nil
	}
	return s
}

func (h *HTTP) release(s *httpSession) {
	h.mu.Lock()
	defer h.mu.Unlock()
	s.requests--
	if s.idleSince = time.Now(); s.life.Err() != nil {
		h.forget(s)
	}
}

// stand keeps a session's standing stream open, after a first event, until either side ends it.
func (h *HTTP) stand(ctx context.Context, w http.ResponseWriter, s *httpSession, firstEvent string) {
	out := newResponse(w)
	defer out.end()
	defer s.stream.add(out)()
	if out.event(firstEvent, nil) != nil {
		return
	}
	select {
	case <-ctx.Done():
	case <-s.life.Done():
	case <-h.standing.Done():
	}
}
