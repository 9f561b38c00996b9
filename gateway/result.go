package gateway

import (
	"encoding/json"
	"errors"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"contextweaver/firewall"
	"contextweaver/internal/app/postcall"
	"contextweaver/internal/base/fault"
	"contextweaver/internal/base/rawjson"
	"contextweaver/internal/base/safetext"
	"contextweaver/internal/govern/masking"
	"contextweaver/internal/mcp/content"
	"contextweaver/internal/results/summary"
)

// A Result is what an agent gets from a tool.
type Result struct {
	// JSON is the result as it goes over MCP.
	JSON json.RawMessage
	// Summary is what stands for a large result, and nil for one that passed whole.
	Summary *firewall.Summary
	// Handle names the stored bytes of a large result, if they could be stored.
	Handle string
}

func resultOf(reply postcall.Reply) Result {
	result := Result{JSON: rawjson.ToValidUnicode(reply.JSON), Handle: reply.Handle}
	if s := reply.Summary; s != nil {
		result.Summary = &firewall.Summary{Text: s.Text, Overview: s.Overview, Facts: summary.PublicFacts[firewall.Fact](*s)}
	}
	return result
}

// Text returns what a model would read of the result.
func (r Result) Text() string { return string(content.Split(r.JSON).Payload) }

// IsError reports whether the tool or the gateway failed. The text of the
// gateway's failures starts with a code, such as "TOOL_NOT_FOUND: ".
func (r Result) IsError() bool { return content.IsError(r.JSON) }

// remoteError returns the upstream's own JSON-RPC error, if that is why a call failed.
func (r *request) remoteError(reply postcall.Reply) *jsonrpc.Error {
	remote, ok := errors.AsType[*jsonrpc.Error](reply.Err)
	if !ok || !fault.Is(reply.Err, fault.UpstreamError) {
		return nil
	}
	data := []byte(r.secrets.Hide(string(r.masker.JSON(masking.Scope{}, remote.Data))))
	if len(data) > postcall.MaxErrorBytes || !rawjson.Valid(data) {
		data = nil
	}
	message := r.secrets.Hide(remote.Message)
	if len(message) > postcall.MaxErrorBytes {
		message = safetext.Clip(message, postcall.MaxErrorBytes)
	}
	return &jsonrpc.Error{Code: remote.Code, Message: message, Data: data}
}
