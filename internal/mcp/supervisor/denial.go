package supervisor

import (
	"bytes"
	"encoding/json"
	"errors"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"contextweaver/internal/base/rawjson"
	"contextweaver/internal/mcp/confine"
	"contextweaver/internal/mcp/content"
)

// maxDenialBytes is the largest failed result that is searched for a denial.
const maxDenialBytes = 64 << 10

// explainDenial adds a hint to a failure that the sandbox may have caused, since
// the server knows nothing of that and reports a plain "permission denied".
func explainDenial(sandbox *confine.Policy, result json.RawMessage, err error) (json.RawMessage, error) {
	if sandbox == nil {
		return result, err
	}
	hint := "[contextweaver: " + sandbox.Hint() + "]"
	if refusal, ok := errors.AsType[*jsonrpc.Error](err); ok && sandbox.MayExplain(refusal.Message) {
		explained := *refusal
		explained.Message += " " + hint
		return result, &explained
	}
	if err != nil || len(result) > maxDenialBytes || !content.IsError(result) {
		return result, err
	}
	blocks := rawjson.Get(result, "content")
	if rawjson.Kind(blocks) != '[' || !sandbox.MayExplain(string(blocks)) {
		return result, nil
	}
	note := rawjson.Object{}.String("type", "text").String("text", hint).Bytes()
	all := append(slices.Collect(rawjson.Elements(blocks)), note)
	return rawjson.Set(result, "content", slices.Concat([]byte("["), bytes.Join(all, []byte(",")), []byte("]"))), nil
}
