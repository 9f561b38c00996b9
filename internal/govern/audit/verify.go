package audit

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"contextweaver/internal/store"
)

// maxClockSkew is how far ahead the clock of another process may be when it deletes expired events.
const maxClockSkew = time.Minute

// VerifyOptions configure [Log.Verify].
type VerifyOptions struct {
	// Tenant limits the check to one tenant's events, and the chain that all share. Empty is all tenants.
	Tenant string
	// SinceDigest is the Digest of an earlier report, which the chain must still hold. It may be empty.
	SinceDigest string
}

// A verifier is one run of [Log.Verify].
type verifier struct {
	*Log
	report Report
	chain  chainState
	index  *indexFilter
	window int // how many events are in memory at a time
}

// Verify seals the latest events into the chain, and compares every event that has not expired
// with it. Others may write and expire meanwhile. What it finds is in the report: an error
// means that the check could not be made.
func (l *Log) Verify(ctx context.Context, opts VerifyOptions) (Report, error) {
	v := verifier{Log: l, window: 1 << 16}
	return v.run(ctx, opts)
}

func (v *verifier) run(ctx context.Context, opts VerifyOptions) (Report, error) {
	var since head
	if opts.SinceDigest != "" {
		var err error
		if since, err = parseDigest(opts.SinceDigest); err != nil {
			return Report{}, err
		}
	}
	v.report.Problems = []Problem{}
	v.index = newIndexFilter()
	if err := errors.Join(v.Flush(ctx), v.seal(ctx)); err != nil { // A store that is full or read-only can still be checked.
		v.report.Notes = append(v.report.Notes, fmt.Sprintf("The digest may leave out the latest events: %v.", err))
	}
	err := v.checkChain(ctx, since)
	if err == nil {
		err = v.checkTenants(ctx, opts.Tenant)
	}
	if err := v.reportDamage("", err); err != nil {
		return Report{}, fmt.Errorf("verify the audit trail: %w", err)
	}
	return v.report, nil
}

func (v *verifier) checkTenants(ctx context.Context, only string) error {
	tenants := []string{only}
	if only == "" {
		stored, err := v.rows.Tenants(ctx)
		if err != nil {
			return err
		}
		// A tenant whose events were all removed is known only from its receipts and the chain.
		err = v.eachReceipt(ctx, func(written version) { v.chain.tenants[written.tenant] = true })
		if err != nil {
			return err
		}
		tenants = slices.AppendSeq(stored, maps.Keys(v.chain.tenants))
		slices.Sort(tenants)
	}
	for _, tenant := range slices.Compact(tenants) {
		if err := v.reportDamage(tenant, v.checkEvents(ctx, tenant)); err != nil {
			return err
		}
	}
	return nil
}

// reportDamage makes a problem of ErrDamaged, and returns any other error.
func (v *verifier) reportDamage(tenant string, err error) error {
	if !errors.Is(err, store.ErrDamaged) {
		return err
	}
	v.report.add(Problem{
		Kind:   Lost,
		Tenant: tenant,
		What:   "Damage to the store hides an unknown number of events, and what follows them was not checked.",
		Advice: adviseDoctor,
	})
	return nil
}

// mayBeGone reports whether some process may by now have deleted an event as expired. It goes by
// this log's retention and clock, and by nothing that is stored.
func (v *verifier) mayBeGone(id string) bool {
	return id < idFloor(v.oldest().Add(min(v.grace(), maxClockSkew)))
}
