package builtin

import (
	"context"
	"errors"
	"slices"
	"time"

	"contextweaver/internal/app/batch"
	"contextweaver/internal/base/fault"
	"contextweaver/internal/base/identity"
	"contextweaver/internal/base/label"
	"contextweaver/internal/govern/audit"
	"contextweaver/internal/govern/policy"
	"contextweaver/internal/memory"
	"contextweaver/internal/memory/contextpack"
	"contextweaver/internal/store"
)

func (s *Services) contextTools() []toolDef {
	return []toolDef{
		tool("record_memory", writes,
			"Remember a fact, decision or way of working for later sessions.",
			s.recordMemory),
		tool("query_memory_events", reads,
			"Search remembered facts and decisions by words, kind and trust.",
			s.queryMemories),
		tool("query_policies", reads,
			"List the organization's policies: the rules that pass, hold or block tool calls.",
			s.queryPolicies),
		tool("query_audit_logs", reads,
			"Read the audit log: past tool calls, policy decisions, and what was blocked or approved.",
			s.queryAudit),
		tool("get_context_pack", reads,
			"Get a context pack within a token budget: earlier results to answer from, or the policies, decisions and memory for a plan or review.",
			s.contextPack),
		tool("batch_execute", writes,
			"Run several tools in one round trip, side by side, one's result feeding another.",
			s.batch),
	}
}

type recordMemoryArgs struct {
	Text     string `json:"text" min:"1"`
	Kind     string `json:"memory_kind" enum:"policy,decision,evidence,workflow,command" default:"evidence"`
	Key      string `json:"key,omitempty" help:"A new value under the same key makes the old one stale"`
	Trust    string `json:"trust_level" enum:"system_generated,user_supplied" default:"system_generated" help:"user_supplied if the user said it"`
	Artifact string `json:"artifact,omitempty" max:"100" help:"The handle of the result that shows it"`
	scope
}

func (s *Services) recordMemory(ctx context.Context, who *identity.Principal, a recordMemoryArgs) (any, error) {
	m := memory.Memory{Text: s.Hide(a.Text), Kind: a.Kind, Key: s.Hide(a.Key), Trust: a.Trust, Artifact: a.Artifact}
	m.Seen = label.Seen(ctx)
	if a.Artifact != "" {
		// The memory gets its artifact's source, so that only those who may see the one see the other.
		evidence, err := s.Packs.Artifacts.Open(ctx, who.Tenant, a.Artifact)
		if errors.Is(err, store.ErrUnavailable) {
			return nil, err
		}
		if err != nil || !who.MaySee(evidence.Origin.Source) {
			return nil, fault.New(fault.ArtifactNotFound,
				"there is no %q. Nothing was recorded; copy the handle from a summary, or leave it out.", a.Artifact)
		}
		m.Source = evidence.Origin.Source
	}
	m, err := s.Memories.Record(ctx, who, m)
	if err != nil {
		return nil, err
	}
	s.Meanings.Passages(ctx, who.Tenant).Add(ctx, m.Passage())
	return m, nil
}

// paging is embedded in the arguments of tools that list.
type paging struct {
	Limit  int    `json:"limit" default:"10" min:"1" max:"200"`
	Cursor string `json:"cursor,omitempty" max:"2000"`
}

type queryMemoriesArgs struct {
	Query    string `json:"query,omitempty"`
	Kind     string `json:"memory_kind" enum:"policy,decision,evidence,workflow,command,all" default:"all"`
	Trust    string `json:"trust_level" enum:"observed,verified,user_supplied,system_generated,all" default:"all"`
	DaysBack int    `json:"days_back" default:"30" min:"1" max:"36500"`
	paging
	scope
}

func (s *Services) queryMemories(ctx context.Context, who *identity.Principal, a queryMemoriesArgs) (any, error) {
	probe := s.probe(ctx, who, a.Query)
	found, next, err := s.Memories.Find(ctx, who, memory.Query{
		Words:   a.Query,
		Meaning: probe,
		Kind:    unlessAll(a.Kind),
		Trust:   unlessAll(a.Trust),
		Since:   daysAgo(a.DaysBack),
		Limit:   a.Limit,
		Cursor:  a.Cursor,
	})
	return rankedBy(probe, listOf(found, next)), err
}

