package inbound

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"contextweaver/internal/base/rawjson"
	"contextweaver/internal/mcp/protocol"
)

// This file rewrites what a server of one era says, where an agent of the other would not accept it.

const (
	// codeResourceNotFound is the legacy era's. The modern one says that the params are invalid.
	codeResourceNotFound = -32002
	// maxVisits bounds how often one request sends the user to a server's URLs.
	maxVisits = 8
)

// legacyResult wraps structuredContent that is not an object, for which a legacy client refuses the whole result.
func legacyResult(result json.RawMessage) json.RawMessage {
	const key = "structuredContent"
	if !bytes.Contains(result, []byte(key)) {
		return result
	}
	switch structured := rawjson.Get(result, key); rawjson.Kind(structured) {
	case 0, '{':
		return result
	case 'n':
		return rawjson.Without(result, key).Bytes()
	default:
		return rawjson.Set(result, key, rawjson.Object{}.Raw("result", structured).Bytes())
	}
}

// legacyQuestion gives a URL elicitation the id that the legacy era requires.
func legacyQuestion(method string, params json.RawMessage) json.RawMessage {
	isURL := method == protocol.Elicit && rawjson.GetString(params, "mode") == "url"
	if !isURL || rawjson.GetString(params, "elicitationId") != "" {
		return params
	}
	return rawjson.Set(params, "elicitationId", rawjson.Quote(rand.Text()))
}

// modernQuestion returns the params of a question as an object, without the id that the modern era dropped.
func modernQuestion(params json.RawMessage) json.RawMessage {
	return rawjson.Without(params, "elicitationId").Bytes()
}

// modernError replaces the codes that the modern era has withdrawn.
func modernError(method string, err error) error {
	remote, ok := errors.AsType[*jsonrpc.Error](err)
	switch {
	case ok && remote.Code == codeResourceNotFound && method == protocol.ReadResource:
		return &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: remote.Message, Data: remote.Data}
	case requiredVisits(err) != nil:
		return &jsonrpc.Error{Code: jsonrpc.CodeInternalError, Message: remote.Message, Data: remote.Data}
	}
	return err
}

// handleWithVisits handles a modern agent's request. A legacy server may refuse it until the user has
// visited some URLs. A legacy client would show them and try again; here that is done on its behalf.
func (s *Server) handleWithVisits(ctx context.Context, m protocol.Message) (json.RawMessage, error) {
	caller := protocol.CallerFrom(ctx)
	for visits := 0; ; visits++ {
		result, err := s.handleSafely(ctx, m)
		questions := requiredVisits(err)
		if questions == nil || visits == maxVisits {
			return result, err
		}
		for _, question := range questions {
			answer, askErr := caller.Ask(ctx, protocol.Elicit, question)
			if askErr != nil || rawjson.GetString(answer, "action") != "accept" {
				return nil, err
			}
		}
	}
}

// requiredVisits returns the URL elicitations for want of which a server refused a request, or nil.
func requiredVisits(err error) [][]byte {
	remote, ok := errors.AsType[*jsonrpc.Error](err)
	if !ok || remote.Code != mcp.CodeURLElicitationRequired {
		return nil
	}
	return slices.Collect(rawjson.Elements(rawjson.Get(remote.Data, "elicitations")))
}
