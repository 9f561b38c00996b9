package playbook

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"time"

	"contextweaver/internal/base/identity"
	"contextweaver/internal/govern/audit"
	"contextweaver/internal/memory/episode"
	"contextweaver/internal/search/lexical"
	"contextweaver/internal/search/tableindex"
)

const (
	maxSteps      = 48 // of a longer episode, the first and last halves of this are kept
	maxRecoveries = 8
	maxArguments  = 12 // names, for each tool
	maxTaskBytes  = 1000
	ratedTag      = "rated"
)

// A digest is all that is kept of an episode.
type digest struct {
	ID        string    `json:"id"`
	Workspace string    `json:"workspace"`
	Task      string    `json:"task"`
	Domain    string    `json:"domain,omitempty"`
	Type      string    `json:"type,omitempty"`
	Outcome   string    `json:"outcome"`
	Completed time.Time `json:"completed"`

	Tools      []string            `json:"tools,omitempty"`      // in order, repeats collapsed
	Recoveries [][2]string         `json:"recoveries,omitempty"` // the tool that failed, and the next that did not
	Arguments  map[string][]string `json:"arguments,omitempty"`  // by tool, the names in its last good call
	Sources    []identity.Source   `json:"sources,omitempty"`
	Counts

	similarity float64  // to the task in question, from 0 to 1
	terms      []string // the result of words, once it has run
}

// Counts sum up an episode's calls.
type Counts struct {
	Calls  int `json:"calls"`
	Errors int `json:"errors"`
	// Recovered is the errors that a good call followed.
	Recovered int `json:"recovered"`
	// Repeats is the calls with the tool and arguments of a good call just before.
	Repeats    int     `json:"repeats"`
	DurationMS float64 `json:"duration_ms"`
}

func digestOf(e episode.Episode, steps []audit.Event) digest {
	d := digest{
		ID:        e.ID,
		Workspace: e.Workspace,
		Domain:    foldCase(e.Domain),
		Type:      foldCase(e.Type),
		Outcome:   e.Outcome,
		Completed: e.Completed,
		Task:      strings.ToValidUTF8(e.Task[:min(len(e.Task), maxTaskBytes)], ""),
		Arguments: map[string][]string{},
	}
	if e.Implicit { // its task quotes a call, so only its principal may see it
		d.Sources = []identity.Source{{Owner: e.Principal}}
	}
	var previous audit.Event
	for _, step := range filter(steps, isWork) {
		d.add(previous, step)
		previous = step
	}
	if len(d.Tools) > maxSteps {
		d.Tools = slices.Delete(d.Tools, maxSteps/2, len(d.Tools)-maxSteps/2)
	}
	d.Tools = slices.Compact(d.Tools)
	maps.DeleteFunc(d.Arguments, func(tool string, names []string) bool {
		return names == nil || !slices.Contains(d.Tools, tool)
	})
	return d
}

// isWork reports whether a step ran a tool for the task, as opposed to finding one or keeping notes.
func isWork(e audit.Event) bool {
	upstreamTool := e.ToolID != "" && !e.Builtin()
	isCall := e.Type != audit.Lookup && e.Type != audit.Approval
	ran := e.Status == audit.OK || e.Status == audit.Failed
	return upstreamTool && isCall && ran
}

func (d *digest) add(previous, step audit.Event) {
	d.Calls++
	d.DurationMS = round(d.DurationMS + step.DurationMS)
	if !slices.Contains(d.Sources, step.Source) {
		d.Sources = append(d.Sources, step.Source)
	}
	// A failed call is no part of how an episode succeeded, but may be why it failed.
	if step.Status == audit.OK || d.failed() {
		d.Tools = slices.Compact(append(d.Tools, step.ToolID))
	}
	if step.Status == audit.Failed {
		d.Errors++
		return
	}
	d.Recovered = d.Errors
	d.Arguments[step.ToolID] = argumentNames(step.Args)
	if previous.Status != audit.Failed {
		if previous.ToolID == step.ToolID && previous.Args == step.Args {
			d.Repeats++
		}
		return
	}
	recovery := [2]string{previous.ToolID, step.ToolID}
	if len(d.Recoveries) < maxRecoveries && !slices.Contains(d.Recoveries, recovery) {
		d.Recoveries = append(d.Recoveries, recovery)
	}
}

// argumentNames returns none for arguments that were cut short.
func argumentNames(args string) []string {
	var members map[string]json.RawMessage
	if json.Unmarshal([]byte(args), &members) != nil {
		return nil
	}
	return first(slices.Sorted(maps.Keys(members)), maxArguments)
}

// success is how far the episode succeeded, from 0 to 1.
func (d *digest) success() float64 {
	switch d.Outcome {
	case episode.Success:
		return 1
	case episode.PartialSuccess:
		return 0.5
	}
	return 0
}

func (d *digest) worked() bool { return d.success() > 0 }
func (d *digest) failed() bool { return d.Outcome == episode.Failure }
func (d *digest) rated() bool  { return d.worked() || d.failed() }

// weight favours close matches, so that many loose ones do not outvote them.
func (d *digest) weight() float64 { return d.similarity * d.similarity }

// words returns the distinct terms of the task.
func (d *digest) words() []string {
	if d.terms == nil {
		d.terms = slices.Compact(slices.Sorted(slices.Values(lexical.Terms(d.Task))))
	}
	return d.terms
}

func (d digest) doc() tableindex.Doc {
	tags := []string{tag("domain", d.Domain), tag("type", d.Type)}
	if d.rated() {
		tags = append(tags, ratedTag)
	}
	tools := slices.Clone(d.Tools)
	for _, recovery := range d.Recoveries {
		tools = append(tools, recovery[:]...)
	}
	slices.Sort(tools)
	for _, tool := range slices.Compact(tools) {
		tags = append(tags, tag("tool", tool))
	}
	return tableindex.Doc{Scope: d.Workspace, Time: d.Completed, Text: d.Task, Tags: tags}
}

// foldCase spells a domain or a type as it is compared.
func foldCase(name string) string { return strings.ToLower(strings.TrimSpace(name)) }

// tag names a value in 16 characters, however long it is.
func tag(kind, value string) string {
	sum := sha256.Sum256([]byte(kind + ":" + value))
	return hex.EncodeToString(sum[:8])
}
