package builtin

import (
	"context"
	"maps"
	"slices"

	"contextweaver/internal/base/fault"
	"contextweaver/internal/base/identity"
	"contextweaver/internal/govern/audit"
)

const agentTraces = 5

// An agent is a principal. One that is known only by its calls, as an OIDC
// subject or a removed principal is, has no grants to show.
type agent struct {
	ID     string `json:"agent_id"`
	Tenant string `json:"tenant_id"`
	*grants
	Calls          int64 `json:"calls"`
	Errors         int64 `json:"errors"`
	Refusals       int64 `json:"refusals"`
	NetSavedTokens int64 `json:"net_saved_tokens"`

	usage audit.Usage
}

type grants struct {
	Workspace      string   `json:"workspace_id,omitempty"`
	Tools          []string `json:"tools"`
	Permissions    []string `json:"permissions"`
	CallsPerMinute int      `json:"calls_per_minute,omitempty"`
}

func grantsOf(p *identity.Principal) *grants {
	g := &grants{
		Workspace:      p.Workspace,
		Tools:          p.Tools,
		Permissions:    append([]string{}, p.Permissions...),
		CallsPerMinute: p.CallsPerMinute,
	}
	if g.Tools == nil {
		g.Tools = []string{"*"}
	}
	return g
}

// agents returns those of who's tenant by name: the configured, the caller, and all that have called.
func (s *Services) agents(ctx context.Context, who *identity.Principal, r timeRange) (map[string]agent, error) {
	since, until, err := r.bounds()
	if err != nil {
		return nil, err
	}
	totals, err := s.Events.Totals(ctx, who, audit.TotalsQuery{Since: since, Until: until})
	if err != nil {
		return nil, err
	}
	agents := map[string]agent{}
	for _, p := range append([]*identity.Principal{who}, s.Principals()...) {
		if p.Tenant == who.Tenant {
			agents[p.Name] = agent{ID: p.Name, Tenant: p.Tenant, grants: grantsOf(p)}
		}
	}
	for _, u := range totals.ByPrincipal {
		agents[u.Name] = agent{
			ID:             u.Name,
			Tenant:         who.Tenant,
			grants:         agents[u.Name].grants,
			usage:          u.Usage,
			Calls:          u.Calls,
			Errors:         u.Errors,
			Refusals:       u.Refusals,
			NetSavedTokens: u.NetSavedTokens,
		}
	}
	return agents, nil
}

type listAgentsArgs struct {
	timeRange
	paging
	orgScope
}

func (s *Services) listAgents(ctx context.Context, who *identity.Principal, a listAgentsArgs) (any, error) {
	agents, err := s.agents(ctx, who, a.timeRange)
	if err != nil {
		return nil, err
	}
	var page []agent
	for _, name := range slices.Sorted(maps.Keys(agents)) {
		if len(page) == a.Limit {
			return listOf(page, name), nil // the cursor is the name that the next page starts with
		}
		if name >= a.Cursor {
			page = append(page, agents[name])
		}
	}
	return listOf(page, ""), nil
}

type agentDetailArgs struct {
	Agent string `json:"agent_id" min:"1" max:"255"`
	timeRange
	orgScope
}

type agentDetail struct {
	agent
	Usage  audit.Usage `json:"usage"`
	Traces []trace     `json:"recent_traces"`
}

func (s *Services) agentDetail(ctx context.Context, who *identity.Principal, a agentDetailArgs) (any, error) {
	agents, err := s.agents(ctx, who, a.timeRange)
	if err != nil {
		return nil, err
	}
	found, ok := agents[a.Agent]
	if !ok {
		return nil, fault.New(fault.NotFound, "there is no agent %q. weaver.list_agents lists them.", a.Agent)
	}
	latest, err := s.traces(ctx, who, audit.Query{Principal: a.Agent, Limit: agentTraces})
	return agentDetail{found, found.usage, latest.Items}, err
}
