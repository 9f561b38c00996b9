// Package memory keeps what agents and the gateway have learned, with how far
// each thing is trusted and where it came from.
//
// Start with [New]. Agents add memories with [Store.Record], and the firewall's facts arrive
// through [Store.Observe], which also marks those that a later call contradicts.
// [Store.Find] searches them, deliberate notes first. People review them with [Store.Verify],
// [Store.Redact] and [Store.Block].
//
// A caller's mistake is returned as a fault; the store's errors are returned unchanged.
package memory

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"
	"time"

	"contextweaver/internal/base/fault"
	"contextweaver/internal/base/identity"
	"contextweaver/internal/base/label"
	"contextweaver/internal/base/safetext"
)

// Kinds.
const (
	Policy   = "policy"
	Decision = "decision"
	Evidence = "evidence"
	Workflow = "workflow"
	Command  = "command"
)

// Trust levels.
const (
	SystemGenerated = "system_generated" // an agent's own words
	UserSupplied    = "user_supplied"    // the agent says that the user said it
	Observed        = "observed"         // the gateway saw it
	Verified        = "verified"         // a person vouched for it
)

// Statuses.
const (
	Active     = "active"
	Stale      = "stale"      // its key has a newer value, or a later call contradicts it
	Conflicted = "conflicted" // its key had a value that was trusted more
	Redacted   = "redacted"
	Blocked    = "blocked"
)

// The limits of one memory.
const (
	maxTextBytes = 4000
	MaxKeyBytes  = 200
)

// Kinds returns the kinds of memory.
func Kinds() []string { return []string{Policy, Decision, Evidence, Workflow, Command} }

// TrustLevels returns the trust levels, lowest first.
func TrustLevels() []string { return []string{SystemGenerated, UserSupplied, Observed, Verified} }

// Statuses returns the statuses.
func Statuses() []string { return []string{Active, Stale, Conflicted, Redacted, Blocked} }

// A Memory is one thing that is known.
type Memory struct {
	ID   string `json:"memory_id"`
	Text string `json:"text"`
	Kind string `json:"memory_kind"`
	// Key, if set, names what the text is the value of, within the workspace.
	Key    string `json:"key,omitempty"`
	Trust  string `json:"trust_level"`
	Status string `json:"status"`
	// SHA256 is the hash of the text, which outlives its redaction.
	SHA256 string `json:"sha256"`

	Workspace string          `json:"workspace_id,omitempty"`
	Principal string          `json:"principal"`
	Artifact  string          `json:"artifact,omitempty"`
	EventID   string          `json:"event_id,omitempty"`
	Source    identity.Source `json:"source,omitzero"`
	Created   time.Time       `json:"created_at"`
	// Seen is the labels of the data that the text may repeat, besides that of Source.
	Seen label.Set `json:"seen,omitempty"`
	// Basis is stored with an observed fact, and is left out of what the store returns.
	Basis *basis `json:"basis,omitempty"`
}

// Passage returns what is searched of the memory.
func (m Memory) Passage() string {
	if m.Key == "" {
		return m.Text
	}
	return m.Key + " " + m.Text
}

func (m Memory) withoutBasis() Memory {
	m.Basis = nil
	return m
}

// withdrawn reports whether a person has taken the memory out of use.
func (m Memory) withdrawn() bool { return m.Status == Redacted || m.Status == Blocked }

// expires reports whether the memory is forgotten in time.
func (m Memory) expires() bool { return m.Trust == Observed && !m.withdrawn() }

func (m Memory) outranks(other Memory) bool {
	return slices.Index(TrustLevels(), m.Trust) > slices.Index(TrustLevels(), other.Trust)
}

// repeats reports whether the memory adds nothing to another, not even trust.
func (m Memory) repeats(other Memory) bool {
	return m.SHA256 == other.SHA256 && m.Kind == other.Kind && !m.outranks(other)
}

// normalizeText returns text as it is stored and hashed.
func normalizeText(text string) string { return strings.TrimSpace(strings.ToValidUTF8(text, "\uFFFD")) }

func hash(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:])
}

func oneOf(name, value string, valid ...string) error {
	if slices.Contains(valid, value) {
		return nil
	}
	return fault.New(fault.ArgsInvalid,
		"%s %q is not one of %s.", name, safetext.Clip(value, 60), strings.Join(valid, ", "))
}
