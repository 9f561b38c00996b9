package inbound

import (
	"bytes"
	"context"
	"errors"
	"io"
	"runtime"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"contextweaver/internal/mcp/protocol"
)

// drainTime is how long running requests may go on after the agent's input has ended.
const drainTime = 2 * time.Second

// ServeStream serves one agent over newline-delimited messages, until its input or ctx ends.
func (s *Server) ServeStream(ctx context.Context, in io.Reader, out io.Writer) error {
	session := s.newSession(ctx, &lineWriter{out: out})
	defer session.close()
	if s.stdioSession.CompareAndSwap(nil, session) {
		defer s.stdioSession.Store(nil)
	}
	ended := make(chan error, 1)
	go func() { // nothing can interrupt a read from standard input
		work := newWorkers(session.life.Done())
		err := session.readLines(in, work)
		overdue := time.AfterFunc(drainTime, session.close)
		defer overdue.Stop()
		work.Wait()
		ended <- err
	}()
	select {
	case err := <-ended:
		return err
	case <-session.life.Done(): // an agent that has stopped reading must not keep us
		return nil
	}
}

func (s *session) readLines(in io.Reader, work *workers) error {
	lines := protocol.NewLineReader(in, MaxRequestBytes)
	for s.life.Err() == nil {
		var answer func() []byte
		line, err := lines.Next()
		tooLarge, skipped := errors.AsType[*protocol.TooLargeError](err)
		switch {
		case skipped:
			advice := protocol.Errorf(jsonrpc.CodeInvalidRequest, "%v; pass large values by reference", err)
			answer = errorAnswer(tooLarge.Message.ID, advice)
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		case len(bytes.TrimSpace(line)) > 0:
			answer = s.accept(s.life, bytes.TrimPrefix(line, []byte("\uFEFF")), s.standing)
		}
		if answer != nil {
			work.Go(func() {
				if response := answer(); response != nil {
					_ = s.standing.send(response) // an agent that has gone needs no answer
				}
			})
			// The next read blocks this thread. Yielding runs the request on it first,
			// which is quicker than waking another thread.
			runtime.Gosched()
		}
	}
	return nil
}

// A lineWriter is a stream of one message to a line.
type lineWriter struct {
	mu  sync.Mutex
	out io.Writer
}

func (w *lineWriter) send(message []byte) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	_, err := w.out.Write(append(message, '\n'))
	return err
}
