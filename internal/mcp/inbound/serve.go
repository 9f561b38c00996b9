package inbound

import (
	"context"
	"encoding/json"
	"errors"
	"runtime/debug"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"contextweaver/internal/base/rawjson"
	"contextweaver/internal/mcp/protocol"
)

// serve answers one request, in the era that it comes from.
func (s *session) serve(ctx context.Context, m protocol.Message, out stream) (result json.RawMessage, err error) {
	defer s.server.recoverPanic(m.Method, &err)
	meta := rawjson.Get(m.Params, "_meta")
	modern, wellFormed := eraOf(meta)
	if modern && wellFormed {
		s.introduce(rawjson.Get(meta, mcp.MetaKeyClientCapabilities))
	}
	switch {
	case !wellFormed, m.Method == protocol.Discover, modern && isSessionMethod(m.Method):
		// The SDK knows the right answer, or the right error, for each of these.
		return protocol.Consult(ctx, s.server.sdk(ctx, s.conversation), m.Method, m.Params)
	case !modern:
		return s.serveLegacy(ctx, m, meta, out)
	case m.Method == protocol.Listen:
		result, err = s.server.listen(ctx, m, out)
	default:
		result, err = s.serveModern(ctx, m, meta, out)
	}
	if err != nil {
		return nil, modernError(m.Method, err)
	}
	return withModernFields(m.Method, result), nil
}

// recoverPanic, when deferred, logs a panic and reports it in *err, so that it fails only one request.
func (s *Server) recoverPanic(method string, err *error) {
	if cause := recover(); cause != nil {
		s.opts.Logger.Error("panic in a request", "method", method, "panic", cause, "stack", string(debug.Stack()))
		*err = errors.New("the gateway failed on this request; its log has the details")
	}
}

// spawn runs work that has no request to fail on a new goroutine, and logs a panic in it.
func (s *Server) spawn(method string, work func()) {
	go func() {
		var logged error
		defer s.recoverPanic(method, &logged)
		work()
	}()
}

// isSessionMethod reports whether a method exists only in the legacy era.
func isSessionMethod(method string) bool {
	switch method {
	case protocol.Initialize, protocol.Ping, protocol.SetLevel, protocol.Subscribe, protocol.Unsubscribe:
		return true
	}
	return false
}

func (s *session) serveLegacy(
	ctx context.Context, m protocol.Message, meta json.RawMessage, out stream,
) (json.RawMessage, error) {
	switch m.Method {
	case protocol.Initialize:
		return s.initialize(ctx, m.Params)
	case protocol.Ping:
		return protocol.Empty, nil
	case protocol.SetLevel:
		return protocol.Empty, s.setLevel(rawjson.GetString(m.Params, "level"))
	case protocol.Subscribe, protocol.Unsubscribe:
		return protocol.Empty, s.subscribe(ctx, rawjson.GetString(m.Params, "uri"), m.Method == protocol.Subscribe)
	}
	result, err := s.server.opts.Handle(protocol.WithCaller(ctx, s.legacyCaller(meta, out)), m.Method, m.Params)
	return legacyResult(result), err
}

func (s *session) initialize(ctx context.Context, params json.RawMessage) (json.RawMessage, error) {
	result, err := protocol.Consult(ctx, s.server.sdk(ctx, s.conversation), protocol.Initialize, params)
	if err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.capabilities = rawjson.Extend(rawjson.Get(params, "capabilities")).Bytes()
	s.introduce(s.capabilities)
	if s.listener == nil {
		changes := []string{protocol.ToolsChanged, protocol.PromptsChanged, protocol.ResourcesChanged}
		listener := s.server.newListener(nil, changes)
		s.listener = listener
		s.server.spawn(protocol.Subscribe, func() {
			defer listener.end()
			listener.run(s.life, s.standing)
		})
	}
	return protocol.WithLegacyTasks(result), nil
}

func (s *session) initialized() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.capabilities != nil
}

func (s *session) setLevel(level string) error {
	if severity(level) < 0 {
		return protocol.Errorf(jsonrpc.CodeInvalidParams, "level must be one of %v", logLevels())
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.logLevel = level
	return nil
}

func (s *session) subscribe(ctx context.Context, uri string, on bool) error {
	s.mu.Lock()
	listener := s.listener
	s.mu.Unlock()
	if listener == nil {
		return protocol.Errorf(jsonrpc.CodeInvalidRequest, "send initialize first")
	}
	if on {
		return listener.subscribe(ctx, uri)
	}
	listener.unsubscribe(uri)
	return nil
}
