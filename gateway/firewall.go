package gateway

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"contextweaver/firewall"
	"contextweaver/internal/artifact"
	"contextweaver/internal/fault"
	"contextweaver/internal/glob"
	"contextweaver/internal/oneline"
	"contextweaver/internal/rawjson"
	"contextweaver/internal/records"
	"contextweaver/internal/result"
	"contextweaver/internal/store"
	"contextweaver/internal/tokens"
	"contextweaver/internal/wire"
)

const (
	// minBudget is the fewest tokens that hold a handle and one finding.
	minBudget = 100
	// storeTimeout bounds the wait for an artifact to be stored.
	storeTimeout = time.Minute
	// maxCallBytes bounds what is kept of a call's arguments, as a record and as a hint.
	maxCallBytes = 1000
)

// firewall passes a small result as it is, and replaces a large one.
func (g *Gateway) firewall(ctx context.Context, call Call, raw json.RawMessage) Result {
	limits := g.config.Firewall
	if len(raw) <= limits.ThresholdBytes || glob.Any(limits.Exempt, call.ToolID) {
		return Result{JSON: raw}
	}
	parts := result.Split(raw)
	if call.method == wire.ReadResource {
		parts = result.SplitResource(raw)
	}
	if g.passesWhole(call, parts.Payload) {
		return Result{JSON: raw}
	}
	summary, handle := g.storeAndSummarize(ctx, call, parts.Payload)
	if len(summary.Text) >= len(parts.Payload) {
		return Result{JSON: raw}
	}
	return Result{JSON: parts.Replace(summary.Text), Summary: &summary, Handle: handle}
}

func (g *Gateway) passesWhole(call Call, payload []byte) bool {
	limits := g.config.Firewall
	if len(payload) <= limits.ThresholdBytes {
		return true
	}
	// With no question to answer, an agent that reads code is about to edit it.
	if call.Intent == "" && len(payload) <= limits.CodeBytes && records.IsCode(payload) {
		return true
	}
	// Next to no text has more bytes to a token, and the tokenizer is too slow to ask about a huge one.
	const mostBytesPerToken = 32
	budget := g.budget(call.MaxTokens)
	return call.MaxTokens > 0 && len(payload) <= budget*mostBytesPerToken &&
		(len(payload) <= budget || tokens.Count(string(payload)) <= budget)
}

// budget returns the tokens to spend on a reply for which an agent asked that many, or 0.
func (g *Gateway) budget(asked int) int {
	if asked <= 0 {
		return g.config.Firewall.BudgetTokens
	}
	return min(asked, g.config.Firewall.MaxTokens)
}

// storeAndSummarize does both side by side. If the store fails, the summary says so and there is no handle.
func (g *Gateway) storeAndSummarize(ctx context.Context, call Call, payload []byte) (firewall.Summary, string) {
	origin := artifact.Origin{Tenant: store.DefaultTenant, ToolID: call.ToolID, Args: oneline.Clip(g.secrets.Hide(string(call.Args)), maxCallBytes)}
	handle := artifact.Handle(origin, payload)
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	stored := make(chan error, 1)
	go func() { stored <- g.artifacts.Put(ctx, handle, origin, payload) }()

	opts := firewall.Options{Intent: call.Intent, Hint: hint(call.Args), Budget: max(g.budget(call.MaxTokens), minBudget), Handle: handle}
	summary := firewall.Summarize(payload, opts)
	err := <-stored
	if err == nil {
		return summary, handle
	}
	g.log.Warn("a result could not be stored", "tool", call.ToolID, "error", err)
	note := fmt.Sprintf("\n%s: the tool ran, but there is no handle to view: %s. Repeat the call with max_tokens or a narrower request to see more.",
		fault.StoreUnavailable, oneline.Clip(g.secrets.Hide(err.Error()), 200))
	opts.Handle, opts.Budget = "", max(opts.Budget-tokens.Count(note), minBudget/2)
	summary = firewall.Summarize(payload, opts)
	summary.Text += note
	return summary, ""
}

// hint returns the short text values among a call's arguments, which often say what it was looking for.
func hint(args json.RawMessage) string {
	var values []string
	size := 0
	for _, value := range rawjson.Members(args) {
		if rawjson.Kind(value) == '"' && size+len(value) <= maxCallBytes {
			values, size = append(values, string(rawjson.Unquote(value))), size+len(value)
		}
	}
	return strings.Join(values, " ")
}
