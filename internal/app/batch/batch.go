// Package batch runs several calls side by side, one's result feeding another by reference.
package batch

import (
	"encoding/json"
	"slices"
	"strings"
	"sync"

	"contextweaver/internal/base/fault"
	"contextweaver/internal/base/rawjson"
	"contextweaver/internal/results/reference"
)

// A Call is one of a batch.
type Call struct {
	ID     string          `json:"id" min:"1" max:"64"`
	ToolID string          `json:"tool_id"`
	Args   json.RawMessage `json:"args,omitempty" help:"A value {\"$artifact\": \"@ID\"}, optionally with jq or lines, is the result of that call"`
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
type Runner func(call Call, earlier map[string][]byte) (text string, payload []byte, ok bool)

// Run runs each call as soon as those that it needs have succeeded. It runs
// none if an id is repeated or unknown, or if calls need each other.
func Run(calls []Call, run Runner) ([]Outcome, error) {
	needs, err := plan(calls)
	if err != nil {
		return nil, err
	}
	outcomes, done := make([]Outcome, len(calls)), make([]sync.WaitGroup, len(calls))
	for i := range done {
		done[i].Add(1)
	}
	for i, call := range calls {
		go func() {
			defer done[i].Done()
			earlier := map[string][]byte{}
			for _, needed := range needs[i] {
				done[needed].Wait()
				if outcomes[needed].Status != succeeded {
					outcomes[i] = Outcome{ID: call.ID, Status: skipped, Result: "It did not run, since " + calls[needed].ID + " did not succeed."}
					return
				}
				earlier["@"+calls[needed].ID] = outcomes[needed].Payload
			}
			text, payload, ok := run(call, earlier)
			outcomes[i] = Outcome{ID: call.ID, Status: succeeded, Result: text, Payload: payload}
			if !ok {
				outcomes[i].Status = failed
			}
		}()
	}
	for i := range done {
		done[i].Wait()
	}
	return outcomes, nil
}

// plan returns, for each call, the positions of those that it needs.
func plan(calls []Call) ([][]int, error) {
	position := func(id string) int { return slices.IndexFunc(calls, func(c Call) bool { return c.ID == id }) }
	needs := make([][]int, len(calls))
	for i, call := range calls {
		if position(call.ID) != i {
			return nil, fault.New(fault.ArgsInvalid, "two calls have the id %q. Nothing ran; give each its own.", call.ID)
		}
		args := call.Args
		if rawjson.Kind(args) == '"' {
			args = rawjson.Unquote(args)
		}
		_, err := reference.Expand(args, func(ref reference.Ref, _ int) (json.RawMessage, error) {
			if id, isCall := strings.CutPrefix(ref.Handle, "@"); isCall {
				if position(id) < 0 {
					return nil, fault.New(fault.ArgsInvalid, "call %q refers to %q, and no call has that id. Nothing ran.", call.ID, ref.Handle)
				}
				needs[i] = append(needs[i], position(id))
			}
			return nil, nil
		})
		if err != nil {
			return nil, err
		}
	}
	return needs, refuseCycles(calls, needs)
}

func refuseCycles(calls []Call, needs [][]int) error {
	cleared := make([]bool, len(calls))
	for i := range calls {
		if cycle := findCycle(needs, []int{i}, cleared); cycle != nil {
			ids := make([]string, len(cycle))
			for n, at := range cycle {
				ids[n] = calls[at].ID
			}
			return fault.New(fault.Conflict, "these calls need each other in a cycle: %s. Nothing ran.", strings.Join(ids, " → "))
		}
	}
	return nil
}

// findCycle returns a cycle that can be reached from the end of path, or nil.
func findCycle(needs [][]int, path []int, cleared []bool) []int {
	last := path[len(path)-1]
	if first := slices.Index(path, last); first < len(path)-1 {
		return path[first:]
	}
	for _, next := range needs[last] {
		if cleared[next] {
			continue
		}
		if cycle := findCycle(needs, append(path, next), cleared); cycle != nil {
			return cycle
		}
	}
	cleared[last] = true
	return nil
}
