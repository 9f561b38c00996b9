package postcall

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"contextweaver/internal/app/config"
	"contextweaver/internal/app/services"
	"contextweaver/internal/base/fault"
	"contextweaver/internal/base/glob"
	"contextweaver/internal/base/label"
	"contextweaver/internal/base/rawjson"
	"contextweaver/internal/base/safetext"
	"contextweaver/internal/base/tokens"
	"contextweaver/internal/mcp/content"
	"contextweaver/internal/mcp/protocol"
	"contextweaver/internal/memory/contextpack"
	"contextweaver/internal/results/artifactstore"
	"contextweaver/internal/results/membudget"
	"contextweaver/internal/results/records"
)

const (
	// minBudget is the fewest tokens that hold a handle and one finding.
	minBudget = 100
	// storeTimeout bounds the wait for an artifact to be stored.
	storeTimeout = time.Minute
	// maxHintBytes bounds how much of a call's arguments serves as a hint.
	maxHintBytes = 1000
	// maxURIBytes bounds the URI that stands above the summary of a document.
	maxURIBytes = 300
	// maxBytesPerToken is more than almost any text has.
	maxBytesPerToken = 32
	// comparisonFactor is the memory that a comparison keeps for each byte of its two payloads.
	comparisonFactor = 8
)

// firewall passes a small result as it is, and replaces a large one with a summary.
func (p *Pipeline) firewall(ctx context.Context, call *Call, result json.RawMessage) Reply {
	split := content.Split
	if call.Method == protocol.ReadResource {
		split = content.SplitResource
	}
	whole := split(result)
	isTooBulky := whole.IsBulky() && whole.Size() > p.threshold(call) && !p.isExempt(call)
	if isTooBulky && !p.isAskedFor(call, result) {
		whole = whole.Unpack(func(blob []byte) (string, error) {
			handle := artifactstore.Handle(call.origin(), blob)
			return handle, p.store(ctx, call, handle, blob)
		})
		result = whole.JSON()
	}
	reply := p.summarizeIfLarge(ctx, call, whole)
	reply.JSON = result
	if reply.Summary != nil {
		reply.JSON = reply.Whole.Replace(reply.Summary.Text)
	}
	return reply
}

// summarizeIfLarge returns a reply that lacks only its JSON.
func (p *Pipeline) summarizeIfLarge(ctx context.Context, call *Call, whole content.Parts) Reply {
	if p.isExempt(call) || p.passesWhole(call, whole.Payload) {
		return Reply{Whole: whole}
	}
	labelled := whole.Labelled()
	summary, handle := p.storeAndSummarize(ctx, call, labelled)
	lacksHandle := call.NeedsHandle && handle == ""
	if lacksHandle || len(summary.Text) >= len(labelled.Payload) {
		return Reply{Whole: whole}
	}
	return Reply{Summary: &summary, Handle: handle, Whole: labelled}
}

func (p *Pipeline) isExempt(call *Call) bool { return glob.Any(p.limits.Exempt, call.ToolID) }

func (p *Pipeline) threshold(call *Call) int {
	return cmp.Or(call.ThresholdBytes, p.limits.For(call.ToolID).ThresholdBytes)
}

func (p *Pipeline) passesWhole(call *Call, payload []byte) bool {
	if len(payload) <= p.threshold(call) {
		return true
	}
	// An agent that reads code is about to edit or review it, and needs all of it, unless it asks for a part.
	isCode := !call.InBatch && len(payload) <= p.limits.For(call.ToolID).CodeBytes && records.IsCode(payload)
	if isCode && !namesPartOf(call.Intent, payload) {
		return true
	}
	return p.isAskedFor(call, payload)
}

// isAskedFor reports whether the call's max_tokens has room for all of text.
func (p *Pipeline) isAskedFor(call *Call, text []byte) bool {
	return call.MaxTokens > 0 && fits(text, p.budgetOf(call))
}

// fits reports whether text has at most budget tokens. Counting them is slow,
// so it is skipped where the size in bytes settles the matter.
func fits(text []byte, budget int) bool {
	switch {
	case len(text) <= budget:
		return true
	case len(text) > budget*maxBytesPerToken:
		return false
	}
	return tokens.Count(string(text)) <= budget
}

// Budget returns the tokens to spend on a reply, given an agent's max_tokens or 0.
func (p *Pipeline) Budget(maxTokens int) int {
	return budget(p.limits, maxTokens)
}

// budgetOf is Budget under the limits of the call's tool.
func (p *Pipeline) budgetOf(call *Call) int {
	return budget(p.limits.For(call.ToolID), call.MaxTokens)
}

func budget(limits config.Firewall, maxTokens int) int {
	if maxTokens <= 0 {
		return limits.BudgetTokens
	}
	return min(maxTokens, limits.MaxTokens)
}

func (c *Call) origin() artifactstore.Origin {
	return artifactstore.Origin{Tenant: c.Who.Tenant, Source: c.Source(), Args: c.Event.Args}
}

