// Package episode keeps the tasks that agents work on: what each was, how it ended, its tags
// and its links to others. An episode's steps are the audit events that name it, so adding
// one writes nothing here.
//
// Start with [New], [Store.Create] and [Store.Complete]. Calls that name no episode are gathered
// by [Store.Implicit]. [Store.Link] relates episodes, and [Store.Search] finds them.
//
// A caller's mistake is returned as a fault and changes nothing; the store's errors are returned unchanged.
package episode

import (
	"crypto/rand"
	"encoding/hex"
	"errors"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"contextweaver/internal/base/fault"
	"contextweaver/internal/base/identity"
	"contextweaver/internal/base/label"
	"contextweaver/internal/base/safetext"
)

// Outcomes.
const (
	Success        = "success"
	PartialSuccess = "partial_success"
	Failure        = "failure"
	Unknown        = "unknown" // an implicit episode ended by itself
)

// The limits of one episode. Lengths are in characters.
const (
	maxTask = 8000
	maxName = 100 // a domain, a type or a tag
	maxTags = 32
)

// An Episode is one task.
type Episode struct {
	ID     string `json:"episode_id"`
	Task   string `json:"task_description"`
	Domain string `json:"domain,omitempty"`
	Type   string `json:"task_type,omitempty"`
	// Outcome is empty while the episode is open.
	Outcome string `json:"outcome,omitempty"`
	// Tags are in lower case, and sorted.
	Tags      []string `json:"tags,omitempty"`
	Workspace string   `json:"workspace_id,omitempty"`
	Principal string   `json:"principal"`
	// Seen is the labels of the data that its authors had been given.
	Seen label.Set `json:"seen,omitempty"`
	// Implicit is set if the episode gathers the calls that named none.
	Implicit bool `json:"implicit,omitempty"`
	// Source is that of the call which an implicit episode's task quotes. Format 1 did not record it.
	Source    identity.Source `json:"source,omitzero"`
	Created   time.Time       `json:"created_at"`
	Completed time.Time       `json:"completed_at,omitzero"`
}

func newID() string {
	var random [8]byte
	_, _ = rand.Read(random[:]) // never fails
	return "ep_" + hex.EncodeToString(random[:])
}

// visibleTo reports whether who may see e. An implicit episode's task quotes
// a call, so it is private, save from an admin who is known to be allowed that call.
func (e Episode) visibleTo(who *identity.Principal) bool {
	if !e.Implicit || e.Principal == who.Name {
		return true
	}
	return who.Has(identity.AdminRead) && e.Source.ToolID != "" && who.MaySee(e.Source)
}

func (e Episode) checkOpen() error {
	if e.Outcome == "" {
		return nil
	}
	return fault.New(fault.Conflict,
		"episode %s is already completed, with the outcome %s. Start another with weaver.create_episode.",
		e.ID, e.Outcome)
}

// tidy puts what a caller wrote in its stored form, and checks its limits.
func (e *Episode) tidy() error {
	e.Task = trim(e.Task)
	e.Domain = trim(e.Domain)
	e.Type = trim(e.Type)
	e.Tags = TidyTags(e.Tags)
	if e.Task == "" && !e.Implicit {
		return fault.New(fault.ArgsInvalid, "task_description is empty. Say what the task is.")
	}
	if len(e.Tags) > maxTags {
		return fault.New(fault.ArgsInvalid,
			"that makes %d tags, and an episode has at most %d. Remove some.", len(e.Tags), maxTags)
	}
	problems := []error{
		checkLength("task_description", e.Task, maxTask),
		checkLength("domain", e.Domain, maxName),
		checkLength("task_type", e.Type, maxName),
	}
	for _, tag := range e.Tags {
		problems = append(problems, checkLength("a tag", tag, maxName))
	}
	return errors.Join(problems...)
}

// TidyTags returns tags as they are stored: in lower case and sorted, with no blanks or repeats.
func TidyTags(tags []string) (tidy []string) {
	for _, tag := range tags {
		if tag = strings.ToLower(trim(tag)); tag != "" {
			tidy = append(tidy, tag)
		}
	}
	slices.Sort(tidy)
	return slices.Compact(tidy)
}

func trim(text string) string { return strings.TrimSpace(strings.ToValidUTF8(text, "\uFFFD")) }

func checkLength(name, text string, limit int) error {
	if n := utf8.RuneCountInString(text); n > limit {
		return fault.New(fault.ArgsInvalid,
			"%s has %d characters, and may have at most %d. Shorten it.", name, n, limit)
	}
	return nil
}

func notFound(id string) error {
	return fault.New(fault.NotFound,
		"there is no episode %q. weaver.query_memory lists episodes, and weaver.create_episode starts one.",
		safetext.Clip(id, 60))
}
