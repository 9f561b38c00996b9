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

// Decide records a person's answer to a pending call. The event comes first, so that no call runs
// on an approval that is not on record.
func (s *Store) Decide(ctx context.Context, tenant, id string, approve bool, by string) error {
	a, err := s.Get(ctx, tenant, id)
	if err != nil {
		return err
	}
	if err := a.Undecided(); err != nil {
		return err
	}
	state, decision := Denied, audit.Block
	if approve {
		state, decision = Approved, audit.Pass
	}
	event := &audit.Event{
		Time:          s.now(),
		Type:          audit.Approval,
		Tenant:        tenant,
		Workspace:     a.Workspace,
		Principal:     by,
		ActorType:     audit.User,
		Source:        identity.Source{ToolID: a.ToolID},
		ApprovalID:    id,
		Status:        audit.OK,
		Decision:      decision,
		Policy:        a.Policy,
		PolicyVersion: a.PolicyVersion,
		Reason:        fmt.Sprintf("%s %s a call by %s.", by, state, a.Principal),
	}
	if err := s.events.Commit(ctx, event); err != nil {
		return fmt.Errorf("recording the decision: %w", err)
	}
	return s.queues.Update(ctx, tenant, a.Principal, func(q *queue, _ bool) error {
		q.Calls = s.unexpired(q.Calls)
		i := slices.IndexFunc(q.Calls, func(h heldCall) bool { return h.ID == id })
		if i < 0 {
			return ErrNotFound
		}
		call := &q.Calls[i]
		if err := call.Undecided(); err != nil {
			return err
		}
		call.State = state
		call.DecidedBy = by
		call.Expires = s.now().Add(decidedTTL).UTC()
		return nil
	})
}

// Undecided returns [ErrDecided] unless the call still waits for a person.
func (a *Approval) Undecided() error {
	if a.State != Pending {
		return fmt.Errorf("%w: %s by %s", ErrDecided, a.State, a.DecidedBy)
	}
	return nil
}
