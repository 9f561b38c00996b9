package pin

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"contextweaver/internal/govern/audit"
	"contextweaver/internal/store"
)

// ErrSuperseded means that the change which a person read is no longer the one that waits.
var ErrSuperseded = errors.New("that change is no longer the one that waits, so nothing was trusted; look again")

// A Change is what waits for a person at one server.
type Change struct {
	Server string `json:"server"`
	// Hash covers all that Differences show. [Store.Trust] takes it.
	Hash string `json:"hash"`
	Findings
	Differences []Difference `json:"differences"`
}

// Waiting returns the changes that wait at some servers, in their order.
func (s *Store) Waiting(ctx context.Context, servers ...Server) ([]Change, error) {
	var changes []Change
	for _, server := range servers {
		current, err := load(ctx, s.records, server)
		if err != nil {
			return nil, err
		}
		untrusted, suspect, hash := current.Value.waiting()
		if hash == "" {
			continue
		}
		pinned, err := load(ctx, s.texts, server)
		if err != nil {
			return nil, err
		}
		trusted := byName(pinned.Value.Trusted.unpack())
		changes = append(changes, Change{
			Server:      server.ID,
			Hash:        hash,
			Findings:    findingsOf(untrusted, suspect, trusted),
			Differences: differences(untrusted, suspect, trusted),
		})
	}
	return changes, nil
}

// waiting returns what a person has yet to read, and its hash, which is "" if there is nothing.
func (r *record) waiting() (untrusted, suspect []definition, hash string) {
	untrusted, suspect = sorted(r.Untrusted.unpack()), r.Suspect.unpack()
	if len(untrusted)+len(suspect) > 0 {
		hash = hashOf(slices.Concat(untrusted, suspect)...)
	}
	return untrusted, suspect, hash
}

// Trust accepts the change with that hash in the name of a person, or fails with [ErrSuperseded].
// It is one commit with its event, so that nothing is trusted off the record.
func (s *Store) Trust(ctx context.Context, server Server, hash, by string) error {
	return store.Transact(ctx, s.kv, func(b *store.Batch) error {
		current, err := load(ctx, s.records, server)
		if err != nil {
			return err
		}
		r := &current.Value
		untrusted, suspect, waiting := r.waiting()
		if waiting == "" || waiting != hash {
			return ErrSuperseded
		}
		pinned, err := load(ctx, s.texts, server)
		if err != nil {
			return err
		}
		trusted := byName(pinned.Value.Trusted.unpack())
		event := trustEvent(server, findingsOf(untrusted, suspect, trusted), hash, by)
		if err := s.events.Stage(ctx, b, event); err != nil {
			return fmt.Errorf("recording the decision: %w", err)
		}

		for _, d := range untrusted {
			if old, known := trusted[d.name]; known {
				r.Earlier = appendBounded(r.Earlier, hashOf(old), maxEarlier)
			}
			trusted[d.name] = d
		}
		pinned.Value.Trusted = pack(sorted(slices.Collect(maps.Values(trusted))))
		r.Untrusted, r.Suspect = nil, nil
		return errors.Join(pinned.save(b), s.saveRecord(b, current))
	})
}

func trustEvent(server Server, found Findings, hash, by string) audit.Event {
	event := eventAbout(server, audit.ToolsTrusted)
	event.Principal, event.ActorType = by, audit.User
	event.Reason = fmt.Sprintf("%s trusted change %.12s of %s: %s.", by, hash, server.ID, found.Summary(false))
	return event
}
