package pin

import (
	"bytes"
	"context"
	"slices"

	"contextweaver/internal/base/identity"
	"contextweaver/internal/govern/audit"
	"contextweaver/internal/store"
)

// A Freshness says how an offer bears on the change that waits for a person.
type Freshness int

const (
	// Fresh is an offer that the server has just made. Its change, or the lack of one, replaces what waits.
	Fresh Freshness = iota
	// InUse is one that may be older than another process's. Its change waits only if no other does.
	InUse
	// Remembered is one from an earlier run, which leaves what waits alone.
	Remembered
)

// A Sighting is an offer to review.
type Sighting struct {
	Server    Server
	Offer     Offer
	Freshness Freshness
	// Exposes reports whether the config lets a tool through. The others are pinned, but their changes are ignored.
	Exposes func(tool string) bool
	// Holding says, for the audit trail, that the caller keeps what is not trusted from the model.
	Holding bool
}

// A Verdict is the outcome of a review.
type Verdict struct {
	Findings
	// Revision is that of the pin after the review.
	Revision string
	// IsNews is set if this review put the findings in the audit trail. Of all that find the same, one does.
	IsNews bool
}

// Review compares an offer with the server's pin, or pins it if it is the first.
func (s *Store) Review(ctx context.Context, seen Sighting) (Verdict, error) {
	checksum := seen.Offer.checksum()
	var verdict Verdict
	err := store.Transact(ctx, s.kv, func(b *store.Batch) (err error) {
		verdict, err = s.review(ctx, b, seen, checksum)
		return err
	})
	if err != nil {
		return Verdict{}, err
	}
	if verdict.IsNews {
		s.events.Record(changeEvent(seen, verdict.Findings))
	}
	return verdict, nil
}

func (s *Store) review(ctx context.Context, b *store.Batch, seen Sighting, checksum string) (Verdict, error) {
	current, err := load(ctx, s.records, seen.Server)
	if err != nil {
		return Verdict{}, err
	}
	r := &current.Value
	verified := slices.Contains(r.Verified, checksum)
	changedBack := seen.Freshness == Fresh && len(r.Untrusted) > 0
	if verified && !changedBack {
		return Verdict{Revision: r.Revision}, nil
	}
	pinned, err := load(ctx, s.texts, seen.Server)
	if err != nil {
		return Verdict{}, err
	}
	offered := seen.Offer.definitions()
	if current.absent && pinned.absent {
		return s.pinFirst(b, current, pinned, offered, checksum)
	}

	trusted := byName(pinned.Value.Trusted.unpack())
	untrusted := slices.DeleteFunc(offered, func(d definition) bool {
		return verified || d.equal(trusted[d.name]) || slices.Contains(r.Earlier, hashOf(d))
	})
	modified := false
	if len(untrusted) == 0 && !verified {
		r.Verified = appendBounded(r.Verified, checksum, maxVerified)
		modified = true
	}
	untrusted = slices.DeleteFunc(untrusted, func(d definition) bool {
		return d.name != aboutServer && !seen.Exposes(d.name)
	})
	verdict := Verdict{Findings: findingsOf(untrusted, nil, trusted)}

	mayReplace := seen.Freshness == Fresh || (seen.Freshness == InUse && len(r.Untrusted) == 0)
	if waiting := pack(untrusted); mayReplace && !bytes.Equal(waiting, r.Untrusted) {
		r.Untrusted = waiting
		verdict.IsNews = r.noteReport(untrusted)
		modified = true
	}
	if modified {
		err = s.saveRecord(b, current)
	}
	verdict.Revision = r.Revision
	return verdict, err
}

func (s *Store) pinFirst(
	b *store.Batch, current *slot[record], pinned *slot[text], offered []definition, checksum string,
) (Verdict, error) {
	pinned.Value.Trusted = pack(offered)
	if err := pinned.save(b); err != nil {
		return Verdict{}, err
	}
	suspect := slices.DeleteFunc(offered, func(d definition) bool { return !d.hasHiddenCharacters() })
	current.Value = record{Verified: []string{checksum}, Suspect: pack(suspect)}
	err := s.saveRecord(b, current)
	return Verdict{Findings: findingsOf(nil, suspect, nil), Revision: current.Value.Revision, IsNews: len(suspect) > 0}, err
}

// noteReport reports whether a change has yet to be reported, and notes that it now is.
func (r *record) noteReport(untrusted []definition) bool {
	hash := hashOf(sorted(untrusted)...)
	if len(untrusted) == 0 || slices.Contains(r.Reported, hash) {
		return false
	}
	r.Reported = appendBounded(r.Reported, hash, maxReported)
	return true
}

// changeEvent has no text that is held, since agents can read the audit trail.
func changeEvent(seen Sighting, found Findings) audit.Event {
	event := eventAbout(seen.Server, audit.ToolsChanged)
	event.Principal, event.ActorType = identity.LocalName, audit.System
	event.Reason = seen.Server.ID + ": " + found.Summary(seen.Holding) + "."
	if seen.Holding && found.HasChanges() {
		event.Decision = audit.Review
	}
	return event
}

func eventAbout(server Server, eventType string) audit.Event {
	return audit.Event{
		Type:     eventType,
		Tenant:   identity.DefaultTenant,
		Source:   identity.Source{ToolID: server.ID + ".*"},
		Decision: audit.Pass,
		Status:   audit.OK,
	}
}
