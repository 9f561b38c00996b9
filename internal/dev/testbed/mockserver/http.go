package main

import (
	"io"
	"log"
	"net"
	"net/http"
	"sync"

	"contextweaver/internal/mcp/protocol"
)

// serveHTTP is the least of Streamable HTTP: no sessions and no streams.
func (s *server) serveHTTP() error {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	log.Printf("serving http://%s/mcp", listener.Addr())
	var turn sync.Mutex
	http.HandleFunc("POST /mcp", func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		m, err := protocol.Parse(body)
		if err != nil || !m.IsRequest() {
			w.WriteHeader(http.StatusAccepted)
			return
		}
		turn.Lock()
		defer turn.Unlock()
		w.Header().Set("Content-Type", "application/json")
		s.out = w
		s.receive(m)
	})
	return http.Serve(listener, nil)
}
