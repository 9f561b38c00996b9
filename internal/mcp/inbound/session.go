package inbound

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"contextweaver/internal/base/rawjson"
	"contextweaver/internal/mcp/protocol"
)

// maxBatch bounds a JSON-RPC batch, which versions before 2025-06-18 allow.
const maxBatch = 100

var errCancelled = errors.New("the agent cancelled the request")

// A stream carries encoded messages to an agent. It is safe for concurrent use,
// may append to a message, and fails once the agent can no longer be reached by it.
type stream interface {
	send(message []byte) error
}

// A session is one agent's conversation. In the era without sessions it only
// knows which requests are running, and over HTTP it lasts for one of them.
type session struct {
	server *Server
	// standing carries what belongs to no request.
	standing stream
	life     context.Context
	// close ends the session's requests and subscriptions.
	close context.CancelFunc
	// conversation numbers the session, unless it lasts for only one request.
	conversation int64
	// declared holds the capabilities that the agent on stdio last stated, in either era.
	declared atomic.Pointer[json.RawMessage]

	mu           sync.Mutex
	running      map[string]context.CancelCauseFunc // the agent's requests, by id
	asked        map[string]chan<- protocol.Message // ours, by id
	lastAsk      int
	capabilities json.RawMessage // nil until initialize
	logLevel     string
	listener     *listener       // nil until initialize
	roots        json.RawMessage // its last answer to roots/list, while that is known to hold
	rootsChanges int
}

// newSession returns a session that lasts until it is closed or ctx ends.
func (s *Server) newSession(ctx context.Context, standing stream) *session {
	life, cancel := context.WithCancel(ctx)
	var conversation int64
	if standing != nil {
		conversation = s.conversations.Add(1)
	}
	return &session{
		conversation: conversation,
		server:       s,
		standing:     standing,
		life:         life,
		close:        cancel,
		running:      map[string]context.CancelCauseFunc{},
		asked:        map[string]chan<- protocol.Message{},
	}
}

// accept registers a message or a batch, and does not block. The work is left to
// answer, so that a cancellation that arrives next already finds its request.
//
// Answer is nil if no response is due, and must be called otherwise. It returns the
// response, or nil if the agent cancelled. Progress and other messages go to out.
func (s *session) accept(ctx context.Context, data []byte, out stream) (answer func() []byte) {
	if rawjson.Kind(data) != '[' {
		return s.acceptOne(ctx, data, out)
	}
	messages := slices.Collect(rawjson.Elements(data))
	if len(messages) == 0 || len(messages) > maxBatch || !rawjson.Valid(data) {
		err := protocol.Errorf(jsonrpc.CodeInvalidRequest, "a batch must be a JSON array of 1 to %d messages", maxBatch)
		return errorAnswer(nil, err)
	}
	var answers []func() []byte
	for _, message := range messages {
		if answer := s.acceptOne(ctx, message, out); answer != nil {
			answers = append(answers, answer)
		}
	}
	if answers == nil {
		return nil
	}
	return func() []byte { return answerAll(answers) }
}

func answerAll(answers []func() []byte) []byte {
	var batch sync.WaitGroup
	responses := make([][]byte, len(answers))
	for i, answer := range answers {
		batch.Go(func() { responses[i] = answer() })
	}
	batch.Wait()
	responses = slices.DeleteFunc(responses, func(r []byte) bool { return r == nil })
	if len(responses) == 0 {
		return nil
	}
	return rawjson.Array(responses...)
}

func errorAnswer(id json.RawMessage, err error) func() []byte {
	return func() []byte { return protocol.Reply(id, nil, err).Append(nil) }
}

func (s *session) acceptOne(ctx context.Context, data []byte, out stream) (answer func() []byte) {
	m, err := protocol.Parse(data)
	if err != nil {
		return errorAnswer(m.ID, err)
	}
	if !m.IsRequest() {
		s.handleOneWay(m)
		return nil
	}
	ctx, finish := s.track(ctx, m.ID)
	return func() []byte {
		defer finish()
		result, err := s.serve(ctx, m, out)
		if errors.Is(context.Cause(ctx), errCancelled) {
			return nil
		}
		return protocol.Reply(m.ID, result, err).Append(nil)
	}
}

// handleOneWay acts on a message that needs no response.
func (s *session) handleOneWay(m protocol.Message) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch m.Method {
	case "": // a response to one of our requests
		if waiting := s.asked[string(m.ID)]; waiting != nil {
			delete(s.asked, string(m.ID))
			waiting <- m
		}
	case protocol.Cancelled:
		if cancel := s.running[string(rawjson.Get(m.Params, "requestId"))]; cancel != nil {
			cancel(errCancelled)
		}
	case protocol.Initialized, protocol.RootsChanged:
		s.roots = nil
		s.rootsChanges++
		if s.server.stdioSession.Load() == s && rawjson.Get(s.capabilities, "roots") != nil {
			s.server.spawn(m.Method, s.server.opts.RootsChanged)
		}
	}
}

// track makes a request cancellable, by its id or with the session, until finish is called.
func (s *session) track(ctx context.Context, id json.RawMessage) (_ context.Context, finish func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	detach := context.AfterFunc(s.life, func() { cancel(nil) })
	key := string(id)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.running[key] = cancel
	return ctx, func() {
		detach()
		cancel(nil)
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.running, key)
	}
}
