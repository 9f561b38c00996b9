package audit

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"strconv"

	"contextweaver/internal/store"
)

// Receipts are sealed into a hash chain, as deltas are compacted into rollups: soon after they are
// written, by any process. All writers and tenants share one chain, so it has a single head
// however many processes have come and gone, and no writer's events can vanish as a whole.
const (
	allTenants = "" // the tenant of the chain's own rows
	headKey    = "head"

	maxLinkReceipts = store.MaxBatchOps - 4 // The link and the head take two operations each.
	fullLinkBytes   = 128 << 10
	linksPerPage    = 32
)

// A head is what the next link needs to know of the last.
type head struct {
	Number uint64 `json:"number"` // of the link, from 1
	// Legacy is the id of the last event from before the chain, if there was one.
	Legacy string `json:"legacy,omitempty"`
	// Newest is the highest id in this link or an earlier one. It says when they have all expired.
	Newest string `json:"newest"`
	Hash   string `json:"hash"`
}

// A link is the receipts that were sealed together.
type link struct {
	head
	Previous string  `json:"previous"` // the hash of the link before
	Versions receipt `json:"versions"`
	// Unreadable counts the receipts that were lost or altered before they could be sealed.
	Unreadable int `json:"unreadable,omitempty"`
}

func linkKey(number uint64) string { return fmt.Sprintf("%016x", number) }

func (k *link) hash() string {
	h := sha256.New()
	fmt.Fprintf(h, "%d %q %q %q %d\n", k.Number, k.Legacy, k.Newest, k.Previous, k.Unreadable)
	h.Write(k.Versions)
	return hex.EncodeToString(h.Sum(nil)[:len(sum{})])
}

// readLink decodes a stored link, and reports whether it fits its key and its own hash.
// It fails only for a newer format.
func (l *Log) readLink(item store.Item) (k link, intact bool, err error) {
	k, err = l.links.Decode(item.Value)
	if errors.Is(err, store.ErrNewerFormat) {
		return k, false, err
	}
	return k, err == nil && item.Key == linkKey(k.Number) && k.Hash == k.hash(), nil
}

// readReceipt is readLink for a receipt.
func (l *Log) readReceipt(item store.Item) (r receipt, intact bool, err error) {
	r, err = l.receipts.Decode(item.Value)
	if errors.Is(err, store.ErrNewerFormat) {
		return nil, false, err
	}
	return r, err == nil && item.Key == r.key(), nil
}

// readHead returns the head, which is zero if it is missing or unreadable, and its version.
func (l *Log) readHead(ctx context.Context) (head, store.Version, error) {
	item, err := l.kv.Get(ctx, l.heads.StoreKey(allTenants, headKey))
	if errors.Is(err, store.ErrNotFound) || item.Lost {
		return head{}, item.Version, nil
	}
	if err != nil {
		return head{}, store.Absent, err
	}
	h, err := l.heads.Decode(item.Value)
	if errors.Is(err, store.ErrNewerFormat) {
		return head{}, store.Absent, err
	}
	return h, item.Version, nil
}

// seal moves the receipts into the chain.
func (l *Log) seal(ctx context.Context) error {
	for more := true; more; {
		err := store.Transact(ctx, l.kv, func(b *store.Batch) (err error) {
			more, err = l.stageLink(ctx, b)
			return err
		})
		if err != nil {
			return fmt.Errorf("seal events: %w", err)
		}
	}
	return nil
}

// stageLink adds to b a link in place of the oldest receipts, and reports whether there are more.
func (l *Log) stageLink(ctx context.Context, b *store.Batch) (more bool, err error) {
	last, headVersion, err := l.lastLink(ctx)
	if err != nil {
		return false, err
	}
	next := link{head: last, Previous: last.Hash}
	next.Number++
	for item, err := range l.receipts.Raw(ctx, allTenants, store.Query{}) {
		if err != nil {
			return false, err
		}
		more = len(b.Ops) == maxLinkReceipts || len(next.Versions) >= fullLinkBytes
		if more {
			break
		}
		r, intact, err := l.readReceipt(item)
		if err != nil {
			return false, err
		}
		if intact {
			next.Versions = append(next.Versions, r...)
		} else {
			next.Unreadable++
		}
		b.Delete(l.receipts.StoreKey(allTenants, item.Key))
	}
	if len(b.Ops) == 0 {
		return false, nil
	}
	for v := range next.Versions.versions() {
		next.Newest = max(next.Newest, v.id)
	}
	if next.Unreadable > 0 { // The loss stays on record for as long as its events could.
		next.Newest = max(next.Newest, makeID(l.opts.Now(), 0))
	}
	if next.Number == 1 {
		if next.Legacy, err = l.lastLegacyEvent(ctx, &next); err != nil {
			return false, err
		}
	}
	next.Hash = next.hash()
	b.Require(l.heads.StoreKey(allTenants, headKey), headVersion)
	return more, errors.Join(
		l.links.Insert(b, allTenants, linkKey(next.Number), next),
		l.heads.Append(b, allTenants, headKey, next.head))
}

// lastLink returns what the next link follows, and the version of the stored head. If that is
// missing or behind, the result has no hash: the chain goes on, and shows the break.
func (l *Log) lastLink(ctx context.Context) (head, store.Version, error) {
	var last head
	// The link is read first, so that another sealer can only put the head ahead of it.
	for item, err := range l.links.Raw(ctx, allTenants, store.Query{Reverse: true, Limit: 1}) {
		if err != nil {
			return head{}, store.Absent, err
		}
		number, err := strconv.ParseUint(item.Key, 16, 64)
		if err != nil {
			continue
		}
		k, _, err := l.readLink(item)
		if err != nil {
			return head{}, store.Absent, err
		}
		last = head{Number: number, Legacy: k.Legacy, Newest: k.Newest}
		break
	}
	stored, headVersion, err := l.readHead(ctx)
	if stored.Number >= last.Number {
		last = stored
	}
	return last, headVersion, err
}

// lastLegacyEvent returns the highest id that is stored below the new events of the first link.
func (l *Log) lastLegacyEvent(ctx context.Context, first *link) (id string, err error) {
	end := cmp.Or(first.Newest, pastIDs)
	for v := range first.Versions.versions() {
		if !v.isUpdate {
			end = min(end, v.id)
		}
	}
	tenants, err := l.rows.Tenants(ctx)
	if err != nil {
		return "", err
	}
	for _, tenant := range tenants {
		for item, err := range l.rows.Raw(ctx, tenant, store.Query{End: end, Reverse: true, Limit: 1}) {
			if err != nil {
				return "", err
			}
			if validID(item.Key) {
				id = max(id, item.Key)
				break
			}
		}
	}
	return id, nil
}

// expireLinks deletes the links whose events are past their grace, but for the last. That one
// stays as proof that all before it had expired, since the next link holds its hash.
func (l *Log) expireLinks(ctx context.Context, overdue string) error {
	keep := ""
	for item, err := range l.links.Raw(ctx, allTenants, store.Query{Limit: linksPerPage}) {
		if err != nil {
			return err
		}
		k, intact, err := l.readLink(item)
		if err != nil {
			return err
		}
		if !intact {
			continue
		}
		if k.Newest >= overdue {
			break
		}
		keep = item.Key
	}
	if keep == "" {
		return nil
	}
	return l.deleteBefore(ctx, l.links.StoreKey(allTenants, ""), l.links.StoreKey(allTenants, keep))
}
