package outbound

import (
	"context"
	"encoding/json"
	"time"

	"contextweaver/internal/base/rawjson"
	"contextweaver/internal/mcp/protocol"
)

// agentTimeout is how long a handshake waits for an expected agent. A client speaks as soon as it has launched us.
const agentTimeout = 2 * time.Second

// assumedCapabilities stand for agents that are not known yet. A request that the eventual one cannot answer
// fails promptly. No mode of elicitation is named, so that a server of any version can read them.
const assumedCapabilities = `{"elicitation":{},"sampling":{},"roots":{},` +
	`"extensions":{"` + protocol.AppsExtension + `":{"mimeTypes":["text/html;profile=mcp-app"]}}}`

// relayedExtensions are those whose messages the gateway can pass on.
var relayedExtensions = []string{protocol.AppsExtension}

// awaitAgent waits for an agent that is about to connect, since a legacy server asks only once what it can do.
func (c *Conn) awaitAgent(ctx context.Context) {
	if c.opts.Standing == nil || c.opts.Standing.Expected == nil {
		return
	}
	select {
	case <-c.opts.Standing.Expected:
	case <-time.After(agentTimeout):
	case <-c.Done():
	case <-ctx.Done():
	}
}

// capabilities returns what a server may ask of an agent.
func (c *Conn) capabilities(agent *protocol.Caller) json.RawMessage {
	if agent == nil {
		return protocol.Empty
	}
	declared := agent.Capabilities()
	if declared == nil {
		declared = json.RawMessage(assumedCapabilities)
	}
	var relayed, extensions rawjson.Object
	for _, name := range []string{"elicitation", "sampling"} {
		relayed = relayed.Raw(name, rawjson.Get(declared, name))
	}
	if roots := rawjson.Get(declared, "roots"); rawjson.Kind(roots) == '{' && !c.isShared() {
		if !c.Modern() {
			roots = rawjson.Set(roots, "listChanged", []byte("true")) // if the agent sends no notice, offerRoots does
		}
		relayed = relayed.Raw("roots", roots)
	}
	for _, name := range relayedExtensions {
		extensions = extensions.Raw(name, rawjson.Get(declared, "extensions", name))
	}
	if extensions != nil {
		relayed = relayed.Raw("extensions", extensions.Bytes())
	}
	return relayed.Bytes()
}