type queryPoliciesArgs struct {
	Type        string `json:"policy_type" enum:"deployment,execution,data_handling,compliance,all" default:"all"`
	Risk        string `json:"risk_level" enum:"low,medium,high,critical,all" default:"all" help:"The least risk to list"`
	EnabledOnly bool   `json:"enabled_only" default:"true"`
	orgScope
}

func (s *Services) queryPolicies(ctx context.Context, who *identity.Principal, a queryPoliciesArgs) (any, error) {
	risks := policy.Risks()
	policies := slices.DeleteFunc(s.Packs.Policies(ctx, who.Tenant), func(p policy.Policy) bool {
		disabled := a.EnabledOnly && !p.Enabled
		otherType := a.Type != "all" && p.Type != a.Type
		lowerRisk := slices.Index(risks, p.Risk) < slices.Index(risks, a.Risk) // "all" has the index -1
		return disabled || otherType || lowerRisk
	})
	return listOf(policies, ""), nil
}

type queryAuditArgs struct {
	Type     string `json:"event_type" enum:"tool_call,policy_evaluation,execution_blocked,approval,lookup,episode_step,checkpoint,tools_changed,tools_trusted,memory_reviewed,all" default:"all" help:"all leaves out lookups"`
	Decision string `json:"decision" enum:"pass,review,block,unsupported,all" default:"all"`
	DaysBack int    `json:"days_back" default:"7" min:"1" max:"36500"`
	paging
	orgScope
}

func (s *Services) queryAudit(ctx context.Context, who *identity.Principal, a queryAuditArgs) (any, error) {
	query := audit.Query{Types: []string{a.Type}, Since: daysAgo(a.DaysBack), Limit: a.Limit, Cursor: a.Cursor}
	if a.Type == "all" {
		query.Types = []string{
			audit.ToolCall, audit.PolicyEvaluation, audit.ExecutionBlocked,
			audit.Approval, audit.Step, audit.Checkpoint, audit.ToolsChanged, audit.ToolsTrusted, audit.MemoryReviewed,
		}
	}
	if a.Decision != "all" {
		query.Decisions = []string{a.Decision}
	}
	events, next, err := s.Events.Find(ctx, who, query)
	return listOf(withoutResults(events), next), err
}

// withoutResults leaves an event its handle, but not the text of its result, which would crowd a list.
func withoutResults(events []audit.Event) []audit.Event {
	for i := range events {
		events[i].Sent, events[i].Overview, events[i].Facts = "", "", nil
		events[i].Quoted = nil
	}
	return events
}

type contextPackArgs struct {
	Purpose   string `json:"purpose" enum:"answer,planning,approval_review,runtime_execution,verification"`
	Topic     string `json:"topic,omitempty" max:"8000" help:"The question or task"`
	MaxTokens int    `json:"max_tokens" default:"4000" min:"150" max:"20000"`
	Episode   string `json:"episode,omitempty" max:"100"`
	scope
}

func (s *Services) contextPack(ctx context.Context, who *identity.Principal, a contextPackArgs) (any, error) {
	if a.Episode != "" { // a mistyped one would have no decisions, and so pass the gate
		if _, err := s.Episodes.Get(ctx, who, a.Episode); fault.Is(err, fault.NotFound) {
			return nil, err
		}
	}
	request := contextpack.Request{
		Purpose:   a.Purpose,
		Topic:     s.Hide(a.Topic),
		Episode:   a.Episode,
		MaxTokens: a.MaxTokens,
	}
	return budgeted(s.Packs.Build(ctx, who, request)), nil
}

type batchArgs struct {
	Calls []batch.Call `json:"calls" min:"1" max:"50"`
}

func (s *Services) batch(ctx context.Context, _ *identity.Principal, a batchArgs) (any, error) {
	outcomes, err := s.Batch(ctx, a.Calls)
	return listOf(outcomes, ""), err
}

// unlessAll turns the choice "all" into "", which the stores take to mean any.
func unlessAll(choice string) string {
	if choice == "all" {
		return ""
	}
	return choice
}

func daysAgo(days int) time.Time { return time.Now().AddDate(0, 0, -days) }
