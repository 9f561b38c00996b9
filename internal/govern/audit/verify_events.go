package audit

import (
	"context"
	"errors"
	"maps"
	"slices"

	"contextweaver/internal/store"
)

// An observed event is what its row and the chain say about one id.
type observed struct {
	row      sum // zero if there is none, or it is lost
	start    sum
	lost     bool
	chained  bool // the row says that it has a receipt
	moved    bool // the row has another id or tenant than its key
	unlisted bool // by the index
	versions []version
}

// checkEvents compares a tenant's rows with the chain, a window of ids at a time.
func (v *verifier) checkEvents(ctx context.Context, tenant string) error {
	if err := v.index.load(ctx, v.kv, tenant); err != nil {
		return err
	}
	start := v.horizon()
	window := map[string]*observed{}
	for item, err := range v.rows.Raw(ctx, tenant, store.Query{Start: start}) {
		if err != nil {
			return err
		}
		if len(window) == v.window {
			if err := v.checkWindow(ctx, tenant, start, item.Key, window); err != nil {
				return err
			}
			start = item.Key
			clear(window)
		}
		if window[item.Key], err = v.observe(ctx, tenant, item); err != nil {
			return err
		}
	}
	return v.checkWindow(ctx, tenant, start, "", window)
}

func (v *verifier) observe(ctx context.Context, tenant string, item store.Item) (*observed, error) {
	if item.Lost {
		return &observed{lost: true}, nil
	}
	o := &observed{row: sumOf(item.Value)}
	stored, err := v.rows.Decode(item.Value)
	if errors.Is(err, store.ErrNewerFormat) {
		return nil, err
	}
	if err != nil || !validID(item.Key) { // No release wrote this, so it cannot be from before the chain.
		o.chained = true
		return o, nil //nolint:nilerr // The check of the chain reports it.
	}
	o.start = stored.startSum()
	o.chained = stored.Chained
	o.moved = stored.ID != item.Key || stored.Tenant != tenant
	if !o.moved && o.chained {
		listed, err := v.index.lists(ctx, v.kv, &stored.Event)
		o.unlisted = !listed
		return o, err
	}
	return o, nil
}

// checkWindow judges the ids from start up to end, whose rows are in window.
func (v *verifier) checkWindow(ctx context.Context, tenant, start, end string, window map[string]*observed) error {
	overflow := "" // the lowest id that was left for another round
	err := v.eachVersion(ctx, start, end, func(written version) {
		inRange := written.id >= start && (end == "" || written.id < end)
		if written.tenant != tenant || !inRange || (overflow != "" && written.id >= overflow) {
			return
		}
		if window[written.id] == nil {
			window[written.id] = &observed{}
		}
		o := window[written.id]
		o.versions = append(o.versions, written)
		if len(window) > 3*v.window {
			overflow = shed(window, v.window)
		}
	})
	if err != nil {
		return err
	}
	for _, id := range slices.Sorted(maps.Keys(window)) {
		if overflow != "" && id >= overflow {
			window[id].versions = nil
			continue
		}
		if err := v.judge(ctx, tenant, id, window[id]); err != nil {
			return err
		}
		delete(window, id)
	}
	if overflow != "" {
		return v.checkWindow(ctx, tenant, overflow, end, window)
	}
	return nil
}

// shed bounds a window in which many events were removed. It keeps the first so many ids that
// have no row, and returns the lowest of those that it drops.
func shed(window map[string]*observed, keep int) string {
	var absent []string
	for id, o := range window {
		if o.row == (sum{}) && !o.lost {
			absent = append(absent, id)
		}
	}
	slices.Sort(absent)
	for _, id := range absent[keep:] {
		delete(window, id)
	}
	return absent[keep]
}

// judge counts an event, or reports it.
func (v *verifier) judge(ctx context.Context, tenant, id string, o *observed) error {
	beforeChain := v.chain.last.Number == 0 || id <= v.chain.legacy
	p := o.problem(beforeChain)
	if p.Kind == "" {
		if len(o.versions) > 0 {
			v.report.Verified++
		} else {
			v.report.Unchained++
		}
		return nil
	}
	// The chain was read after the row. If the row has changed since, the chain may speak of the
	// new one, which is for the next check.
	item, err := v.kv.Get(ctx, v.rows.StoreKey(tenant, id))
	var now sum
	if err == nil {
		now = sumOf(item.Value)
	} else if !errors.Is(err, store.ErrNotFound) && !item.Lost {
		return err
	}
	if now == o.row && !v.mayBeGone(id) {
		p.Tenant, p.Event, p.Time = tenant, id, timeOf(id)
		v.report.add(p)
	}
	return nil
}

// problem returns what is wrong with an event. Its Kind is empty if nothing is.
func (o *observed) problem(beforeChain bool) Problem {
	found := func(kind, what, advice string) Problem { return Problem{Kind: kind, What: what, Advice: advice} }
	var (
		recorded         = len(o.versions) > 0
		fromNew          bool // the chain saw the event begin
		rowKnown         bool
		rowPhase, latest phase
		// Anyone can add to the chain, so a later version must not be able to overrule an earlier one.
		otherStart, otherOutcome bool
	)
	for _, written := range o.versions {
		latest = max(latest, written.phase)
		fromNew = fromNew || !written.isUpdate
		if written.row == o.row {
			rowKnown = true
			rowPhase = max(rowPhase, written.phase)
		}
		if written.phase < phaseDone {
			otherStart = otherStart || written.start != o.start
		} else {
			otherOutcome = otherOutcome || written.row != o.row
		}
	}
	switch {
	case o.lost:
		return found(Lost, "Damage to the store has lost this event.", adviseDoctor)
	case o.row == sum{}:
		return found(Removed, "The event is gone, and has not expired.", adviseExpiry)
	case o.moved:
		return found(Reordered, "An event from another place in the trail is stored under this id.", adviseBackup)
	case !recorded && o.chained:
		return found(Inserted, "The chain does not know this event: it was inserted, or its link is gone.", adviseRepair)
	case !fromNew && !beforeChain:
		return found(Inserted, "The event was written outside the chain: it was inserted, or an older release wrote it.", adviseOlder)
	case !recorded:
		return Problem{}
	case rowKnown && rowPhase < latest:
		return found(Changed, "The event was set back to before its outcome.", adviseBackup)
	case !rowKnown || otherOutcome:
		return found(Changed, "The event is not as it was written.", adviseBackup)
	case otherStart:
		return found(Changed, "The event was changed between its start and its outcome.", adviseRepair)
	case o.unlisted:
		return found(Hidden, "The event is whole, but missing from the index, so queries with a filter pass over it.", adviseRepair)
	}
	return Problem{}
}
