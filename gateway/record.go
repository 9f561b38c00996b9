package gateway

import (
	"context"
	"encoding/json"
	"strings"
	"time"

	"contextweaver/internal/app/builtin"
	"contextweaver/internal/base/fault"
	"contextweaver/internal/base/identity"
	"contextweaver/internal/base/rawjson"
	"contextweaver/internal/base/safetext"
	"contextweaver/internal/base/tokens"
	"contextweaver/internal/govern/audit"
)

const (
	// Of a result that passed whole an event keeps the start, and of a summary nearly always all.
	maxPassedBytes  = 600
	maxSummaryBytes = 8000
	maxIntentBytes  = 300
	maxFacts        = 8
	// longestSecret is how far past a cut text is masked, so that no half of a secret is left.
	longestSecret = 8 << 10
	// recordTimeout bounds how long a reply waits for the store.
	recordTimeout = 3 * time.Second
)

func (v *visit) newEvent(kind, toolID string, args json.RawMessage) audit.Event {
	return audit.Event{
		Time: time.Now(), Type: kind, Tenant: v.who.Tenant, Workspace: v.who.Workspace, Principal: v.who.Name, ActorType: audit.Agent,
		Source: identity.Source{ToolID: v.recorded(toolID, 200), Owner: v.ownerOf(toolID)}, Args: v.recordedArgs(toolID, args),
	}
}

// recorded returns text as an event may hold it.
func (v *visit) recorded(text string, limit int) string {
	text = v.secrets.Hide(text[:min(len(text), limit+longestSecret)])
	if len(text) > limit {
		return strings.ToValidUTF8(text[:limit], "") + "…"
	}
	return text
}

func (v *visit) recordedArgs(toolID string, args json.RawMessage) string {
	if object, err := argsObject(args); rawjson.Kind(args) == '"' && err == nil {
		args = object
	}
	// Events cannot be changed, so a copy here would outlive the redaction of a memory.
	if (identity.Source{ToolID: toolID}).Builtin() {
		args = rawjson.Without(args, "text", "calls").Bytes()
	}
	return audit.MaskArgs(args, v.secrets.Hide)
}

// record leaves a call's event, and what there is to learn from it.
func (v *visit) record(ctx context.Context, a *attempt, reply Result) {
	e := &a.event
	v.conclude(e, reply)
	e.Intent = v.recorded(a.Intent, maxIntentBytes)
	if !a.ran {
		e.Status, e.RawTokens = audit.Refused, 0
	}
	isOwn := a.tool != nil && a.tool.Server == builtin.Server
	if isOwn || a.DryRun { // these repeat memories and arguments, unmasked
		e.Sent, e.Facts = "", nil
	}
	stopped := e.Decision != "" && e.Decision != audit.Pass
	if stopped && e.Decision != audit.Review {
		e.Type = audit.ExecutionBlocked
	}
	v.metrics.Observe(e, a.tool != nil)
	if e.Status == audit.OK && !isOwn {
		v.lessons.Called(v.who.Tenant, v.who.Name, a.ToolID)
	}
	if !stopped && len(e.Facts) == 0 {
		v.events.Record(*e)
		return
	}
	// A refusal is on record before the reply, and facts are there for the next pack.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), recordTimeout)
	defer cancel()
	err := v.events.Commit(ctx, e)
	if err != nil {
		v.events.Record(*e)
	} else if e.Handle != "" {
		err = v.memories.Observe(ctx, v.who, e.Source, e.Handle, e.ID, e.Facts)
	}
	if err != nil {
		v.log.Warn("a call could not be put on record at once", "tool", e.ToolID, "error", err)
	}
}

// conclude completes an event with how it ended and what the model was sent.
func (v *visit) conclude(e *audit.Event, reply Result) {
	e.DurationMS = float64(time.Since(e.Time).Microseconds()) / 1000
	if e.Status = audit.OK; reply.whole.Failed {
		e.Status = audit.Failed
	}
	if reply.err != nil {
		e.Code = string(fault.From(reply.err).Code)
	}
	whole := reply.whole.Payload
	e.RawTokens = estimateTokens(whole)
	if reply.Summary == nil {
		e.SentTokens, e.Sent = e.RawTokens, v.recorded(string(whole[:min(len(whole), maxPassedBytes+longestSecret)]), maxPassedBytes)
		return
	}
	e.SentTokens, e.Sent = tokens.Estimate(reply.Summary.Text), v.recorded(reply.Summary.Text, maxSummaryBytes)
	e.Handle, e.Overview = reply.Handle, v.recorded(reply.Summary.Overview, maxPassedBytes)
	for _, fact := range reply.Summary.Facts[:min(len(reply.Summary.Facts), maxFacts)] {
		e.Facts = append(e.Facts, v.recorded(fact.Text, maxPassedBytes))
	}
}

// lookup runs tool_browse, tool_hydrate or tool_view. What they send counts against the savings.
func (v *visit) lookup(ctx context.Context, name, about string, tool func(*audit.Event) (Result, error)) Result {
	e := v.newEvent(audit.Lookup, name, nil)
	reply := v.answer(func() (Result, error) {
		if err := v.admit(ctx, nil); err != nil {
			return Result{}, err
		}
		return tool(&e)
	})
	v.conclude(&e, reply)
	e.Intent, e.RawTokens, e.Sent = v.recorded(safetext.Clip(about, 4*maxIntentBytes), maxIntentBytes), 0, ""
	v.metrics.Observe(&e, true)
	v.events.Record(e)
	return reply
}

// estimateTokens goes by the start of a long text.
func estimateTokens(text []byte) int {
	sample := text[:min(len(text), 16<<10)]
	return int(int64(tokens.Estimate(string(sample))) * int64(len(text)) / int64(max(len(sample), 1)))
}
