package postcall

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"strings"
	"time"

	"contextweaver/internal/base/fault"
	"contextweaver/internal/base/identity"
	"contextweaver/internal/base/label"
	"contextweaver/internal/base/rawjson"
	"contextweaver/internal/base/safetext"
	"contextweaver/internal/base/tokens"
	"contextweaver/internal/govern/audit"
	"contextweaver/internal/memory"
)

// How much an event keeps of each text.
const (
	maxToolIDBytes  = 200
	maxExcerptBytes = 600 // of a result that passed whole, an overview or a fact
	maxSummaryBytes = 8000
	maxFacts        = 8
	maxQuoted       = 200
	// MaxIntentBytes is how much of an intent is recorded.
	MaxIntentBytes = 300
)

const (
	// maxSecretBytes is how far past a cut text is masked, so that no half of a secret is left.
	maxSecretBytes = 8 << 10
	// recordTimeout bounds how long a reply waits for its event to be stored.
	recordTimeout = 3 * time.Second
)

// Begin starts a call's event. It must come before the other methods that take the call.
func (p *Pipeline) Begin(call *Call) {
	call.Event = p.newEvent(audit.ToolCall, call.Who, call.Source())
	call.Event.Args = p.maskArgs(call)
	call.Event.Intent = p.Excerpt(call.Intent, MaxIntentBytes)
}

// Amend replaces the arguments of a call that has begun, in its event too.
func (p *Pipeline) Amend(call *Call, args json.RawMessage) {
	call.Args = args
	call.Event.Args = p.maskArgs(call)
}

// BeginLookup starts the event of a lookup: a use of tool_browse, tool_hydrate or tool_view.
func (p *Pipeline) BeginLookup(who *identity.Principal, tool string) audit.Event {
	event := p.newEvent(audit.Lookup, who, identity.Source{ToolID: tool})
	event.Args = audit.MaskArgs(nil, p.secrets.Hide)
	return event
}

func (p *Pipeline) newEvent(kind string, who *identity.Principal, source identity.Source) audit.Event {
	source.ToolID = p.Excerpt(source.ToolID, maxToolIDBytes)
	return audit.Event{
		Time:      time.Now(),
		Type:      kind,
		Tenant:    who.Tenant,
		Workspace: who.Workspace,
		Principal: who.Name,
		ActorType: audit.Agent,
		Source:    source,
	}
}

// Source says where the call's result comes from, which decides who may see it later.
func (c *Call) Source() identity.Source {
	if c.Private {
		return identity.Source{ToolID: c.ToolID, Owner: c.Who.Name}
	}
	return identity.Source{ToolID: c.ToolID}
}

// Excerpt returns text as an event may hold it: with secrets masked, and cut after maxBytes.
func (p *Pipeline) Excerpt(text string, maxBytes int) string {
	text = p.secrets.Hide(text[:min(len(text), maxBytes+maxSecretBytes)])
	if len(text) > maxBytes {
		return strings.ToValidUTF8(text[:maxBytes], "") + "…"
	}
	return text
}

// maskArgs returns a call's arguments as an event may hold them.
func (p *Pipeline) maskArgs(call *Call) string {
	args := call.Args
	if rawjson.Kind(args) == '"' {
		if object, err := ArgsObject(args); err == nil {
			args = object
		}
	}
	// These hold the text and key of memories. Events cannot be changed, so a copy would outlive its redaction.
	if call.Source().Builtin() {
		args = rawjson.Without(args, "text", "key", "calls").Bytes()
	}
	return audit.MaskArgs(args, p.secrets.Hide)
}

// ArgsObject returns arguments as a JSON object. Models also send a JSON string of one, null, or nothing.
func ArgsObject(args json.RawMessage) (json.RawMessage, error) {
	args = bytes.TrimSpace(args)
	if rawjson.Kind(args) == '"' {
		args = bytes.TrimSpace(rawjson.Unquote(args))
	}
	if len(args) == 0 || string(args) == "null" {
		return json.RawMessage("{}"), nil
	}
	if rawjson.Kind(args) != '{' || !rawjson.Valid(args) {
		return nil, errors.New("args must be a JSON object")
	}
	return args, nil
}

