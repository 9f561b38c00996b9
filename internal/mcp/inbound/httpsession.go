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
	admitted := h.evictIdle()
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

// evictIdle ends expired sessions and, if the table is still full, the longest idle one.
// It reports whether there is room for another. The caller holds h.mu.
func (h *HTTP) evictIdle() bool {
	var longestIdle *httpSession
	for _, s := range h.sessions {
		switch {
		case s.requests > 0: // in use
		case time.Since(s.idleSince) > maxIdle:
			h.removeSession(s)
		case longestIdle == nil || s.idleSince.Before(longestIdle.idleSince):
			longestIdle = s
		}
	}
	if len(h.sessions) >= maxSessions && longestIdle != nil {
		h.removeSession(longestIdle)
	}
	return len(h.sessions) < maxSessions
}

func (h *HTTP) removeSession(s *httpSession) {
	s.close()
	delete(h.sessions, s.id)
}

// acquireSession finds the caller's session, which the request holds until it calls release.
func (h *HTTP) acquireSession(w http.ResponseWriter, r *http.Request, id string) *httpSession {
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
	s.idleSince = time.Now()
	if s.life.Err() != nil {
		h.removeSession(s)
	}
}

// serveStanding keeps a session's standing stream open, after a first event, until either side ends it.
func (h *HTTP) serveStanding(ctx context.Context, w http.ResponseWriter, s *httpSession, firstEvent string) {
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