// store saves data under its handle, and keeps it longer if the call is part of an episode.
func (p *Pipeline) store(ctx context.Context, call *Call, handle string, data []byte) error {
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	return fault.Recover(p.log, func() error {
		origin := call.origin()
		origin.Seen = label.Carried(ctx)
		err := p.services.Artifacts.Put(ctx, handle, origin, data)
		if err != nil || call.Episode == "" {
			return err
		}
		return p.services.Artifacts.Keep(ctx, call.Who.Tenant, handle, time.Now().Add(contextpack.EpisodeHold))
	})
}

// storeAndSummarize does both concurrently. If storing fails, the summary says so and the handle is "".
func (p *Pipeline) storeAndSummarize(ctx context.Context, call *Call, whole content.Parts) (Summary, string) {
	tokens.Preload()
	payload := whole.Payload
	handle := artifactstore.Handle(call.origin(), payload)
	fingerprint := call.fingerprint(whole, p.masker != nil)
	last := p.recall(ctx, call, fingerprint, handle, payload) // before storing, which may evict it
	stored := make(chan error, 1)
	go func() {
		err := p.store(ctx, call, handle, payload)
		if err == nil {
			p.remember(ctx, call, fingerprint, handle)
		}
		stored <- err
	}()

	opts := SummaryOptions{
		Intent: call.Intent,
		Hint:   call.hint(),
		Budget: max(p.budgetOf(call), minBudget),
		Handle: handle,
	}
	title := call.title(whole)
	if title != "" {
		opts.Budget = max(opts.Budget-tokens.Count(title), minBudget/2)
	}
	summary, waitErr := p.summarizeInTurn(ctx, call, payload, opts, last)
	err := <-stored
	if waitErr != nil {
		// The tool has run, so its result is kept although the call was cancelled.
		summary = withoutSummary(handle, len(payload))
		if err != nil {
			err = p.store(context.WithoutCancel(ctx), call, handle, payload)
		}
	}
	if err != nil {
		p.log.Warn("a result could not be stored", "tool", call.ToolID, "error", err)
		summary, handle = p.summarizeUnstored(ctx, call, payload, opts, err), ""
	}
	summary.Text = title + summary.Text
	return summary, handle
}

// title returns the lines that stand above a summary, if any.
func (c *Call) title(whole content.Parts) (lines string) {
	if c.Heading != "" {
		lines = c.Heading + "\n"
	}
	if c.Warning != "" {
		lines += "Warning: " + c.Warning + "\n"
	}
	if uri := whole.SoleURI(); uri != "" {
		lines += "Document: " + safetext.Clip(uri, maxURIBytes) + "\n"
	}
	return lines
}

// summarizeInTurn waits for the memory that a summary takes, and its comparison
// with an earlier result if there is one. The only error is that of ctx.
func (p *Pipeline) summarizeInTurn(
	ctx context.Context, call *Call, payload []byte, opts SummaryOptions, last *earlier,
) (Summary, error) {
	weight := weigh(payload)
	if last != nil && last.payload != nil {
		size := int64(len(last.payload) + len(payload))
		weight += weigh(last.payload) + weigh(payload) + comparisonFactor*size
	}
	release, err := membudget.Reserve(ctx, weight)
	if err != nil {
		return Summary{}, err
	}
	defer release()
	return p.summarize(ctx, call, payload, opts, last), nil
}

func weigh(payload []byte) int64 { return membudget.Weigh(int64(len(payload)), payload) }

// withoutSummary stands for the summary of a stored result whose turn did not come.
func withoutSummary(handle string, size int) Summary {
	overview := fmt.Sprintf("%d bytes, not summarized: the call was cancelled while other large results were being read.", size)
	return Summary{
		Overview: overview,
		Text:     fmt.Sprintf("%s The tool ran, and its result is stored whole. Read it with tool_view %s", overview, handle),
	}
}

// summarizeUnstored returns a summary that offers no handle, and ends by saying why.
func (p *Pipeline) summarizeUnstored(
	ctx context.Context, call *Call, payload []byte, opts SummaryOptions, cause error,
) Summary {
	note := fmt.Sprintf("\n%s: the tool ran, but there is no handle to view: %s. "+
		"Repeat the call with max_tokens or a narrower request to see more.",
		services.ErrorCode(cause), safetext.Clip(p.secrets.Hide(cause.Error()), 200))
	opts.Handle = ""
	opts.Budget = max(opts.Budget-tokens.Count(note), minBudget/2)
	// The summary is all that will be left of the result, so this wait cannot be cancelled or fail.
	summary, _ := p.summarizeInTurn(context.WithoutCancel(ctx), call, payload, opts, nil)
	summary.Text += note
	return summary
}

// hint returns the short strings among a call's arguments, which often say what it was looking for.
func (c *Call) hint() string {
	if c.NoHint {
		return ""
	}
	var values []string
	size := 0
	for _, value := range rawjson.Members(c.Args) {
		if rawjson.Kind(value) == '"' && size+len(value) <= maxHintBytes {
			values = append(values, string(rawjson.Unquote(value)))
			size += len(value)
		}
	}
	return strings.Join(values, " ")
}
