package audit

import (
	"strconv"
	"strings"

	"contextweaver/internal/store"
)

// Events that no query can tell apart form a stream, and a query merges the few
// streams that it matches. A stream is stored as postings: the ids that one
// batch added within one slot of time, under the first of them. So a burst of
// like calls shares its index keys, and no row is read only to be passed over.
//
//	space, episode or "", workspace, principal, type, decision, flags, id → ids
//
// The rows have the last word: a posting may name an event that has since
// expired, or whose outcome moved it to another stream.
const (
	slotDigits = 10 // of an id: 65 ms
	// separator ends each name in a key, and pastSeparator sorts just after it.
	separator     = "\x00"
	pastSeparator = "\x01"
	maxNameBytes  = 128
)

func indexSpace(tenant string) string { return store.Key("postings", "events", "1", tenant) }

// facets are what a query can ask of an event, besides its episode and time.
type facets struct {
	workspace, principal, kind, decision string
	summarized, governed                 bool
}

func (e *Event) facets() facets {
	return facets{
		workspace: e.Workspace, principal: e.Principal, kind: e.Type, decision: e.Decision,
		summarized: e.Handle != "" && e.Type != Lookup,
		governed: e.Type == PolicyEvaluation || e.Type == ExecutionBlocked || e.Type == Approval ||
			e.Policy != "" || e.ApprovalID != "" || e.Decision != "" && e.Decision != Pass,
	}
}

func (f facets) key() string {
	return joinNames(f.workspace, f.principal, f.kind, f.decision, strconv.FormatBool(f.summarized)[:1]+strconv.FormatBool(f.governed)[:1])
}

// parseFacets undoes [facets.key], but for what [keyName] lost.
func parseFacets(key string) (f facets, ok bool) {
	parts := strings.Split(key, separator)
	if len(parts) != 6 || len(parts[4]) != 2 {
		return f, false
	}
	return facets{parts[0], parts[1], parts[2], parts[3], parts[4][0] == 't', parts[4][1] == 't'}, true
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
	if at.episode = e.Episode; at.episode != "" {
		(*p)[at] = append((*p)[at], e.ID...)
	}
}

func (p postings) writeTo(b *store.Batch) {
	for at, ids := range p {
		b.Put(indexSpace(at.tenant)+joinNames(at.episode)+at.key()+string(ids[:idDigits]), ids)
	}
}
