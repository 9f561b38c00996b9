package audit

import "contextweaver/internal/base/fault"

// Outcomes, besides the statuses.
const (
	Held     = "held" // the call was refused until a person decides
	Approved = "approved"
	Denied   = "denied"
)

// Outcome says in a word what came of an event. For a call that is its status, or [Held]. The status
// of a decision or a change says only that it was recorded, so those give [Approved], [Denied] or their type.
func (e Event) Outcome() string {
	switch {
	case e.Type == Approval && e.Decision == Pass:
		return Approved
	case e.Type == Approval:
		return Denied
	case isOversight(e.Type):
		return e.Type
	case e.Status == Refused && e.Code == string(fault.ApprovalRequired):
		return Held
	}
	return e.Status
}

// isOversight reports whether a type of event is a decision or a change, rather than an agent's work.
func isOversight(eventType string) bool {
	switch eventType {
	case ToolCall, PolicyEvaluation, ExecutionBlocked, Lookup, Checkpoint, Step:
		return false
	}
	return true
}
