package inbound

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"contextweaver/internal/base/rawjson"
	"contextweaver/internal/mcp/protocol"
)

// In the era without sessions an agent cannot be sent a request. When an older
// server or a policy has a question, the call is parked, the question is the
// result, and the agent's repeated request brings the answer to the parked call.
const (
	// parkedPrefix tells our requestState from an upstream's, which is passed through.
	parkedPrefix = "contextweaver:"
	parkedFor    = 10 * time.Minute
	// questionKey is the name of the one question of a round.
	questionKey = "question"
)

// A resumableCall is a request that may outlive the round that began it.
type resumableCall struct {
	owner, method string
	cancel        context.CancelFunc
	questions     chan question
	outcome       chan protocol.Message
	round         atomic.Pointer[round]

	open    question    // what it is parked on
	expires *time.Timer // while it is parked
}

// A round is the request that is at present waiting on a resumable call.
type round struct {
	meta json.RawMessage
	out  stream
}

func (r *round) notify(method string, params json.RawMessage) {
	if r != nil && method != protocol.ElicitationDone { // the modern era has no such notice
		notify(r.out, r.meta, rawjson.GetString(r.meta, mcp.MetaKeyLogLevel), method, params)
	}
}

type question struct {
	method string
	params json.RawMessage
	answer chan json.RawMessage
}

// serveModern starts a request of the era without sessions, or resumes a parked one.
func (s *session) serveModern(
	ctx context.Context, m protocol.Message, meta json.RawMessage, out stream,
) (json.RawMessage, error) {
	now := &round{meta: meta, out: out}
	continuation := protocol.Continuation{
		Responses: rawjson.Get(m.Params, "inputResponses"),
		State:     rawjson.Get(m.Params, "requestState"),
	}
	if state := string(rawjson.Unquote(continuation.State)); strings.HasPrefix(state, parkedPrefix) {
		return s.server.resume(ctx, m.Method, state, continuation.Responses, now)
	}
	capabilities := rawjson.Get(meta, mcp.MetaKeyClientCapabilities)
	mayAsk := protocol.MayAsk(m.Method)
	caller := &protocol.Caller{
		Client:       s,
		Conversation: s.conversation,
		Meta:         meta,
		LogLevel:     rawjson.GetString(meta, mcp.MetaKeyLogLevel),
		Rounds:       mayAsk,
		Continuation: continuation,
		Capabilities: func() json.RawMessage { return capabilities },
		Notify:       now.notify,
		Ask:          refuseToAsk,
	}
	if !mayAsk || string(capabilities) == "{}" {
		return s.server.opts.Handle(protocol.WithCaller(ctx, caller), m.Method, m.Params)
	}
	return s.server.await(ctx, s.server.startResumable(ctx, m, caller, now), now)
}

// startResumable handles a request on its own goroutine, where it can wait across rounds.
func (s *Server) startResumable(
	ctx context.Context, m protocol.Message, caller *protocol.Caller, first *round,
) *resumableCall {
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	call := &resumableCall{
		owner: s.opts.Owner(ctx), method: m.Method, cancel: cancel,
		questions: make(chan question), outcome: make(chan protocol.Message, 1),
	}
	call.round.Store(first)
	caller.Notify = func(method string, params json.RawMessage) { call.round.Load().notify(method, params) }
	caller.Ask = func(asking context.Context, method string, params json.RawMessage) (json.RawMessage, error) {
		if !canAnswer(caller.Capabilities(), method, params) {
			return nil, cannotAnswer(method)
		}
		q := question{method: method, params: params, answer: make(chan json.RawMessage, 1)}
		questions := call.questions
		for {
			select {
			case questions <- q:
				questions = nil // asked; from now on only wait
			case answer := <-q.answer:
				return answer, nil
			case <-asking.Done():
				return nil, asking.Err()
			case <-ctx.Done():
				return nil, ctx.Err()
			}
		}
	}
	go func() {
		defer cancel()
		result, err := s.handleWithVisits(protocol.WithCaller(ctx, caller), m)
		call.outcome <- protocol.Reply(nil, result, err)
	}()
	return call
}

func (s *Server) handleSafely(ctx context.Context, m protocol.Message) (_ json.RawMessage, err error) {
	defer s.recoverPanic(m.Method, &err)
	return s.opts.Handle(ctx, m.Method, m.Params)
}

// await ends a round with the call's outcome or its next question.
func (s *Server) await(ctx context.Context, call *resumableCall, now *round) (json.RawMessage, error) {
	call.round.Store(now)
	select {
	case outcome := <-call.outcome:
		return outcome.Outcome()
	case call.open = <-call.questions:
		return s.parked.park(call), nil
	case <-ctx.Done():
		call.cancel()
		return nil, ctx.Err()
	}
}

// resume gives a parked call its answer. Without one, it repeats the question.
func (s *Server) resume(
	ctx context.Context, method, state string, responses json.RawMessage, now *round,
) (json.RawMessage, error) {
	call := s.parked.take(state, s.opts.Owner(ctx), method)
	if call == nil {
		return nil, protocol.Errorf(jsonrpc.CodeInvalidParams,
			"no call is waiting with that requestState: it was answered, or given up after %s. "+
				"Its tool may have run in part", parkedFor)
	}
	answer := rawjson.Get(responses, questionKey)
	if rawjson.Kind(answer) != '{' {
		return s.parked.park(call), nil
	}
	call.round.Store(now)
	call.open.answer <- answer
	return s.await(ctx, call, now)
}

// parkedCalls holds the calls that wait for an answer. The limit on calls in flight bounds them.
type parkedCalls struct {
	mu    sync.Mutex
	calls map[string]*resumableCall // by requestState
}

// park keeps a call, and returns the result that asks its open question.
func (p *parkedCalls) park(call *resumableCall) json.RawMessage {
	state := parkedPrefix + rand.Text()
	request := rawjson.Object{}.String("method", call.open.method).Raw("params", modernQuestion(call.open.params)).Bytes()
	call.round.Store(nil)
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.calls == nil {
		p.calls = map[string]*resumableCall{}
	}
	p.calls[state] = call
	call.expires = time.AfterFunc(parkedFor, func() {
		if p.take(state, call.owner, call.method) != nil {
			call.cancel()
		}
	})
	return rawjson.Object{}.String("resultType", protocol.InputRequired).
		Raw("inputRequests", rawjson.Object{}.Raw(questionKey, request).Bytes()).String("requestState", state).Bytes()
}

// take removes and returns a parked call, if it is that owner's and of that method.
func (p *parkedCalls) take(state, owner, method string) *resumableCall {
	p.mu.Lock()
	defer p.mu.Unlock()
	call := p.calls[state]
	if call == nil || call.owner != owner || call.method != method {
		return nil
	}
	delete(p.calls, state)
	call.expires.Stop()
	return call
}
