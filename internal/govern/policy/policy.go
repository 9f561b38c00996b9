// Package policy decides whether a call may run, must wait for a person, or is blocked.
//
// Make a [Rule] of each [Policy] with [Compile], gather them with [NewSet], and ask [Set.Decide].
package policy

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"contextweaver/catalog"
	"contextweaver/internal/base/glob"
	"contextweaver/internal/base/identity"
	"contextweaver/internal/base/label"
	"contextweaver/internal/govern/audit"
)

// maxCachedTools bounds the cache of rules by tool id, since a server may keep renaming its tools.
const maxCachedTools = 50_000

// A Policy is one rule of an organization, as the config states it.
type Policy struct {
	Name     string   `json:"name"`
	Type     string   `json:"type"`
	Risk     string   `json:"risk"`
	Tools    []string `json:"tools"`          // globs over tool ids
	When     string   `json:"when,omitempty"` // CEL; empty always holds
	Decision string   `json:"decision"`
	Reason   string   `json:"reason,omitempty"`
	Tenant   string   `json:"tenant,omitempty"` // empty: every tenant
	Enabled  bool     `json:"enabled"`
	Version  int      `json:"version"` // zero until [Set.Register] has succeeded
}

// Types lists the values of [Policy.Type].
func Types() []string { return []string{"deployment", "execution", "data_handling", "compliance"} }

// Risks lists the values of [Policy.Risk], lowest first.
func Risks() []string { return []string{"low", "medium", "high", "critical"} }

// Decisions lists the values of [Policy.Decision], mildest first.
func Decisions() []string { return []string{audit.Pass, audit.Review, audit.Block} }

// A Call is what the policies decide on.
type Call struct {
	Who  *identity.Principal
	Tool *catalog.Tool
	// Args are as the upstream will get them.
	Args json.RawMessage
	// Labels are the tool's own.
	Labels label.Set
	// Seen is the labels of the data that has reached the caller or this call.
	Seen label.Set
	// SeenIsUnknown says that Seen may lack some. A condition that needs it then cannot be evaluated.
	SeenIsUnknown bool
}

// A Verdict is what the policies say of one call.
type Verdict struct {
	Decision string // audit.Pass, audit.Review or audit.Block
	Policy   string // empty if none matched
	Version  int
	Reason   string
}

// A Rule is a policy that is ready to be applied. It belongs to one [Set].
type Rule struct {
	policy  Policy
	when    *condition // nil always holds
	version atomic.Int64
}

// Compile checks a policy's condition. Its error is worded to follow the word "when".
func Compile(p Policy) (*Rule, error) {
	r := &Rule{policy: p}
	if p.When == "" {
		return r, nil
	}
	var err error
	if r.when, err = compile(p.When); err != nil {
		return nil, err
	}
	return r, nil
}

// Labels returns the labels that the rule's condition asks for by name.
func (r *Rule) Labels() []string {
	if r.when == nil {
		return nil
	}
	return r.when.labels
}

func (r *Rule) appliesTo(tenant string) bool {
	return r.policy.Tenant == "" || r.policy.Tenant == tenant
}

// matched is the verdict of a rule that holds. It names the tools behind the labels that it asks about.
func (r *Rule) matched(seen label.Set) Verdict {
	v := r.verdict()
	if r.when == nil || !r.when.readsSeen || seen == "" {
		return v
	}
	isNamed := func(name string) bool { return slices.Contains(r.when.labels, name) }
	sources := cmp.Or(seen.Describe(isNamed), seen.Describe(func(string) bool { return true }))
	v.Reason = strings.TrimSpace(v.Reason + " The caller has been given " + sources + ".")
	return v
}

func (r *Rule) verdict() Verdict {
	return Verdict{
		Decision: r.policy.Decision,
		Policy:   r.policy.Name,
		Version:  int(r.version.Load()),
		Reason:   r.policy.Reason,
	}
}

// undecided is the verdict of a rule whose condition could not be evaluated.
func (r *Rule) undecided(cause string) Verdict {
	v := r.verdict()
	v.Decision = audit.Review
	v.Reason = strings.TrimSpace(fmt.Sprintf("The policy's condition could not be evaluated: %s. %s", cause, v.Reason))
	return v
}

// A Set is the policies of one config. It is safe for concurrent use, and its zero value is empty.
type Set struct {
	rules []*Rule

	byTool     sync.Map     // tool id → []*Rule
	cacheFills atomic.Int64 // how many entries byTool has been given
	registered atomic.Bool  // Register has succeeded
}

// NewSet returns a set of rules. Among equally strict ones, the first that matches is named.
func NewSet(rules ...*Rule) *Set { return &Set{rules: rules} }

// List returns the policies that bind a tenant, disabled ones included, in the config's order.
func (s *Set) List(tenant string) []Policy {
	policies := []Policy{}
	for _, r := range s.rules {
		if r.appliesTo(tenant) {
			p := r.policy
			p.Tools = slices.Clone(p.Tools)
			p.Version = int(r.version.Load())
			policies = append(policies, p)
		}
	}
	return policies
}

// Decide returns the strictest decision among the policies that match a call. A condition that
// cannot be evaluated counts as review.
func (s *Set) Decide(ctx context.Context, call Call) Verdict {
	verdict := Verdict{Decision: audit.Pass}
	rules := s.rulesFor(call.Tool.ID)
	if len(rules) == 0 {
		return verdict
	}
	in := &input{Call: call}
	for _, r := range rules {
		if verdict.Decision == audit.Review && r.policy.Decision != audit.Block {
			break // nothing stricter is left
		}
		if !r.appliesTo(call.Who.Tenant) {
			continue
		}
		holds, cause := true, ""
		if r.when != nil {
			holds, cause = r.when.holds(ctx, in)
		}
		switch {
		case holds && r.policy.Decision != audit.Pass:
			verdict = r.matched(call.Seen)
		case holds && verdict.Policy == "": // the first rule that passes the call is named
			verdict = r.verdict()
		case cause != "" && verdict.Decision == audit.Pass:
			verdict = r.undecided(cause)
		}
		if verdict.Decision == audit.Block {
			break
		}
	}
	return verdict
}

// rulesFor returns the enabled rules that name a tool, strictest first.
func (s *Set) rulesFor(toolID string) []*Rule {
	if len(s.rules) == 0 {
		return nil
	}
	known, _ := s.byTool.Load(toolID)
	rules, ok := known.([]*Rule)
	if ok {
		return rules
	}
	for _, r := range s.rules {
		if r.policy.Enabled && glob.Any(r.policy.Tools, toolID) {
			rules = append(rules, r)
		}
	}
	strictness := func(r *Rule) int { return slices.Index(Decisions(), r.policy.Decision) }
	slices.SortStableFunc(rules, func(a, b *Rule) int { return cmp.Compare(strictness(b), strictness(a)) })
	if s.cacheFills.Add(1)%maxCachedTools == 0 {
		s.byTool.Clear()
	}
	s.byTool.Store(toolID, rules)
	return rules
}
