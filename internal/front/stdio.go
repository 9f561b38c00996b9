package front

import (
	"bytes"
	"context"
	"errors"
	"io"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"contextweaver/internal/wire"
)

// drainTime is how long running requests may go on after the agent's input has ended.
const drainTime = 2 * time.Second

// ServeStream serves one agent over newline-delimited messages, until its input or ctx ends.
func (s *Server) ServeStream(ctx context.Context, in io.Reader, out io.Writer) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	session := s.newSession(ctx)
	ended := make(chan error, 1)
	go func() { // nothing can interrupt a read from standard input
		err := session.readLines(ctx, in, &lineWriter{out: out})
		overdue := time.AfterFunc(drainTime, cancel)
		defer overdue.Stop()
		session.work.Wait()
		ended <- err
	}()
	select {
	case err := <-ended:
		return err
	case <-ctx.Done():
		return nil
	}
}

func (s *session) readLines(ctx context.Context, in io.Reader, out stream) error {
	lines := wire.NewLineReader(in, MaxRequestBytes)
	for ctx.Err() == nil {
		line, err := lines.Next()
		tooLarge, skipped := errors.AsType[*wire.TooLargeError](err)
		switch {
		case skipped:
			refusal := wire.Errorf(jsonrpc.CodeInvalidRequest, "%v; pass large values by reference", err)
			_ = out.send(wire.Reply(tooLarge.Message.ID, nil, refusal).Append(nil))
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		case len(bytes.TrimSpace(line)) > 0:
			s.receive(ctx, bytes.TrimPrefix(line, []byte("\uFEFF")), out)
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
