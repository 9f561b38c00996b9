// Package batch schedules the calls of weaver.batch_execute. They run
// concurrently, except that a call whose arguments refer to another's result,
// as {"$artifact": "@id"}, waits for that call.
//
// Begin with [Run]. How one call is run is up to its [Runner].
package batch

import (
	"encoding/json"
	"log/slog"
	"slices"
	"strings"

	"contextweaver/internal/base/fault"
	"contextweaver/internal/base/rawjson"
	"contextweaver/internal/results/reference"
)

// A Call is one tool call in a batch.
type Call struct {
	ID     string          `json:"id" min:"1" max:"64"`
	ToolID string          `json:"tool_id"`
	Args   json.RawMessage `json:"args,omitempty" help:"A value {\"$artifact\": \"@ID\"}, optionally with lines, grep, jq, sql or part, is the result of that call"`
	Intent string          `json:"intent,omitempty"`
}

// The statuses of an outcome.
const (
	succeeded = "ok"
	failed    = "error"
	skipped   = "skipped" // a call that it needs did not succeed
)

// An Outcome is how a call ended.
type Outcome struct {
	ID     string `json:"id"`
	Status string `json:"status"`
	// Result is what the agent reads.
	Result string `json:"result"`
	// Payload is the whole result, for the calls that refer to it.
	Payload []byte `json:"-"`
}

// A Runner runs one call, given the payloads of those that it needs by "@id".
type Runner func(call Call, needed map[string][]byte) (text string, payload []byte, ok bool)

// Run runs each call as soon as those that it needs have succeeded. It runs
// none if an id is repeated or unknown, or if calls need each other.
// A panic in run is logged, and fails that call.
func Run(calls []Call, log *slog.Logger, run Runner) ([]Outcome, error) {
	needs, err := plan(calls)
	if err != nil {
		return nil, err
	}
	outcomes := make([]Outcome, len(calls))
	finished := make([]chan struct{}, len(calls))
	for i := range finished {
		finished[i] = make(chan struct{})
	}
	for i, call := range calls {
		go func() {
			defer close(finished[i])
			needed := map[string][]byte{}
			for _, n := range needs[i] {
				<-finished[n]
				if outcomes[n].Status != succeeded {
					reason := "It did not run, since " + calls[n].ID + " did not succeed."
					outcomes[i] = Outcome{ID: call.ID, Status: skipped, Result: reason}
					return
				}
				needed["@"+calls[n].ID] = outcomes[n].Payload
			}
			outcomes[i] = runOne(call, needed, log, run)
		}()
	}
	for _, done := range finished {
		<-done
	}
	return outcomes, nil
}

func runOne(call Call, needed map[string][]byte, log *slog.Logger, run Runner) Outcome {
	outcome := Outcome{ID: call.ID, Status: failed}
	err := fault.Recover(log, func() error {
		var ok bool
		outcome.Result, outcome.Payload, ok = run(call, needed)
		if ok {
			outcome.Status = succeeded
		}
		return nil
	})
	if err != nil {
		outcome.Result = fault.New(fault.Internal, "%w. The tool may have run.", err).Error()
	}
	return outcome
}

// plan returns, for each call, the positions of those that it needs.
func plan(calls []Call) ([][]int, error) {
	position := func(id string) int { return slices.IndexFunc(calls, func(c Call) bool { return c.ID == id }) }
	needs := make([][]int, len(calls))
	for i, call := range calls {
		if position(call.ID) != i {
			return nil, fault.New(fault.ArgsInvalid,
				"two calls have the id %q. Nothing ran; give each its own.", call.ID)
		}
		args := call.Args
		if rawjson.Kind(args) == '"' {
			args = rawjson.Unquote(args)
		}
		// Expand is used only to find the references.
		_, err := reference.Expand(args, func(ref reference.Ref, _ int) (json.RawMessage, error) {
			id, isCall := strings.CutPrefix(ref.Handle, "@")
			if !isCall {
				return nil, nil
			}
			if position(id) < 0 {
				return nil, fault.New(fault.ArgsInvalid,
					"call %q refers to %q, and no call has that id. Nothing ran.", call.ID, ref.Handle)
			}
			needs[i] = append(needs[i], position(id))
			return nil, nil
		})
		if err != nil {
			return nil, err
		}
	}
	return needs, refuseCycles(calls, needs)
}

func refuseCycles(calls []Call, needs [][]int) error {
	acyclic := make([]bool, len(calls))
	for i := range calls {
		if cycle := findCycle(needs, []int{i}, acyclic); cycle != nil {
			ids := make([]string, len(cycle))
			for n, at := range cycle {
				ids[n] = calls[at].ID
			}
			return fault.New(fault.Conflict,
				"these calls need each other in a cycle: %s. Nothing ran.", strings.Join(ids, " → "))
		}
	}
	return nil
}

// findCycle returns a cycle that can be reached from the end of path, or nil.
// It marks in acyclic the calls that lead to none, so that each is searched once.
func findCycle(needs [][]int, path []int, acyclic []bool) []int {
	last := path[len(path)-1]
	first := slices.Index(path, last)
	if first < len(path)-1 {
		return path[first:]
	}
	for _, next := range needs[last] {
		if acyclic[next] {
			continue
		}
		if cycle := findCycle(needs, append(path, next), acyclic); cycle != nil {
			return cycle
		}
	}
	acyclic[last] = true
	return nil
}
