// Package postcall is the second half of a tool call: all that happens once
// there is a result. In order:
//
//  1. The guard masks the secrets in it, if the config says so.
//  2. The firewall passes a small result, and stores and summarizes a large one.
//     If the call is a repeat, the summary says what has changed.
//  3. The call is recorded in the audit trail.
//
// It needs a store, but no server and no catalog, so a result that was obtained
// outside the gateway takes the same path as the gateway's own. For such a
// result, call [Pipeline.Begin] and then [Pipeline.FinishText].
package postcall

import (
	"bytes"
	"context"
	"encoding/json"
	"log/slog"
	"strings"

	"contextweaver/internal/app/config"
	"contextweaver/internal/app/services"
	"contextweaver/internal/app/telemetry"
	"contextweaver/internal/base/identity"
	"contextweaver/internal/base/rawjson"
	"contextweaver/internal/base/secret"
	"contextweaver/internal/govern/audit"
	"contextweaver/internal/govern/masking"
	"contextweaver/internal/mcp/content"
)

// A Call is what the second half needs to know of a tool call.
type Call struct {
	Who *identity.Principal
	// ToolID is "server.tool". It need not be in any catalog.
	ToolID string
	// Method is set for an MCP request that is not a tool call, such as resources/read.
	Method string
	// Args are the arguments as the agent sent them, with references not expanded.
	Args json.RawMessage
	// Intent says what is wanted from the result, and steers its summary.
	Intent string
	// MaxTokens lets a result of that size pass whole, and is otherwise the
	// budget of its summary; 0 is the config's for the tool.
	MaxTokens int
	// ThresholdBytes is the size of the largest result that always passes whole; 0 is the config's for the tool.
	ThresholdBytes int
	// Episode, if set, is the episode that the agent named. A stored result is then kept longer.
	Episode string
	// Audience says whether a page of MCP Apps reads the result.
	Audience Audience
	// Warning is a sentence of the result that no summary may leave out.
	Warning string
	// Heading is a line above a summary.
	Heading string
	// ClientBytes is how much of the result a client would show if it were not summarized; 0 is all.
	// Savings are counted against that.
	ClientBytes int
	// NoHint says that Args do not tell what is looked for in the result, as a command line does not.
	NoHint bool
	// NeedsHandle passes a result whole if it cannot be stored.
	NeedsHandle bool
	// Transient keeps a result from memory: it neither adds facts nor is checked against them.
	Transient bool

	Private bool // only Who may see what comes from the tool
	InBatch bool
	DryRun  bool
	// KnownTool says that the tool exists. Only such ids become labels of metrics, which bounds their number.
	KnownTool bool
	// Writes says that the tool may change what its arguments name.
	Writes bool
	// Ran says that the call was handed to its tool. Otherwise it is recorded as refused.
	Ran bool

	// Event is started by [Pipeline.Begin], may be added to, and is completed by [Pipeline.Record].
	Event audit.Event
}

// Options configure a [Pipeline]. Config, Services and Logger are required.
type Options struct {
	Config   *config.Config
	Services *services.Services
	// Secrets are masked in events and errors; nil masks nothing.
	Secrets *secret.Secrets
	// Masker masks results; nil masks nothing.
	Masker *masking.Masker
	// Metrics counts the calls, unless it is nil.
	Metrics *telemetry.Metrics
	Logger  *slog.Logger
}

// A Pipeline finishes calls under one config. It is safe for concurrent use.
type Pipeline struct {
	limits   config.Firewall
	services *services.Services
	secrets  *secret.Secrets
	masker   *masking.Masker
	metrics  *telemetry.Metrics
	log      *slog.Logger
}

// New returns the pipeline for a config.
func New(opts Options) *Pipeline {
	return &Pipeline{
		limits:   opts.Config.Firewall,
		services: opts.Services,
		secrets:  opts.Secrets,
		masker:   opts.Masker,
		metrics:  opts.Metrics,
		log:      opts.Logger,
	}
}

// FinishText processes and records the plain output of a call that has run. Its secrets must have
// been masked, which has to work without a store. The reply has no JSON.
// The gateway calls the same parts itself, since its calls can also fail before they have a result.
func (p *Pipeline) FinishText(ctx context.Context, call *Call, text []byte, failed bool) Reply {
	call.Ran = true
	reply := p.Answer(func() (Reply, error) {
		return p.summarizeIfLarge(ctx, call, content.Parts{Payload: text, Failed: failed}), nil
	})
	p.Record(ctx, call, reply)
	return reply
}

// Process turns a tool's result into the agent's reply: first the guard, then the firewall.
func (p *Pipeline) Process(ctx context.Context, call *Call, result json.RawMessage) Reply {
	return p.forAudience(ctx, call, p.mask(call, result))
}

func (p *Pipeline) mask(call *Call, result json.RawMessage) json.RawMessage {
	masked := p.masker.JSON(call.Scope(), result)
	if bytes.Equal(masked, result) {
		return result
	}
	// No model reads this. The client hands it back, and the server must find it as it was.
	if state := rawjson.Get(result, "requestState"); state != nil {
		return rawjson.Set(masked, "requestState", state)
	}
	return masked
}

// Scope returns where the secrets in the call's result may be restored.
func (c *Call) Scope() masking.Scope {
	server, _, _ := strings.Cut(c.ToolID, ".")
	return masking.Scope{Tenant: c.Who.Tenant, Principal: c.Who.Name, Server: server}
}
