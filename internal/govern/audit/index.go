package audit

import (
	"strconv"
	"strings"

	"contextweaver/internal/store"
)

// The index groups events into streams: the events of a stream have the same [facets], so a query
// matches all of them or none, and merges the few streams that it matches. A stream is stored as
// postings. Each holds the ids that one batch added within one slot of time, and is keyed by the
// first of them, so a burst of similar calls takes few keys.
//
//	space, episode or "", workspace, principal, type, decision, flags, id → ids
//
// A posting may name an event that has since expired, or whose outcome moved it to another
// stream, so readers check each row that it leads to.
const (
	slotDigits = 10 // of an id: 65 ms
	// separator ends each name in a key, and pastSeparator sorts just after it.
	separator     = "\x00"
	pastSeparator = "\x01"
	maxNameBytes  = 128
)

func indexSpace(tenant string) string { return store.Key("postings", "events", "1", tenant) }

func streamPrefix(tenant, episode string, f facets) string {
	return indexSpace(tenant) + joinNames(episode) + f.key()
}

// facets are what a query can ask of an event, besides its episode and time.
type facets struct {
	workspace, principal, kind, decision string
	summarized, governed                 bool
}

func (e *Event) facets() facets {
	governingType := e.Type == PolicyEvaluation || e.Type == ExecutionBlocked || e.Type == Approval
	stopped := e.Decision != "" && e.Decision != Pass
	return facets{
		workspace:  e.Workspace,
		principal:  e.Principal,
		kind:       e.Type,
		decision:   e.Decision,
		summarized: e.Handle != "" && e.Type != Lookup,
		governed:   governingType || stopped || e.Policy != "" || e.ApprovalID != "",
	}
}

func (f facets) key() string {
	flags := strconv.FormatBool(f.summarized)[:1] + strconv.FormatBool(f.governed)[:1]
	return joinNames(f.workspace, f.principal, f.kind, f.decision, flags)
}

// parseFacets undoes [facets.key]. Names come back as [keyName] left them.
func parseFacets(key string) (f facets, ok bool) {
	parts := strings.Split(key, separator)
	if len(parts) != 6 || len(parts[4]) != 2 {
		return f, false
	}
	flags := parts[4]
	return facets{
		workspace:  parts[0],
		principal:  parts[1],
		kind:       parts[2],
		decision:   parts[3],
		summarized: flags[0] == 't',
		governed:   flags[1] == 't',
	}, true
}

// keyName makes a name fit for a key. Two names may come out alike.
func keyName(name string) string {
	return strings.ReplaceAll(name[:min(len(name), maxNameBytes)], separator, " ")
}

func joinNames(parts ...string) string {
	for i, part := range parts {
		parts[i] = keyName(part)
	}
	return strings.Join(parts, separator) + separator
}

// postings are the ids that a batch adds to the index.
type postings map[posting][]byte

type posting struct {
	tenant, episode, slot string
	facets
}

func (p *postings) add(e *Event) {
	if *p == nil {
		*p = postings{}
	}
	at := posting{tenant: e.Tenant, slot: e.ID[:slotDigits], facets: e.facets()}
	(*p)[at] = append((*p)[at], e.ID...)
	if e.Episode != "" { // it is listed a second time, under its episode
		at.episode = e.Episode
		(*p)[at] = append((*p)[at], e.ID...)
	}
}

func (p postings) writeTo(b *store.Batch) {
	for at, ids := range p {
		b.Put(streamPrefix(at.tenant, at.episode, at.facets)+string(ids[:idDigits]), ids)
	}
}
