package outbound

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"contextweaver/internal/base/rawjson"
	"contextweaver/internal/mcp/process"
	"contextweaver/internal/mcp/protocol"
)

// briefWrite is how long a caller writes to a pipe itself before it leaves the rest to a goroutine.
const briefWrite = 10 * time.Millisecond

// A streamTransport carries newline-delimited messages.
type streamTransport struct {
	conn    *Conn
	out     io.WriteCloser
	writing chan struct{}    // a lock that can be waited for with a context
	process *process.Process // nil for a dialled stream
}

func startProcess(c *Conn) error {
	p, err := process.Start(c.opts.Process)
	if err != nil {
		return err
	}
	s := &streamTransport{conn: c, out: p.Stdin, writing: make(chan struct{}, 1), process: p}
	c.transport = s
	c.spawn(func() { s.read(p.Stdout) })
	go func() {
		// A descendant may keep the pipe open, so the reader cannot rely on its end.
		<-p.Exited()
		_ = p.Stdout.SetReadDeadline(time.Now().Add(200 * time.Millisecond))
	}()
	return nil
}

func dialStream(ctx context.Context, c *Conn) error {
	pipe, err := c.opts.Dial(ctx)
	if err != nil {
		return err
	}
	s := &streamTransport{conn: c, out: pipe, writing: make(chan struct{}, 1)}
	c.transport = s
	c.spawn(func() { s.read(pipe) })
	return nil
}

func (s *streamTransport) read(in io.Reader) {
	lines := protocol.NewLineReader(in, s.conn.readLimit())
	for {
		line, err := lines.Next()
		if tooLarge, ok := errors.AsType[*protocol.TooLargeError](err); ok {
			s.take(protocol.OutputLine{Message: tooLarge.Message, Err: err})
			continue
		}
		if err != nil {
			s.conn.fail(s.explain(errors.New("it closed its output")))
			return
		}
		s.take(protocol.ParseOutput(line))
	}
}

// take passes on a line that is a message and nothing else. Any other line may be a debug print.
// So it asks and tells the agent nothing, and counts only where it names a call that is waiting.
func (s *streamTransport) take(line protocol.OutputLine) {
	m := line.Message
	switch {
	case line.Certain:
		s.conn.receive(m, nil)
	case m.IsResponse() && m.ID != nil:
		s.conn.callWithID(m.ID).deliver(event{Message: m, err: unreadable(line.Err), doubtful: true})
	case m.Method == protocol.Progress:
		token := rawjson.Get(m.Params, "progressToken")
		s.conn.callWithID(token).deliver(event{Message: protocol.Message{Method: stillRunning}})
	default:
		s.conn.opts.Logger.Debug("skipped a line that is not a JSON-RPC message")
	}
}

func (s *streamTransport) send(ctx context.Context, m protocol.Message) error {
	if err := s.conn.Err(); err != nil {
		return fmt.Errorf("%w: %w", ErrNotSent, err)
	}
	select {
	case s.writing <- struct{}{}:
	case <-ctx.Done():
		return fmt.Errorf("%w: %w", ErrNotSent, context.Cause(ctx))
	case <-s.conn.Done():
		return fmt.Errorf("%w: %w", ErrNotSent, s.conn.Err())
	}
	rest := s.writeBriefly(append(m.Append(nil), '\n'))
	if len(rest) == 0 {
		<-s.writing
	} else {
		s.conn.spawn(func() { s.writeRest(rest) })
	}
	return nil
}

// writeBriefly writes what the pipe takes at once, which is nearly always all, and returns the rest.
func (s *streamTransport) writeBriefly(data []byte) []byte {
	pipe, ok := s.out.(*os.File)
	if !ok || pipe.SetWriteDeadline(time.Now().Add(briefWrite)) != nil {
		return data
	}
	n, _ := pipe.Write(data) // writeRest meets any lasting error again
	_ = pipe.SetWriteDeadline(time.Time{})
	return data[n:]
}

// writeRest finishes a message whatever becomes of its call, since half of one would corrupt the stream.
func (s *streamTransport) writeRest(data []byte) {
	defer func() { <-s.writing }()
	stalled := time.AfterFunc(2*s.conn.opts.CallTimeout, func() {
		s.conn.fail(s.explain(errors.New("it stopped reading its input")))
	})
	defer stalled.Stop()
	if _, err := s.out.Write(data); err != nil {
		s.conn.fail(s.explain(errors.New("it closed its input")))
	}
}

func (s *streamTransport) opened() {}

func (s *streamTransport) awaitReading(ctx context.Context) {
	if s.process != nil {
		s.process.AwaitReading(ctx)
	}
}

func (s *streamTransport) explain(err error) error {
	if s.process == nil {
		return err
	}
	return s.process.Explain(err)
}

func (s *streamTransport) close() {
	if s.process != nil {
		s.process.Stop()
		return
	}
	_ = s.out.Close()
}
