package inbound

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strconv"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"contextweaver/internal/base/rawjson"
	"contextweaver/internal/mcp/protocol"
)

// legacyCaller returns the caller for a request of an agent that has a session.
func (s *session) legacyCaller(meta json.RawMessage, out stream) *protocol.Caller {
	s.mu.Lock()
	capabilities, level := s.capabilities, s.logLevel
	s.mu.Unlock()
	if capabilities == nil {
		capabilities = protocol.Empty
	}
	return &protocol.Caller{
		Client: s, Conversation: s.conversation, Meta: meta, LogLevel: level,
		Capabilities: func() json.RawMessage { return capabilities },
		// Until it sets a level, such an agent gets whatever logs a server chooses to send.
		Notify: func(method string, params json.RawMessage) { notify(out, meta, cmp.Or(level, "debug"), method, params) },
		Ask: func(ctx context.Context, method string, params json.RawMessage) (json.RawMessage, error) {
			if !canAnswer(capabilities, method, params) {
				return nil, cannotAnswer(method)
			}
			if method == protocol.ListRoots {
				return s.askRoots(ctx, out, params)
			}
			return s.ask(ctx, out, method, legacyQuestion(method, params))
		},
	}
}

// standingCaller returns the caller for messages that belong to no request, or nil until the agent has spoken.
// A modern agent can be sent none.
func (s *session) standingCaller() *protocol.Caller {
	if s.initialized() {
		return s.legacyCaller(nil, s.standing)
	}
	declared := s.declared.Load()
	if declared == nil {
		return nil
	}
	return &protocol.Caller{
		Capabilities: func() json.RawMessage { return *declared },
		Notify:       func(string, json.RawMessage) {},
		Ask:          refuseToAsk,
	}
}

// introduce notes what the agent on stdio says that it can do, for the servers that wait to hear it.
func (s *session) introduce(capabilities json.RawMessage) {
	if s.server.stdioSession.Load() != s {
		return
	}
	if known := s.declared.Load(); known == nil || !bytes.Equal(*known, capabilities) {
		s.declared.Store(new(json.RawMessage(bytes.Clone(capabilities))))
	}
	s.server.markIntroduced()
}

// askRoots asks for the agent's roots. Those of one that announces changes are kept until it does.
func (s *session) askRoots(ctx context.Context, out stream, params json.RawMessage) (json.RawMessage, error) {
	s.mu.Lock()
	roots, changes := s.roots, s.rootsChanges
	announces := rawjson.Kind(rawjson.Get(s.capabilities, "roots", "listChanged")) == 't'
	s.mu.Unlock()
	if roots != nil {
		return roots, nil
	}
	roots, err := s.ask(ctx, out, protocol.ListRoots, params)
	s.mu.Lock()
	defer s.mu.Unlock()
	if err == nil && announces && changes == s.rootsChanges {
		s.roots = bytes.Clone(roots)
	}
	return roots, err
}

// ask sends the agent a request, and waits for its response.
func (s *session) ask(ctx context.Context, out stream, method string, params json.RawMessage) (json.RawMessage, error) {
	response := make(chan protocol.Message, 1)
	s.mu.Lock()
	s.lastAsk++
	id := strconv.Itoa(s.lastAsk)
	s.asked[id] = response
	s.mu.Unlock()
	defer func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.asked, id)
	}()
	if err := out.send(protocol.Message{ID: []byte(id), Method: method, Params: params}.Append(nil)); err != nil {
		return nil, err
	}
	select {
	case m := <-response:
		return m.Outcome()
	case <-s.life.Done():
		return nil, errors.New("the client went away")
	case <-ctx.Done():
		_ = out.send(protocol.Cancellation([]byte(id), "the answer is no longer needed").Append(nil))
		return nil, ctx.Err()
	}
}

// notify passes a notification on if the request with that _meta asked for it:
// progress under the agent's own token, and logs from its level up.
func notify(out stream, meta json.RawMessage, level, method string, params json.RawMessage) {
	switch method {
	case protocol.Progress:
		token := rawjson.Get(meta, "progressToken")
		if token == nil {
			return
		}
		params = rawjson.Set(params, "progressToken", token)
	case protocol.Log:
		if level == "" || severity(rawjson.GetString(params, "level")) < severity(level) {
			return
		}
	}
	_ = out.send(protocol.Message{Method: method, Params: params}.Append(nil)) // an agent that has gone misses nothing
}

func logLevels() []string {
	return []string{"debug", "info", "notice", "warning", "error", "critical", "alert", "emergency"}
}

func severity(level string) int { return slices.Index(logLevels(), level) }

// canAnswer reports whether a client with those capabilities can answer a request.
func canAnswer(capabilities json.RawMessage, method string, params json.RawMessage) bool {
	has := func(path ...string) bool { return rawjson.Kind(rawjson.Get(capabilities, path...)) == '{' }
	switch {
	case method == protocol.ListRoots:
		return has("roots")
	case method == protocol.Sample:
		return has("sampling") && (rawjson.Get(params, "tools") == nil || has("sampling", "tools"))
	case method != protocol.Elicit:
		return false
	case rawjson.GetString(params, "mode") == "url":
		return has("elicitation", "url")
	}
	// A client that names neither mode supports forms.
	formByDefault := has("elicitation") && !has("elicitation", "url")
	return has("elicitation", "form") || formByDefault
}

func cannotAnswer(method string) error {
	return protocol.Errorf(jsonrpc.CodeMethodNotFound, "the client does not answer %s", method)
}

func refuseToAsk(_ context.Context, method string, _ json.RawMessage) (json.RawMessage, error) {
	return nil, cannotAnswer(method)
}
