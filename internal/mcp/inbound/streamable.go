package inbound

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"contextweaver/internal/base/rawjson"
	"contextweaver/internal/mcp/protocol"
)

func (h *HTTP) post(w http.ResponseWriter, r *http.Request) {
	body, ok := readBody(w, r)
	if !ok {
		return
	}
	version, id := r.Header.Get(protocol.HeaderVersion), r.Header.Get(protocol.HeaderSession)
	var m protocol.Message
	if id == "" || protocol.IsModern(version) {
		var err error
		if m, err = protocol.Parse(body); err != nil {
			newResponse(w).finish(http.StatusBadRequest, errorAnswer(m.ID, err)())
			return
		}
	}
	switch {
	case protocol.IsModern(version) || rawjson.Get(m.Params, "_meta", mcp.MetaKeyProtocolVersion) != nil:
		h.postModern(w, r, m, body)
	case version != "" && !slices.Contains(mcp.SupportedProtocolVersions(), version):
		refuse(w, http.StatusBadRequest, fmt.Sprintf("%s must be one of %v", protocol.HeaderVersion, mcp.SupportedProtocolVersions()))
	case m.Method == protocol.Initialize && m.IsRequest():
		h.postInitialize(w, r, body)
	default:
		h.postLegacy(w, r, id, body)
	}
}

// postInitialize opens a session, and keeps it only if the opening succeeds.
func (h *HTTP) postInitialize(w http.ResponseWriter, r *http.Request, body []byte) {
	s := h.openSession(w, r)
	if s == nil {
		return
	}
	defer h.release(s)
	response := s.accept(r.Context(), body, s.standing)()
	if s.initialized() {
		w.Header().Set(protocol.HeaderSession, s.id)
	} else {
		s.close()
	}
	newResponse(w).finish(http.StatusOK, response)
}

// postLegacy serves a message within a session, where a dropped connection is no cancellation.
func (h *HTTP) postLegacy(w http.ResponseWriter, r *http.Request, id string, body []byte) {
	if s := h.acquireSession(w, r, id); s != nil {
		defer h.release(s)
		h.running.Start()
		defer h.running.Done()
		w.Header().Set(protocol.HeaderSession, s.id)
		h.respond(context.WithoutCancel(r.Context()), w, s.session, body, legacyStatus)
	}
}

// postModern serves a request of the era without sessions, which closing it cancels.
func (h *HTTP) postModern(w http.ResponseWriter, r *http.Request, m protocol.Message, body []byte) {
	if err := h.checkHeaders(r, m); err != nil {
		newResponse(w).finish(http.StatusBadRequest, errorAnswer(m.ID, err)())
		return
	}
	life := h.life
	if m.Method == protocol.Listen {
		life = h.standing
	} else {
		h.running.Start()
		defer h.running.Done()
	}
	s := h.server.newSession(life, nil)
	defer s.close()
	h.respond(r.Context(), w, s, body, modernStatus)
}

func (h *HTTP) respond(ctx context.Context, w http.ResponseWriter, s *session, body []byte, status func(response []byte) int) {
	out := newResponse(w)
	defer out.end()
	answer := s.accept(ctx, body, out)
	if answer == nil {
		out.end()
		w.WriteHeader(http.StatusAccepted)
		return
	}
	response := answer()
	out.finish(status(response), response)
}

// checkHeaders checks that a request's headers agree with its body, because proxies route by them.
func (h *HTTP) checkHeaders(r *http.Request, m protocol.Message) error {
	if !m.IsRequest() {
		return nil
	}
	stated := rawjson.GetString(m.Params, "_meta", mcp.MetaKeyProtocolVersion)
	if stated == "" {
		return protocol.Errorf(jsonrpc.CodeInvalidParams, "_meta must have %s", mcp.MetaKeyProtocolVersion)
	}
	if r.Header.Get(protocol.HeaderVersion) != stated {
		return protocol.Errorf(mcp.CodeHeaderMismatch, "the %s header must match the version in _meta", protocol.HeaderVersion)
	}
	if !protocol.IsModern(stated) {
		return unsupportedVersion(stated)
	}
	var schema json.RawMessage
	if m.Method == protocol.CallTool {
		schema = h.server.opts.InputSchema(r.Context(), rawjson.GetString(m.Params, "name"))
	}
	if err := protocol.CheckMirrorHeaders(r.Header, m, schema); err != nil {
		return protocol.Errorf(mcp.CodeHeaderMismatch, "%v", err)
	}
	return nil
}

func unsupportedVersion(requested string) error {
	rpcErr := protocol.Errorf(mcp.CodeUnsupportedProtocolVersion, "that version needs a session; send initialize")
	data := mcp.UnsupportedProtocolVersionData{Supported: mcp.SupportedProtocolVersions(), Requested: requested}
	rpcErr.Data, _ = json.Marshal(data) // strings always encode
	return rpcErr
}

// errorCode returns the code of a response's error, or 0.
func errorCode(response []byte) int {
	const longestError = 64 << 10 // spares reading through a large result
	code, _ := strconv.Atoi(string(rawjson.Get(response[:min(len(response), longestError)], "error", "code")))
	return code
}

// legacyStatus returns 400 for an error without an id, and otherwise 200. A client
// cannot match such an error to its request, and would wait for ever.
func legacyStatus(response []byte) int {
	if errorCode(response) != 0 && rawjson.Kind(rawjson.Get(response, "id")) == 'n' {
		return http.StatusBadRequest
	}
	return http.StatusOK
}

// modernStatus returns the HTTP status that goes with a response in the era without sessions.
func modernStatus(response []byte) int {
	switch errorCode(response) {
	case jsonrpc.CodeMethodNotFound:
		return http.StatusNotFound
	case jsonrpc.CodeInvalidParams, mcp.CodeUnsupportedProtocolVersion, mcp.CodeMissingRequiredClientCapabilities:
		return http.StatusBadRequest
	}
	return http.StatusOK
}

func (h *HTTP) get(w http.ResponseWriter, r *http.Request) {
	if r.Header.Get(protocol.HeaderSession) == "" {
		w.Header().Set("Allow", "POST")
		refuse(w, http.StatusMethodNotAllowed, "this is an MCP endpoint; a client begins with a POST")
		return
	}
	if s := h.acquireSession(w, r, r.Header.Get(protocol.HeaderSession)); s != nil {
		defer h.release(s)
		h.serveStanding(r.Context(), w, s, ": open")
	}
}

func (h *HTTP) delete(w http.ResponseWriter, r *http.Request) {
	if s := h.acquireSession(w, r, r.Header.Get(protocol.HeaderSession)); s != nil {
		s.close()
		h.release(s)
		w.WriteHeader(http.StatusNoContent)
	}
}
