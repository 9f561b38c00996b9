package batch

import (
	"encoding/json"
	"log/slog"
	"strings"
	"testing"

	"contextweaver/internal/base/fault"
)

var discard = slog.New(slog.DiscardHandler)

// needing returns a call that refers to the result of another.
func needing(id, other string) Call {
	return Call{ID: id, Args: json.RawMessage(`{"x":{"$artifact":"@` + other + `"}}`)}
}

func TestAPanicFailsOneCallAndSkipsThoseThatNeedIt(t *testing.T) {
	calls := []Call{{ID: "bug"}, needing("after", "bug"), needing("b", "a"), {ID: "a"}}
	outcomes, err := Run(calls, discard, func(call Call, needed map[string][]byte) (string, []byte, bool) {
		if call.ID == "bug" {
			panic("a bug")
		}
		return "got " + string(needed["@a"]), []byte(call.ID), true
	})
	if err != nil {
		t.Fatal(err)
	}
	for i, want := range []string{"error INTERNAL_ERROR: ", "skipped It did not run", "ok got a", "ok got "} {
		got := outcomes[i].Status + " " + outcomes[i].Result
		if !strings.HasPrefix(got, want) {
			t.Errorf("%s: got %q, want %q", calls[i].ID, got, want)
		}
	}
}

func TestABadPlanRunsNothing(t *testing.T) {
	for _, c := range []struct {
		calls  []Call
		code   fault.Code
		detail string
	}{
		{[]Call{{ID: "a"}, {ID: "a"}}, fault.ArgsInvalid, "two calls"},
		{[]Call{{ID: "a"}, needing("b", "c")}, fault.ArgsInvalid, "no call has that id"},
		{[]Call{needing("a", "b"), needing("b", "c"), needing("c", "b")}, fault.Conflict, ": b → c → b."},
	} {
		_, err := Run(c.calls, discard, func(call Call, _ map[string][]byte) (string, []byte, bool) {
			t.Errorf("%s ran", call.ID)
			return "", nil, true
		})
		if !fault.Is(err, c.code) || !strings.Contains(err.Error(), c.detail) {
			t.Errorf("got %v, want %s with %q", err, c.code, c.detail)
		}
	}
}
