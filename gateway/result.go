package gateway

import (
	"encoding/json"
	"errors"
	"runtime/debug"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"contextweaver/firewall"
	"contextweaver/internal/base/fault"
	"contextweaver/internal/base/rawjson"
	"contextweaver/internal/base/safetext"
	"contextweaver/internal/mcp/content"
)

// maxErrorBytes bounds the text of a fault, which may quote an upstream.
const maxErrorBytes = 7900

// A Result is what an agent gets from a tool.
type Result struct {
	// JSON is the result as it goes over MCP.
	JSON json.RawMessage
	// Summary is what stands for a large result, and nil for one that passed whole.
	Summary *firewall.Summary
	// Handle names the stored bytes of a large result, if they could be stored.
	Handle string

	whole content.Parts // what the tool returned, summarized or not
	err   error         // the failure that JSON reports, if it is not the tool's own
}

// Text returns what a model would read of the result.
func (r Result) Text() string { return string(content.Split(r.JSON).Payload) }

// IsError reports whether the tool or the gateway failed. The text of the
// gateway's failures starts with a code, such as "TOOL_NOT_FOUND: ".
func (r Result) IsError() bool { return content.IsError(r.JSON) }

func textResult(texts ...string) Result {
	return Result{JSON: content.Text(texts...), whole: content.Parts{Payload: []byte(strings.Join(texts, "\n"))}}
}

// answer runs one of the gateway's tools, and turns an error or a panic into that call's result.
func (v *visit) answer(tool func() (Result, error)) (reply Result) {
	defer func() {
		if cause := recover(); cause != nil {
			v.log.Error("panic in a call", "panic", cause, "stack", string(debug.Stack()))
			reply = v.failure(fault.New(fault.Internal, "the gateway failed on this call, and its log has the details. The tool may have run."))
		}
	}()
	reply, err := tool()
	if err != nil {
		return v.failure(err)
	}
	return reply
}

func (v *visit) failure(err error) Result {
	text := v.secrets.Hide(fault.From(err).Error())
	if len(text) > maxErrorBytes {
		// The end says what to do next.
		text = strings.ToValidUTF8(text[:maxErrorBytes/4]+" … "+text[len(text)-maxErrorBytes/8:], "")
	}
	return Result{JSON: content.Error(text), whole: content.Parts{Payload: []byte(text), Failed: true}, err: err}
}

// remoteError returns the upstream's own JSON-RPC error, if that is why a call failed.
func (v *visit) remoteError(reply Result) *jsonrpc.Error {
	remote, ok := errors.AsType[*jsonrpc.Error](reply.err)
	if !ok || !fault.Is(reply.err, fault.UpstreamError) {
		return nil
	}
	data := []byte(v.secrets.Hide(string(remote.Data)))
	if len(data) > maxErrorBytes || !rawjson.Valid(data) {
		data = nil
	}
	message := v.secrets.Hide(remote.Message)
	if len(message) > maxErrorBytes {
		message = safetext.Clip(message, maxErrorBytes)
	}
	return &jsonrpc.Error{Code: remote.Code, Message: message, Data: data}
}
