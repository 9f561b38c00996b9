package inbound

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"contextweaver/internal/base/rawjson"
	"contextweaver/internal/mcp/protocol"
)

// eraOf reads a request's _meta. One of the era without sessions is well formed
// if it names a version that we speak and the client's capabilities.
func eraOf(meta json.RawMessage) (modern, wellFormed bool) {
	asked := rawjson.GetString(meta, mcp.MetaKeyProtocolVersion)
	if !protocol.IsModern(asked) {
		return false, true
	}
	return true, slices.Contains(mcp.SupportedProtocolVersions(), asked) &&
		rawjson.Kind(rawjson.Get(meta, mcp.MetaKeyClientCapabilities)) == '{'
}

// withModernFields adds what every result must say in the era without sessions.
func withModernFields(method string, result json.RawMessage) json.RawMessage {
	resultType := []byte(`"complete"`)
	var ttl, meta []byte
	var object rawjson.Object
	for key, value := range rawjson.Members(result) {
		switch string(key) {
		case "resultType":
			resultType = value
		case "ttlMs":
			ttl = value
		case "cacheScope": // always private, because results differ between principals
		case "_meta":
			meta = value
		default:
			object = object.Raw(string(key), value)
		}
	}
	isList := strings.HasSuffix(method, "/list")
	isFinishedRead := method == protocol.ReadResource && string(resultType) == `"complete"`
	switch {
	case isList || isFinishedRead:
		if ttl == nil {
			ttl = []byte("0")
		}
		object = object.Raw("ttlMs", ttl).String("cacheScope", "private")
	case method == protocol.GetTask || string(resultType) == `"task"`: // It is then the task's lifetime.
		object = object.Raw("ttlMs", ttl)
	}
	return object.Raw("resultType", resultType).
		Raw("_meta", rawjson.Set(meta, mcp.MetaKeyServerInfo, protocol.Self())).Bytes()
}
