package gateway

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"contextweaver/firewall"
	"contextweaver/internal/base/fault"
	"contextweaver/internal/base/glob"
	"contextweaver/internal/base/identity"
	"contextweaver/internal/base/rawjson"
	"contextweaver/internal/base/safetext"
	"contextweaver/internal/base/tokens"
	"contextweaver/internal/mcp/content"
	"contextweaver/internal/mcp/protocol"
	"contextweaver/internal/memory/contextpack"
	"contextweaver/internal/results/artifactstore"
	"contextweaver/internal/results/records"
)

const (
	// minBudget is the fewest tokens that hold a handle and one finding.
	minBudget = 100
	// storeTimeout bounds the wait for an artifact to be stored.
	storeTimeout = time.Minute
	// maxCallBytes bounds how much of a call's arguments serves as a hint.
	maxCallBytes = 1000
)

// firewall passes a small result as it is, and replaces a large one.
func (v *visit) firewall(ctx context.Context, a *attempt, raw json.RawMessage) Result {
	split := content.Split
	if a.method == protocol.ReadResource {
		split = content.SplitResource
	}
	whole := split(raw)
	if !v.passesWhole(a, whole.Payload) {
		if summary, handle := v.storeAndSummarize(ctx, a, whole.Payload); len(summary.Text) < len(whole.Payload) {
			return Result{JSON: whole.Replace(summary.Text), Summary: &summary, Handle: handle, whole: whole}
		}
	}
	return Result{JSON: raw, whole: whole}
}

func (v *visit) passesWhole(a *attempt, payload []byte) bool {
	if len(payload) <= a.threshold || glob.Any(v.config.Firewall.Exempt, a.ToolID) {
		return true
	}
	// With no question to answer, an agent that reads code is about to edit it.
	if a.Intent == "" && a.earlier == nil && len(payload) <= v.config.Firewall.CodeBytes && records.IsCode(payload) {
		return true
	}
	// Next to no text has more bytes to a token, and the tokenizer is too slow to ask about a huge one.
	const mostBytesPerToken = 32
	budget := v.budget(a.MaxTokens)
	return a.MaxTokens > 0 && len(payload) <= budget*mostBytesPerToken &&
		(len(payload) <= budget || tokens.Count(string(payload)) <= budget)
}

// budget returns the tokens to spend on a reply for which an agent asked that many, or 0.
func (v *visit) budget(asked int) int {
	if asked <= 0 {
		return v.config.Firewall.BudgetTokens
	}
	return min(asked, v.config.Firewall.MaxTokens)
}

// storeAndSummarize does both side by side. If the store fails, the summary says so and there is no handle.
func (v *visit) storeAndSummarize(ctx context.Context, a *attempt, payload []byte) (firewall.Summary, string) {
	tokens.Preload()
	origin := artifactstore.Origin{Tenant: v.who.Tenant, Source: identity.Source{ToolID: a.ToolID, Owner: a.event.Owner}, Args: a.event.Args}
	handle := artifactstore.Handle(origin, payload)
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	stored := make(chan error, 1)
	go func() {
		err := v.artifacts.Put(ctx, handle, origin, payload)
		if err == nil && a.Episode != "" {
			err = v.artifacts.Keep(ctx, origin.Tenant, handle, time.Now().Add(contextpack.EpisodeHold))
		}
		stored <- err
	}()

	opts := firewall.Options{Intent: a.Intent, Hint: hint(a.Args), Budget: max(v.budget(a.MaxTokens), minBudget), Handle: handle}
	summary := firewall.Summarize(payload, opts)
	err := <-stored
	if err == nil {
		return summary, handle
	}
	v.log.Warn("a result could not be stored", "tool", a.ToolID, "error", err)
	note := fmt.Sprintf("\n%s: the tool ran, but there is no handle to view: %s. Repeat the call with max_tokens or a narrower request to see more.",
		fault.StoreUnavailable, safetext.Clip(v.secrets.Hide(err.Error()), 200))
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