// Record puts a call in the audit trail, however it ended, and saves what can be learnt from it.
func (p *Pipeline) Record(ctx context.Context, call *Call, reply Reply) {
	event := &call.Event
	p.describeReply(event, reply)
	if call.ClientBytes > 0 && call.ClientBytes < len(reply.Whole.Payload) {
		event.RawTokens = estimateTokens(reply.Whole.Payload[:call.ClientBytes])
		if reply.Summary == nil {
			event.SentTokens = event.RawTokens
		}
	}
	event.Masked = p.masker.Count(reply.Whole.Payload)
	if !call.Ran {
		event.Status = audit.Refused
		event.RawTokens = 0
	}
	if call.DryRun && reply.Err == nil {
		event.Status = audit.DryRun
	}
	builtin := call.KnownTool && call.Source().Builtin()
	if builtin || call.DryRun { // their replies repeat memories and arguments, unmasked
		event.Sent = ""
		event.Facts = nil
	}
	stopped := event.Decision != "" && event.Decision != audit.Pass
	if stopped && event.Decision != audit.Review {
		event.Type = audit.ExecutionBlocked
	}

	p.count(event, call.KnownTool)
	if event.Status == audit.OK && call.KnownTool && !builtin {
		p.services.ToolUsage.Called(call.Who.Tenant, call.Who.Name, call.ToolID)
	}
	// Most events are written in the background. But a refusal must be on record
	// before the agent hears of it, and facts must be there for its next context pack.
	if !stopped && len(event.Facts) == 0 {
		p.services.Events.Record(*event)
	} else if err := p.commit(ctx, event); err != nil {
		p.log.Warn("a call could not be put on record at once", "tool", event.ToolID, "error", err)
		return
	}
	if call.Ran && !call.DryRun && !builtin && !call.Transient {
		p.observe(ctx, call, reply)
	}
}

// commit stores an event now. If it cannot, it queues it.
func (p *Pipeline) commit(ctx context.Context, event *audit.Event) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), recordTimeout)
	defer cancel()
	err := p.services.Events.Commit(ctx, event)
	if err != nil {
		p.services.Events.Record(*event)
	}
	return err
}

// observe tells memory what a call showed, and what it may have changed.
func (p *Pipeline) observe(ctx context.Context, call *Call, reply Reply) {
	// A short error says why there is no result. A long one is a result, such as the output of failing tests.
	hasResult := reply.Err == nil && (!reply.Whole.Failed || reply.Summary != nil)
	if !hasResult {
		return
	}
	event := &call.Event
	seen := memory.Observation{
		Who:      call.Who,
		Source:   event.Source,
		Seen:     label.Carried(ctx),
		Args:     call.Args,
		Writes:   call.Writes && !reply.Whole.Failed,
		Payload:  reply.Whole.Payload,
		Artifact: event.Handle,
		EventID:  event.ID,
	}
	if rawjson.Kind(call.Args) == '"' {
		seen.Args = rawjson.Unquote(call.Args)
	}
	for i, text := range event.Facts {
		fact := reply.Summary.Facts[i]
		if fact.Lasting && event.Handle != "" {
			seen.Facts = append(seen.Facts, memory.Fact{Text: text, Start: fact.Offset, End: fact.End})
		}
	}
	if err := p.services.Memories.Observe(context.WithoutCancel(ctx), seen); err != nil {
		p.log.Warn("the facts of a call could not be remembered", "tool", event.ToolID, "error", err)
	}
}

// RecordLookup records a lookup and what it asked for. The tokens that it sent count against the savings.
func (p *Pipeline) RecordLookup(event *audit.Event, query string, reply Reply) {
	p.describeReply(event, reply)
	event.Intent = p.Excerpt(safetext.Clip(query, 4*MaxIntentBytes), MaxIntentBytes)
	event.RawTokens = 0
	event.Sent = ""
	p.count(event, true)
	p.services.Events.Record(*event)
}

func (p *Pipeline) count(event *audit.Event, knownTool bool) {
	if p.metrics != nil {
		p.metrics.Observe(event, knownTool)
	}
}

// describeReply adds to an event how it ended, and what the model was sent.
func (p *Pipeline) describeReply(event *audit.Event, reply Reply) {
	event.DurationMS = float64(time.Since(event.Time).Microseconds()) / 1000
	event.Status = audit.OK
	if reply.Whole.Failed {
		event.Status = audit.Failed
	}
	if reply.Err != nil {
		event.Code = string(fault.From(reply.Err).Code)
	}
	if fault.Is(reply.Err, fault.Cancelled) {
		event.Status = audit.Cancelled
	}
	payload := reply.Whole.Payload
	event.RawTokens = estimateTokens(payload)

	summary := reply.Summary
	if summary == nil {
		start := payload[:min(len(payload), maxExcerptBytes+maxSecretBytes)] // not to copy all of it
		event.Sent = p.Excerpt(string(start), maxExcerptBytes)
		event.SentTokens = event.RawTokens
		return
	}
	event.Sent = p.Excerpt(summary.Text, maxSummaryBytes)
	event.SentTokens = tokens.Estimate(summary.Text)
	event.Handle = reply.Handle
	event.Quoted = summary.Quoted[:min(len(summary.Quoted), maxQuoted)]
	event.Overview = p.Excerpt(summary.Overview, maxExcerptBytes)
	for _, fact := range summary.Facts[:min(len(summary.Facts), maxFacts)] {
		event.Facts = append(event.Facts, p.Excerpt(fact.Text, maxExcerptBytes))
	}
}

// estimateTokens extrapolates from the start of a long text.
func estimateTokens(text []byte) int {
	sample := text[:min(len(text), 16<<10)]
	sampleTokens := int64(tokens.Estimate(string(sample)))
	return int(sampleTokens * int64(len(text)) / int64(max(len(sample), 1)))
}
