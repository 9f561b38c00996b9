package front

import (
	"context"
	"encoding/json"
	"errors"
	"runtime/debug"
	"slices"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"contextweaver/internal/rawjson"
	"contextweaver/internal/wire"
)

// maxBatch bounds a JSON-RPC batch, which versions before 2025-06-18 allow.
const maxBatch = 100

var errCancelled = errors.New("the agent cancelled the request")

// A stream carries encoded messages to an agent.
type stream interface {
	send(message []byte) error
}

// A session is one agent's conversation. In the era without sessions it only
// knows which requests are running.
type session struct {
	server *Server
	work   *workers

	mu      sync.Mutex
	running map[string]context.CancelCauseFunc // by request id
}

func (s *Server) newSession(ctx context.Context) *session {
	return &session{server: s, work: newWorkers(ctx.Done()), running: map[string]context.CancelCauseFunc{}}
}

// receive takes a message or a batch, and sends what comes of it to out. It
// does not wait, but requests are registered in the order of arrival, so a
// cancellation always finds its request.
func (s *session) receive(ctx context.Context, data []byte, out stream) {
	if rawjson.Kind(data) == '[' {
		s.receiveBatch(ctx, data, out)
	} else if answer := s.accept(ctx, data, out); answer != nil {
		s.work.Go(func() {
			if response := answer(); response != nil {
				_ = out.send(response) // an agent that has gone needs no answer
			}
		})
	}
}

func (s *session) receiveBatch(ctx context.Context, data []byte, out stream) {
	messages := slices.Collect(rawjson.Elements(data))
	if len(messages) == 0 || len(messages) > maxBatch || !rawjson.Valid(data) {
		refusal := wire.Errorf(jsonrpc.CodeInvalidRequest, "a batch must be a JSON array of 1 to %d messages", maxBatch)
		_ = out.send(wire.Reply(nil, nil, refusal).Append(nil))
		return
	}
	var batch sync.WaitGroup
	responses := make([][]byte, len(messages))
	for i, message := range messages {
		if answer := s.accept(ctx, message, out); answer != nil {
			batch.Go(func() { responses[i] = answer() })
		}
	}
	s.work.Go(func() {
		batch.Wait()
		if responses = slices.DeleteFunc(responses, func(r []byte) bool { return r == nil }); len(responses) > 0 {
			_ = out.send(rawjson.Array(responses...))
		}
	})
}

// accept takes one message. If that needs a response, it returns the work that makes it.
func (s *session) accept(ctx context.Context, data []byte, out stream) (answer func() []byte) {
	m, err := wire.Parse(data)
	if err != nil {
		return func() []byte { return wire.Reply(m.ID, nil, err).Append(nil) }
	}
	if !m.IsRequest() {
		s.note(m)
		return nil
	}
	ctx, finish := s.track(ctx, m.ID)
	return func() []byte {
		defer finish()
		result, err := s.serve(ctx, m, out)
		if errors.Is(context.Cause(ctx), errCancelled) {
			return nil
		}
		return wire.Reply(m.ID, result, err).Append(nil)
	}
}

// note acts on a message that needs no response.
func (s *session) note(m wire.Message) {
	if m.Method == wire.Cancelled {
		s.mu.Lock()
		defer s.mu.Unlock()
		if cancel := s.running[string(rawjson.Get(m.Params, "requestId"))]; cancel != nil {
			cancel(errCancelled)
		}
	}
}

// track makes a request cancellable by its id until finish is called.
func (s *session) track(ctx context.Context, id json.RawMessage) (_ context.Context, finish func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	key := string(id)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.running[key] = cancel
	return ctx, func() {
		cancel(nil)
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.running, key)
	}
}

// serve answers one request. A panic fails that request alone.
func (s *session) serve(ctx context.Context, m wire.Message, _ stream) (result json.RawMessage, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			s.server.opts.Logger.Error("panic in a request", "method", m.Method, "panic", cause, "stack", string(debug.Stack()))
			result, err = nil, errors.New("the gateway failed on this request; its log has the details")
		}
	}()
	modern, wellFormed := eraOf(rawjson.Get(m.Params, "_meta"))
	switch {
	case m.Method == wire.Initialize, m.Method == wire.Discover, m.Method == wire.Ping, !wellFormed:
		return wire.Consult(ctx, s.server.sdk(ctx), m.Method, m.Params)
	}
	if result, err = s.server.opts.Handle(ctx, m.Method, m.Params); err != nil || !modern {
		return result, err
	}
	return modernize(m.Method, result), nil
}
