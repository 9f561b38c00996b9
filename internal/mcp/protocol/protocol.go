// Package protocol holds the parts of MCP that both sides of the gateway share.
//
// Start with [Message], a JSON-RPC message whose payloads stay raw JSON, so that
// large integers and unknown fields pass through unchanged. [LineReader] and
// [EventReader] read messages from stdio and from server-sent events. A [Caller]
// carries a server's notifications and requests back to the agent that called it.
//
// MCP has two eras. In the legacy era a session opens with initialize. In the
// modern era there are no sessions; see [IsModern].
package protocol

import (
	"encoding/json"
	"strings"

	"contextweaver/internal/base/rawjson"
	"contextweaver/internal/base/version"
)

// The two eras of MCP. Up to LastLegacy a session opens with initialize; from
// FirstModern on there is no session, and every request describes its client.
const (
	LastLegacy  = "2025-11-25"
	FirstModern = "2026-07-28"
)

// IsModern reports whether a protocol version is of the era without sessions.
func IsModern(protocol string) bool { return protocol >= FirstModern }

// Methods of MCP.
const (
	Initialize    = "initialize"
	Discover      = "server/discover"
	Ping          = "ping"
	SetLevel      = "logging/setLevel"
	Listen        = "subscriptions/listen"
	ListTools     = "tools/list"
	CallTool      = "tools/call"
	ListPrompts   = "prompts/list"
	GetPrompt     = "prompts/get"
	ListResources = "resources/list"
	ListTemplates = "resources/templates/list"
	ReadResource  = "resources/read"
	Subscribe     = "resources/subscribe"
	Unsubscribe   = "resources/unsubscribe"
	Complete      = "completion/complete"
	Elicit        = "elicitation/create"
	Sample        = "sampling/createMessage"
	ListRoots     = "roots/list"

	Initialized      = "notifications/initialized"
	Cancelled        = "notifications/cancelled"
	Progress         = "notifications/progress"
	Log              = "notifications/message"
	Listening        = "notifications/subscriptions/acknowledged"
	ToolsChanged     = "notifications/tools/list_changed"
	PromptsChanged   = "notifications/prompts/list_changed"
	ResourcesChanged = "notifications/resources/list_changed"
	ResourceUpdated  = "notifications/resources/updated"
	RootsChanged     = "notifications/roots/list_changed"
	ElicitationDone  = "notifications/elicitation/complete"
)

// MCP Apps is the extension with which a tool has a page, which the client shows beside its result.
const (
	AppsExtension = "io.modelcontextprotocol/ui"
	// PageScheme begins the URI of every such page.
	PageScheme = "ui://"
)

// Empty is the empty JSON object, for use as a result or as parameters.
var Empty = json.RawMessage("{}")

// EndToEnd returns the members of a _meta object that a proxy should forward.
// The others describe a single hop, like HTTP's hop-by-hop headers.
func EndToEnd(meta json.RawMessage) rawjson.Object {
	var kept rawjson.Object
	for key, value := range rawjson.Members(meta) {
		if name := string(key); name != "progressToken" && !strings.HasPrefix(name, "io.modelcontextprotocol/") {
			kept = kept.Raw(name, value)
		}
	}
	return kept
}

// Self describes this program to a peer.
func Self() json.RawMessage {
	return rawjson.Object{}.String("name", version.Name).String("version", version.Number).Bytes()
}
