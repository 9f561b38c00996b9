// Package approval holds the calls that a policy sent for review, until a person approves or denies them.
// An approval is for one exact call, is used once, and expires.
//
// The gateway asks [Store.Use] about each such call. A person sees them with [Store.List], and
// answers with [Store.Decide].
package approval

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"contextweaver/internal/base/identity"
	"contextweaver/internal/govern/audit"
	"contextweaver/internal/store"
)

const (
	pendingTTL = time.Hour        // how long a call waits for a person
	decidedTTL = 15 * time.Minute // how long the person's answer holds
	maxPending = 50               // for each principal
)

// The errors that callers decide on.
var (
	ErrNotFound = errors.New("no such approval; it may have been used or have expired")
	ErrDecided  = errors.New("already decided")
	ErrTooMany  = errors.New("too many calls are waiting for approval")
)

// State says what a person has answered.
type State string

// The states of an approval.
const (
	Pending  State = "pending"
	Approved State = "approved"
	Denied   State = "denied"
)

// An Approval is a call that a policy held.
type Approval struct {
	ID            string    `json:"id"`
	State         State     `json:"state"`
	Tenant        string    `json:"org_id"`
	Workspace     string    `json:"workspace_id,omitempty"`
	Principal     string    `json:"principal"`
	ToolID        string    `json:"tool_id"`
	Args          string    `json:"args"` // as in [Call.Shown]
	Cut           bool      `json:"args_cut,omitempty"`
	Intent        string    `json:"intent,omitempty"`
	Policy        string    `json:"policy"`
	PolicyVersion int       `json:"policy_version"`
	Reason        string    `json:"reason,omitempty"`
	Created       time.Time `json:"created"`
	Expires       time.Time `json:"expires"`
	DecidedBy     string    `json:"decided_by,omitempty"`
}

// A queue is all that is held for one principal. Being one row, it changes atomically.
type queue struct {
	Calls []heldCall `json:"calls"`
}

// A heldCall is an approval as it is stored, with the digest that recognises a repeat of its call.
type heldCall struct {
	Approval
	Digest string `json:"digest"`
}

// Store keeps approvals where every process of the gateway finds them.
type Store struct {
	kv     store.KV
	events *audit.Log
	queues *store.Table[queue] // by principal
	now    func() time.Time
}

// New returns the approvals in kv. Decisions are recorded in events.
func New(kv store.KV, events *audit.Log) *Store {
	return &Store{
		kv:     kv,
		events: events,
		now:    time.Now,
		queues: store.NewTable(kv, store.TableOptions[queue]{Name: "approvals", Format: 1, FailClosed: true}),
	}
}

// errUnchanged ends an update that has nothing to write.
var errUnchanged = errors.New("unchanged")

// Use returns the state of a call. Approved is returned once, across all processes, and the caller
// may then run it. A call that is not known becomes Pending, or fails with [ErrTooMany].
func (s *Store) Use(ctx context.Context, c Call) (id string, state State, err error) {
	digest := c.digest()
	err = s.queues.Update(ctx, c.Who.Tenant, c.Who.Name, func(q *queue, _ bool) error {
		q.Calls = s.unexpired(q.Calls)
		i := slices.IndexFunc(q.Calls, func(h heldCall) bool { return h.Digest == digest })
		if i < 0 {
			id, state = strings.ToLower(rand.Text()[:12]), Pending
			return q.add(heldCall{Approval: c.pending(id, s.now()), Digest: digest})
		}
		id, state = q.Calls[i].ID, q.Calls[i].State
		if state != Approved {
			return errUnchanged
		}
		q.Calls = slices.Delete(q.Calls, i, i+1)
		return nil
	})
	if err != nil && !errors.Is(err, errUnchanged) {
		return "", "", err
	}
	return id, state, nil
}

func (q *queue) add(call heldCall) error {
	waiting := 0
	for _, h := range q.Calls {
		if h.State == Pending {
			waiting++
		}
	}
	if waiting >= maxPending {
		return fmt.Errorf(
			"%w (%d); a person must first settle some: see `contextweaver approvals`", ErrTooMany, waiting)
	}
	q.Calls = append(q.Calls, call)
	return nil
}

// unexpired returns a copy of calls without those that have expired.
func (s *Store) unexpired(calls []heldCall) []heldCall {
	now := s.now()
	return slices.DeleteFunc(slices.Clone(calls), func(h heldCall) bool { return !now.Before(h.Expires) })
}

// Decide records a person's answer to a pending call. The answer and its event are one commit, so
// no call runs on an approval that is not on record, and an answer that lost to another leaves no event.
func (s *Store) Decide(ctx context.Context, tenant, id string, approve bool, by string) error {
	a, err := s.Get(ctx, tenant, id)
	if err != nil {
		return err
	}
	return store.Transact(ctx, s.kv, func(b *store.Batch) error {
		row, err := s.queues.GetOrNew(ctx, tenant, a.Principal)
		if err != nil {
			return err
		}
		calls := s.unexpired(row.Value.Calls)
		i := slices.IndexFunc(calls, func(h heldCall) bool { return h.ID == id })
		if i < 0 {
			return ErrNotFound
		}
		call := &calls[i]
		if err := call.Undecided(); err != nil {
			return err
		}
		call.State = Denied
		if approve {
			call.State = Approved
		}
		call.DecidedBy = by
		call.Expires = s.now().Add(decidedTTL).UTC()
		if err := s.events.Stage(ctx, b, call.event(s.now())); err != nil {
			return fmt.Errorf("recording the decision: %w", err)
		}
		return s.queues.Replace(b, row, queue{calls})
	})
}

// event returns the record of a decision.
func (a *Approval) event(now time.Time) audit.Event {
	status, decision := audit.Refused, audit.Block
	if a.State == Approved {
		status, decision = audit.OK, audit.Pass
	}
	return audit.Event{
		Time:          now,
		Type:          audit.Approval,
		Tenant:        a.Tenant,
		Workspace:     a.Workspace,
		Principal:     a.DecidedBy,
		ActorType:     audit.User,
		Source:        identity.Source{ToolID: a.ToolID},
		ApprovalID:    a.ID,
		Status:        status,
		Decision:      decision,
		Policy:        a.Policy,
		PolicyVersion: a.PolicyVersion,
		Reason:        fmt.Sprintf("%s %s a call by %s.", a.DecidedBy, a.State, a.Principal),
	}
}

// Answer returns the ID, ToolID, State and DecidedBy of a call that was decided lately, or [ErrNotFound].
// It reads the audit trail, and so also knows of an approval that has been used.
func (s *Store) Answer(ctx context.Context, who *identity.Principal, id string) (Approval, error) {
	q := audit.Query{Types: []string{audit.Approval}, ApprovalID: id, Permitted: true, Since: s.now().Add(-pendingTTL), Limit: 1}
	events, _, err := s.events.Find(ctx, who, q)
	if err != nil {
		return Approval{}, err
	}
	if len(events) == 0 {
		return Approval{}, ErrNotFound
	}
	answer := Approval{ID: id, ToolID: events[0].ToolID, State: Denied, DecidedBy: events[0].Principal}
	if events[0].Outcome() == audit.Approved {
		answer.State = Approved
	}
	return answer, nil
}

// Undecided returns [ErrDecided] unless the call still waits for a person.
func (a *Approval) Undecided() error {
	if a.State != Pending {
		return fmt.Errorf("%w: %s by %s", ErrDecided, a.State, a.DecidedBy)
	}
	return nil
}
