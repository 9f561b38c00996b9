// Package audit is the append-only record of what went through the gateway. A
// trace, an audit entry and an episode's step are all views of an [Event].
//
// Start with [NewLog]. [Log.Record] queues an event for [Log.Run] to write in a batch, and
// [Log.Commit] writes one at once. [Log.Find] lists events through an index (index.go), and
// [Log.Totals] adds them up from stored rollups (compact.go) without reading any.
// [Log.Verify] compares them with a hash chain (chain.go).
package audit

import (
	"time"

	"contextweaver/internal/base/identity"
	"contextweaver/internal/base/label"
)

// Types of event. A call leaves exactly one, of the first three.
const (
	ToolCall         = "tool_call"         // no policy had a say
	PolicyEvaluation = "policy_evaluation" // a policy passed it, or held it for review
	ExecutionBlocked = "execution_blocked" // a policy, a person or the lack of a grant refused it, or it is unsupported
	Lookup           = "lookup"            // tool_browse or tool_hydrate, which is its ToolID; or a view, with the Source of its Handle
	Approval         = "approval"          // a person approved or denied a held call
	ToolsChanged     = "tools_changed"     // a server's tools differ from its pin, or hide characters; ToolID is "server.*"
	ToolsTrusted     = "tools_trusted"     // a person accepted that
	MemoryReviewed   = "memory_reviewed"   // a person verified, blocked or redacted a memory; Reason has its id
	Checkpoint       = "checkpoint"        // an agent marked where an episode stands; Intent is its note
	Step             = "episode_step"      // what an agent reports having done
)

// Decisions.
const (
	Pass        = "pass"
	Review      = "review"
	Block       = "block"
	Unsupported = "unsupported"
)

// Statuses.
const (
	OK        = "ok"
	Failed    = "error"     // the tool or the gateway failed; Code says which
	Refused   = "refused"   // the tool did not run
	DryRun    = "dry_run"   // the call passed every check, and was not meant to run
	Cancelled = "cancelled" // the caller gave up, which says nothing of the tool
	Started   = "started"   // the decision is on record, and the outcome is not
)

// Kinds of actor.
const (
	User   = "user"
	System = "system"
	Agent  = "agent"
)

// An Event is one thing that happened. Its texts are bounded, with secrets masked.
type Event struct {
	// ID is assigned by the log, and sorts by time.
	ID   string    `json:"id"`
	Time time.Time `json:"time"`
	Type string    `json:"event_type"`

	Tenant    string `json:"org_id"`
	Workspace string `json:"workspace_id,omitempty"`
	Principal string `json:"principal"`
	ActorType string `json:"actor_type"`
	// Reported is set if an agent said so, rather than the gateway seeing it.
	Reported bool   `json:"reported,omitempty"`
	Episode  string `json:"episode_id,omitempty"`

	identity.Source
	// Args is the call's arguments as JSON, which may be cut short.
	Args   string `json:"args,omitempty"`
	Intent string `json:"intent,omitempty"`
	// Seen is the labels of the data that the caller had been given, and so may have put into the event's texts.
	Seen label.Set `json:"seen,omitempty"`

	Decision      string `json:"decision,omitempty"`
	Policy        string `json:"policy,omitempty"`
	PolicyVersion int    `json:"policy_version,omitempty"`
	Reason        string `json:"reason,omitempty"`
	ApprovalID    string `json:"approval_id,omitempty"`

	// Task is set if the call went on as a task. The event stays Started until the agent fetches the outcome.
	Task Task `json:"task,omitzero"`

	Status     string  `json:"status"`
	Code       string  `json:"code,omitempty"`
	DurationMS float64 `json:"duration_ms"`
	// RawTokens is what the model would have read with no gateway, and SentTokens what it did. Both are estimates.
	RawTokens  int `json:"raw_tokens"`
	SentTokens int `json:"sent_tokens"`
	// Handle is the artifact that the call made, or that a view read.
	Handle string `json:"handle,omitempty"`
	// Sent is what the model read: a whole summary, or the start of a result that passed.
	Sent string `json:"sent,omitempty"`
	// Overview and Facts are the parts of a summary.
	Overview string   `json:"overview,omitempty"`
	Facts    []string `json:"facts,omitempty"`
	// Masked counts the placeholders of secrets in the result.
	Masked int `json:"masked_secrets,omitempty"`
	// Quoted has the start and the end, in the artifact, of each part that the summary quotes.
	Quoted [][2]int `json:"quoted,omitempty"`
}

// A storedEvent is the row of an event.
type storedEvent struct {
	Event
	// Chained is set if the row was written with a [receipt]. It shows when the whole chain is gone.
	Chained bool `json:"chained,omitempty"`
}

// A Task is what it takes to finish a call that a server has made a task of, on any replica.
type Task struct {
	// ID is the server's own.
	ID string `json:"id"`
	// CreatedAt is as the server gave it. It tells the task from a later one that has the same id.
	CreatedAt string `json:"created_at,omitempty"`
	// MaxTokens is the call's max_tokens.
	MaxTokens int `json:"max_tokens,omitempty"`
	// Audience is set if a page of MCP Apps reads the result.
	Audience string `json:"audience,omitempty"`
}
