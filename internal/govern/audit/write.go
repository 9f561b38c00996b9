package audit

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"contextweaver/internal/store"
)

// A batch stays within the store's limits even if JSON spells every byte with six.
const (
	maxEventBytes  = store.MaxBatchBytes / 16
	maxEventOps    = 5 // a precondition, a row, two postings and a delta
	maxTenantBytes = 256
)

// A batch is events that are committed together.
type batch struct {
	store.Batch
	postings postings
	totals   additions
	receipt  receipt
	entries  []*entry
	bytes    int
}

func (b *batch) hasRoomFor(e *entry) bool {
	ops := len(b.Ops) + len(b.postings) + len(b.totals) + 1 // the receipt
	if ops+maxEventOps > store.MaxBatchOps || b.bytes >= maxEventBytes {
		return false
	}
	// An outcome looks for its start in the store, so the two cannot share a batch.
	return e.fresh || !slices.ContainsFunc(b.entries, func(other *entry) bool { return other.ID == e.ID })
}

// writeBatch commits as many of the first entries as fit a batch, and returns how many.
func (l *Log) writeBatch(ctx context.Context, entries []*entry) (n int, err error) {
	var b batch
	for ; n < len(entries) && b.hasRoomFor(entries[n]); n++ {
		err := l.stage(ctx, &b, entries[n])
		cancelled := err != nil && ctx.Err() != nil
		if cancelled || errors.Is(err, store.ErrUnavailable) {
			return 0, err
		}
		if err != nil { // Trying again would only hold up the rest.
			l.opts.Logger.Warn("an event was dropped", "id", entries[n].ID, "error", err)
		}
	}
	b.Deferrable = !slices.ContainsFunc(b.entries, func(e *entry) bool { return !e.fresh })
	return n, l.commit(ctx, &b)
}

// write commits entries that fit one batch, or none of them.
func (l *Log) write(ctx context.Context, entries ...*entry) error {
	var b batch
	for _, e := range entries {
		if err := l.stage(ctx, &b, e); err != nil {
			return err
		}
	}
	return l.commit(ctx, &b)
}

// stage adds to b a new event or the outcome of a started one, and its share of the totals.
func (l *Log) stage(ctx context.Context, b *batch, e *entry) error {
	size := e.size()
	if size > maxEventBytes || len(e.Tenant) > maxTenantBytes {
		return fmt.Errorf(
			"an event over %d bytes, or of a tenant whose name is over %d, %w",
			maxEventBytes, maxTenantBytes, store.ErrInvalid)
	}
	b.entries = append(b.entries, e)
	b.bytes += size
	add := l.rows.Append
	// A batch that timed out may still be applied later. Insert adds a precondition against that:
	// one in a batch keeps its totals from counting twice, and one on a start keeps it from
	// overwriting its outcome.
	firstCounted := len(b.totals) == 0 && e.countsInTotals()
	if firstCounted || e.Status == Started {
		add = l.rows.Insert
	}
	if e.start != nil && len(b.totals) > 0 { // The batch has its precondition already.
		return b.stageOutcome(e.start, &e.Event, l.rows.Append)
	}
	if !e.fresh {
		stored, err := l.rows.Get(ctx, e.Tenant, e.ID)
		replace := func(b *store.Batch, _, _ string, e storedEvent) error { return l.rows.Replace(b, stored, e) }
		if err == nil {
			return b.stageOutcome(&stored.Value.Event, &e.Event, replace)
		}
		switch {
		case store.IsLost(err): // What is known now takes the place of what was stored.
			add = replace
		case errors.Is(err, store.ErrNotFound):
			add = l.rows.Insert
		default:
			return err
		}
	}
	if err := add(&b.Batch, e.Tenant, e.ID, storedEvent{e.Event, true}); err != nil {
		return err
	}
	b.noteVersion(&e.Event, false)
	b.postings.add(&e.Event)
	b.totals.add(&e.Event)
	return nil
}

// stageOutcome adds to b the outcome of a started event. An event that already has one is left alone.
func (b *batch) stageOutcome(start, outcome *Event, put func(b *store.Batch, tenant, id string, e storedEvent) error) error {
	if start.Status != Started || outcome.phase() < start.phase() {
		return nil
	}
	e := *start
	e.Status, e.Code, e.DurationMS = outcome.Status, outcome.Code, outcome.DurationMS
	e.RawTokens, e.SentTokens, e.Handle = outcome.RawTokens, outcome.SentTokens, outcome.Handle
	e.Task = outcome.Task
	e.Sent, e.Overview, e.Facts = outcome.Sent, outcome.Overview, outcome.Facts
	e.Quoted, e.Masked = outcome.Quoted, outcome.Masked
	if err := put(&b.Batch, e.Tenant, e.ID, storedEvent{e, true}); err != nil {
		return err
	}
	b.noteVersion(&e, true)
	b.bytes += start.size()
	b.totals.add(&e)
	if e.facets() != start.facets() {
		b.postings.add(&e)
	}
	return nil
}

// complete adds to b what goes with its events.
func (l *Log) complete(b *batch) error {
	if err := l.receipts.Append(&b.Batch, allTenants, b.receipt.key(), b.receipt); err != nil {
		return err
	}
	b.postings.writeTo(&b.Batch)
	b.totals.writeTo(&b.Batch)
	return nil
}

func (l *Log) commit(ctx context.Context, b *batch) error {
	if len(b.Ops) == 0 {
		return nil
	}
	if err := l.complete(b); err != nil {
		return err
	}
	for _, e := range b.entries {
		e.fresh, e.start = false, nil // A commit that fails may have been applied.
	}
	defer l.compactSoon(b.totals)
	return l.kv.Commit(ctx, b.Batch)
}

// size is about the bytes that e holds in memory.
func (e *Event) size() int {
	size := 400 // the struct itself
	for _, texts := range [][]string{e.Facts, {
		e.Type, e.Workspace, e.Principal, e.Episode, e.ToolID, e.Owner, e.Args, e.Intent, e.Decision,
		e.Policy, e.Reason, e.ApprovalID, e.Code, e.Handle, e.Sent, e.Overview, e.Task.ID, string(e.Seen),
	}} {
		for _, text := range texts {
			size += len(text)
		}
	}
	return size + 16*(len(e.Facts)+len(e.Quoted))
}

func (e *Event) forgetResult() { e.Sent, e.Overview, e.Facts, e.Quoted = "", "", nil, nil }
