package postcall

import (
	"context"
	"encoding/json"

	"contextweaver/internal/base/rawjson"
	"contextweaver/internal/mcp/content"
	"contextweaver/internal/mcp/protocol"
)

// An Audience is who reads a result. With MCP Apps it may be a page, which can do nothing with a summary.
type Audience string

// The audiences. The events of tasks store them.
const (
	Model       Audience = ""
	ModelAndApp Audience = "model+app" // the model reads the content, and the page structuredContent if there is any
	App         Audience = "app"       // the result is the page, or what the page asked for
)

// forAudience puts a result through the firewall, as far as a model reads it.
func (p *Pipeline) forAudience(ctx context.Context, call *Call, result json.RawMessage) Reply {
	if call.Audience == Model {
		return p.firewall(ctx, call, result)
	}
	if call.Method == protocol.ReadResource {
		return Reply{JSON: result, Whole: content.SplitResource(result)}
	}
	structured := rawjson.Get(result, "structuredContent")
	if call.Audience == App || structured == nil {
		return Reply{JSON: result, Whole: content.Split(result)}
	}
	reply := p.firewall(ctx, call, result)
	reply.JSON = rawjson.Set(reply.JSON, "structuredContent", structured)
	return reply
}
