package audit

import (
	"context"
	"fmt"

	"contextweaver/internal/store"
)

// spanVersions is how many versions fill a span.
const spanVersions = 4096

// chainState is what a verifier keeps of the links that it has read.
type chainState struct {
	lastKey string // of any link
	last    head   // of the last intact link
	legacy  string // of the first intact link
	newest  string
	tenants map[string]bool
	spans   []span
	// faults are kept apart until the walk ends, since an expired link excuses all before it.
	faults Report
}

// A span says which ids a run of links holds, so that only a few need be read again for a range of ids.
type span struct {
	firstKey, lastKey string
	lowID, highID     string
	versions          int
}

// checkChain checks that the links follow each other, and lead through since to the stored head.
func (v *verifier) checkChain(ctx context.Context, since head) error {
	c := &v.chain
	c.tenants = map[string]bool{}
	// Others may be sealing, so the walk must end between the head before it and the head after it.
	before, _, err := v.readHead(ctx)
	if err != nil {
		return err
	}
	var holdsHead, holdsDigest bool
	err = v.readNewLinks(ctx, func(item store.Item, k link, intact bool) {
		v.checkLink(item, k, intact)
		holdsHead = holdsHead || (intact && k.head == before)
		holdsDigest = holdsDigest || (intact && k.digest() == since.digest())
	})
	if err != nil {
		return err
	}
	after, _, err := v.readHead(ctx)
	if err != nil {
		return err
	}
	headExpired := c.last.Number > before.Number && v.mayBeGone(before.Newest)
	if before != (head{}) && !holdsHead && !headExpired {
		c.fault(Broken, before, "The chain does not reach its head: its last links were removed or changed.", adviseRepair)
	} else if after.Number < c.last.Number {
		c.fault(Broken, c.last, "The head of the chain was removed or set back.", adviseRepair)
	}
	if since.Number > 0 && !holdsDigest {
		v.reportMissingDigest(since)
	}
	v.report.Problems = append(v.report.Problems, c.faults.Problems...)
	v.report.ProblemCount += c.faults.ProblemCount
	if c.last.Number > 0 {
		v.report.Digest = c.last.digest()
	}
	return nil
}

func (v *verifier) checkLink(item store.Item, k link, intact bool) {
	c := &v.chain
	place := head{Number: c.last.Number + 1, Newest: c.last.Newest}
	if item.Lost {
		c.fault(Lost, place, "Damage to the store has lost a link of the chain.", adviseDoctor)
		return
	}
	if !intact {
		c.fault(Broken, place, "A link of the chain was changed, moved or inserted.", adviseBackup)
		return
	}
	previous := c.last
	c.last = k.head
	c.newest = max(c.newest, k.Newest)
	if previous.Number == 0 {
		c.legacy = k.Legacy
	}
	switch {
	case v.mayBeGone(c.newest):
		c.faults = Report{}
		return
	case k.Number == previous.Number+1 && k.Previous == previous.Hash:
	case previous.Number == 0:
		c.fault(Broken, k.head, "The links before this one are gone, and it has not expired.", adviseExpiry)
	case k.Number > previous.Number+1:
		c.fault(Broken, k.head, fmt.Sprintf("No link is intact between link %d and this one.", previous.Number), adviseRepair)
	default:
		c.fault(Broken, k.head, "This link does not follow the one before: that, or the head, was rewritten or removed.", adviseRepair)
	}
	if k.Unreadable > 0 {
		what := fmt.Sprintf("The hashes of some events were lost or changed before they were sealed (batches: %d).", k.Unreadable)
		c.fault(Broken, k.head, what, adviseRepair)
	}
}

func (v *verifier) reportMissingDigest(since head) {
	c := &v.chain
	switch {
	case v.mayBeGone(since.Newest):
		v.report.Notes = append(v.report.Notes, "All that the given digest stood for has expired, so it proves nothing. Keep a newer one.")
	case c.last.Number < since.Number:
		c.fault(Rewritten, since, "The chain ends before the given digest: the trail was cut short, or the digest is another store's.", adviseBackup)
	default:
		c.fault(Rewritten, since, "The chain does not hold the given digest: the trail was rewritten, or the digest is another store's.", adviseBackup)
	}
}

func (c *chainState) fault(kind string, at head, what, advice string) {
	c.faults.add(Problem{Kind: kind, Link: at.Number, Time: timeOf(at.Newest), What: what, Advice: advice})
}

// readNewLinks adds to the spans the links that have not been read yet, and shows each to visit.
func (v *verifier) readNewLinks(ctx context.Context, visit func(item store.Item, k link, intact bool)) error {
	c := &v.chain
	for item, err := range v.links.Raw(ctx, allTenants, store.Query{After: c.lastKey, Limit: linksPerPage}) {
		if err != nil {
			return err
		}
		k, intact, err := v.readLink(item)
		if err != nil {
			return err
		}
		visit(item, k, intact)
		c.lastKey = item.Key
		if !intact {
			continue
		}
		if len(c.spans) == 0 || c.spans[len(c.spans)-1].versions >= spanVersions {
			c.spans = append(c.spans, span{firstKey: item.Key, lowID: pastIDs})
		}
		s := &c.spans[len(c.spans)-1]
		s.lastKey = item.Key
		for written := range k.Versions.versions() {
			c.tenants[written.tenant] = true
			s.lowID, s.highID = min(s.lowID, written.id), max(s.highID, written.id)
			s.versions++
		}
	}
	return nil
}

// eachVersion visits every version written so far that has an id from start up to end, and perhaps
// others. An empty end is no bound. A version can come twice.
func (v *verifier) eachVersion(ctx context.Context, start, end string, visit func(version)) error {
	// Receipts come first: one that is sealed meanwhile is then found in a new link.
	if err := v.eachReceipt(ctx, visit); err != nil {
		return err
	}
	if err := v.readNewLinks(ctx, func(store.Item, link, bool) {}); err != nil {
		return err
	}
	for _, s := range v.chain.spans {
		if s.highID < start || (end != "" && s.lowID >= end) {
			continue
		}
		q := store.Query{Start: s.firstKey, End: s.lastKey + separator, Limit: linksPerPage}
		for item, err := range v.links.Raw(ctx, allTenants, q) {
			if err != nil {
				return err
			}
			k, intact, _ := v.readLink(item) // The first reading knew its format.
			if !intact {
				continue
			}
			for written := range k.Versions.versions() {
				visit(written)
			}
		}
	}
	return nil
}

// eachReceipt visits the versions that are not sealed yet.
func (v *verifier) eachReceipt(ctx context.Context, visit func(version)) error {
	for item, err := range v.receipts.Raw(ctx, allTenants, store.Query{}) {
		if err != nil {
			return err
		}
		r, intact, err := v.readReceipt(item)
		if err != nil {
			return err
		}
		if !intact {
			continue
		}
		for written := range r.versions() {
			visit(written)
		}
	}
	return nil
}
