package inbound

import (
	"context"
	"net/http"
)

// openSSE serves the stream of the 2024-11-05 transport, which is its session and carries every message to the agent.
func (h *HTTP) openSSE(w http.ResponseWriter, r *http.Request) {
	s := h.openSession(w, r)
	if s == nil {
		return
	}
	defer h.release(s)
	defer s.close()
	h.serveStanding(r.Context(), w, s, "event: endpoint\ndata: /sse?sessionid="+s.id)
}

func (h *HTTP) postSSE(w http.ResponseWriter, r *http.Request) {
	s := h.acquireSession(w, r, r.URL.Query().Get("sessionid"))
	if s == nil {
		return
	}
	defer h.release(s)
	body, ok := readBody(w, r)
	if !ok {
		return
	}
	if answer := s.accept(context.WithoutCancel(r.Context()), body, s.standing); answer != nil {
		h.running.Start()
		go func() {
			defer h.running.Done()
			if response := answer(); response != nil {
				_ = s.standing.send(response) // an agent that has gone needs no answer
			}
		}()
	}
	w.WriteHeader(http.StatusAccepted)
}
